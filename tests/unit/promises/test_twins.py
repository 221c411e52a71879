"""What two runs of a twin have in common, and whether a third run has had that effect."""

import itertools
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outlast.context import effects
from outlast.model.facts import Fact, Thing, View
from outlast.model.instructions import instruction
from outlast.model.snapshots import Snapshot
from outlast.promises import job
from outlast.promises.plot import Plot
from outlast.promises.story import Story
from outlast.redact import Redactor


def view(files):
    facts = {Thing("file", path): Fact(text) for path, text in files.items()}
    return View(facts, {}, frozenset(), Snapshot("boot"))


def run_of(*states):
    """A run goes from each state to the next."""
    redactor = Redactor()
    pairs = itertools.pairwise(states)
    return [
        SimpleNamespace(
            effect=effects.differences(view(old), view(new), redactor), works=True, keeps_data=True, verb="", trace=[]
        )
        for old, new in pairs
    ]


def undone(first, second, before, after, may_have_run_twice=False):
    context = SimpleNamespace(
        redactor=Redactor(),
        instance=lambda _: "oaaa",
        names=["oaaa"],
        tool=SimpleNamespace(shim_folder="/shims", socket="/socket"),
        host=SimpleNamespace(home="/h", engine_env={}),
    )
    step = instruction("tool", verb="change")
    played = [SimpleNamespace(before=view(before), instruction=step)]
    twin = effects.twin_of(run_of(*first), run_of(*second))
    story = Story(context, Plot([step], 0, 0, None), played, twin, {}, [], [], False, None)
    return [finding.message for finding in job.left_undone(story, view(after), may_have_run_twice)]


@pytest.mark.parametrize(
    ("after", "problem"),
    [
        ({"quota": "size 20", "id-x7": "key 5e6f7a"}, None),
        ({"quota": "size 20 and more", "id-x7": "key 5e6f7a", "stray": "x"}, None),
        ({"quota": "size 10", "id-x7": "key 5e6f7a"}, "quota lacks what the verb puts there: 20"),
        ({"quota": "size 10 20", "id-x7": "key 5e6f7a"}, "quota still has what the verb takes out: 10"),
        ({"quota": "size 20"}, "id-* is missing"),
        ({"quota": "size 20", "id-x7": ""}, "id-* lacks what the verb puts there: key"),
        ({"quota": "size 20", "id-x7": "key 5e6f7a", "token": "t"}, "token is still there"),
    ],
)
def test_a_number_a_new_file_and_a_removal_are_all_a_part_of_the_job(after, problem):
    before = {"quota": "size 10", "token": "t"}
    first = [before, {"quota": "size 20", "id-a1": "key 1a2b3c"}]
    second = [before, {"quota": "size 20", "id-b2": "key 9z8y7x"}]
    assert undone(first, second, before, after) == ([problem] if problem else [])


def test_a_key_that_the_verb_replaces_must_be_another():
    first, second = [{"key": "1a2b"}, {"key": "3c4d"}], [{"key": "5e6f"}, {"key": "7g8h"}]
    assert undone(first, second, {"key": "9i0j"}, {"key": "1k2l"}) == []
    assert undone(first, second, {"key": "9i0j"}, {"key": "9i0j"}) == ["key has not been changed"]


def test_a_verb_that_was_run_again_may_have_had_its_effect_twice():
    run = [{"count": "1"}, {"count": "2"}, {"count": "3"}]
    assert undone(run, run, run[0], run[2], may_have_run_twice=True) == []
    assert undone(run, run, run[0], run[2]) == ["count lacks what the verb puts there: 2"]
    assert undone(run, run, run[0], run[0], may_have_run_twice=True)


FILES = st.dictionaries(st.sampled_from(["a", "b", "c/d"]), st.text("ab1 \n", max_size=8))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(FILES, FILES, FILES, FILES)
def test_a_run_that_is_one_of_the_twins_own_has_done_the_job(before, after, other_before, other_after):
    assert undone([before, after], [other_before, other_after], before, after) == []


@pytest.mark.parametrize(
    ("phases", "since", "expected"),
    [
        ({"a": ["create"], "b": ["reboot", "status"]}, None, (1, None, "reboot")),
        ({"a": ["create"], "b": ["reboot"], "c": []}, None, (1, None, "reboot")),
        ({"a": ["create", "resize", "power-cut"]}, None, (1, "resize", "power-cut")),
        ({"a": ["create"], "b": ["resize"], "c": ["reboot"]}, "a", (1, "resize", "reboot")),
        ({"a": ["create", "reboot"], "b": ["destroy"]}, None, (2, "destroy", None)),
    ],
)
def test_the_verb_and_the_fault_are_found_among_the_steps(phases, since, expected):
    def step(word):
        return instruction(word) if word in ("reboot", "power-cut") else instruction("tool", verb=word)

    plot = Plot.of({name: [step(word) for word in words] for name, words in phases.items()}, since)
    assert (plot.start, plot.verb, plot.fault and plot.fault.name) == expected
