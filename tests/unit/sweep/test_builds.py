"""Which sweeps are of one build, and what is said of the results that they have together."""

import pytest

from outlast.ci import sweep_news
from outlast.model.builds import Folder, Identity
from outlast.model.sweeps import LedgerEntry, SweepReport

FIRST = Identity(files={"bin/tool": "1", "lib/a.py": "1"}, folders={"lib": Folder(names=["a.py", "b.py"])})
ALL_JUDGED = "tool: 2 of 2 scenarios are judged on this build"


def shard(judged, identity, **more):
    ledger = [LedgerEntry(story=scenario, planned_at=0) for scenario in "ab" if scenario not in judged]
    ledger += [LedgerEntry(story=scenario, planned_at=0, status="passed", build=judged) for scenario in judged]
    fields = {"verdict": "passed", "tool": "tool", "verb": None, "tally": "", "causes": [], "grid": [], **more}
    return SweepReport(run=judged, build=judged, ledger=ledger, identity=identity, **fields)


def test_shards_that_have_read_other_files_of_one_build_are_added_up():
    second = Identity(files={"bin/tool": "1", "lib/b.py": "2"})
    assert sweep_news.coverage([shard("a", FIRST), shard("b", second)]) == [ALL_JUDGED]


@pytest.mark.parametrize(
    "second",
    [
        Identity(files={"bin/tool": "2"}),
        Identity(files={"lib/c.py": "1"}),
        Identity(folders={"lib": Folder(names=["a.py"], was_listed=True)}),
        Identity(given={"--build": "other"}),
        Identity(why_unknown="it downloads"),
        None,
    ],
)
def test_shards_that_are_not_known_to_be_of_one_build_are_not_added_up(second):
    heading, *lines = sweep_news.coverage([shard("a", FIRST), shard("b", second)])
    assert "not added up" in heading
    assert [line.partition(" scenarios")[0] for line in lines] == ["tool, in a: 1 of 2", "tool, in b: 1 of 2"]


@pytest.mark.parametrize("part", [{"verb": "destroy"}, {"only_faults": ["kill"]}])
def test_filtered_sweeps_never_speak_for_the_whole_tool(part):
    (line,) = sweep_news.coverage([shard("a", FIRST, **part), shard("b", FIRST, **part)])
    assert line.startswith("tool: only a part was swept")
    (line,) = sweep_news.coverage([shard("a", FIRST, **part), shard("b", FIRST, unrecorded=["start"])])
    assert line == f"{ALL_JUDGED}, not counting those of start"
