"""The judge, tested by mutation: every harm to a correct record is seen, and no harmless change is."""

import random

import mutations
import pytest
from by_hand import said
from stored_records import ALL

from outlast.judge.judging import judge
from outlast.model.facts import FILE_KINDS

CORRECT = [stored for stored in ALL if all(each.startswith("?") or each == "..." for each in stored.expected)]
SEEDS = 6
LARGE = 200  # A record with more facts in a look takes longer to judge, and gets one seed.


def chances(stored, *about):
    is_large = len(stored.load()[0].end.facts) > LARGE
    return [random.Random(f"{stored} {about} {seed}") for seed in range(1 if is_large else SEEDS)]


def without_waivers(stored):
    """A waiver hides what it is meant to hide."""
    record, baseline = stored.load()
    record.waivers = ()
    return record, baseline


def harmed(stored, harm, chance):
    record, baseline = without_waivers(stored)
    found = harm(record, chance)
    if found is None:
        return None
    thing, change = found
    mutations.from_then_on(record, chance, change)
    return thing, record, baseline


@pytest.mark.parametrize("stored", CORRECT, ids=str)
def test_every_harm_is_seen_whatever_the_file_is_called(stored):
    before = {breach.message for breach in judge(*without_waivers(stored))}
    for harm in mutations.HARMS:
        for chance in chances(stored, harm.__name__):
            if not (found := harmed(stored, harm, chance)):
                continue
            thing, record, baseline = found
            new = [breach for breach in judge(record, baseline) if breach.message not in before]
            assert new, f"{harm.__name__} went unseen on {thing}"
            if thing.kind in FILE_KINDS and thing in record.before.facts:
                mutations.rename(record, baseline, thing, name := chance.choice(mutations.TEMPTING_NAMES))
                renamed = [breach for breach in judge(record, baseline) if breach.message not in before]
                is_red = [any(not breach.is_a_question for breach in each) for each in (new, renamed)]
                assert renamed, f"{harm.__name__} went unseen on {thing} when it was called {name}"
                assert is_red[0] == is_red[1], f"{harm.__name__} on {thing} had another verdict as {name}"


@pytest.mark.parametrize("stored", CORRECT, ids=str)
def test_no_harmless_change_is_seen(stored):
    before = said(judge(*stored.load()))
    for change in mutations.HARMLESS:
        for chance in chances(stored, change.__name__):
            record, baseline = stored.load()
            change(record, baseline, chance)
            assert said(judge(record, baseline)) == before, change.__name__


@pytest.mark.parametrize("harm", mutations.HARMS, ids=lambda harm: harm.__name__)
def test_each_harm_can_be_done_to_several_records(harm):
    assert (
        sum(
            harmed(stored, harm, random.Random(0)) is not None
            for stored in CORRECT
            if "boxctl" in stored.tool or stored.tool == "slots"
        )
        >= 2
    )
