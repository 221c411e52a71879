"""The pure parts of a plan: which paths a pattern matches, where a scenario is routed, and how shards are dealt."""

import pytest

from outlast.ci import changes, sharding
from outlast.ci.sharding import RunnerKind
from outlast.run.plan_file import Planned


def test_shards_are_balanced_by_past_durations_and_fit_a_matrix():
    members = [Planned(id=name, required=True, why=[]) for name in "abcde"]
    shards = sharding.deal({RunnerKind(("any",), "auto"): members}, 2, {"a": 10, "b": 10, "c": 40, "d": 10})
    assert [shard.estimate_s for shard in shards] == [40, 40]
    many = {
        RunnerKind((label,), "auto"): [Planned(id=f"{label}{n}", required=True, why=[]) for n in range(300)]
        for label in "xy"
    }
    assert len(sharding.deal(many, 256, {})) == 256
    assert all(one.shard for group in many.values() for one in group)


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("src/*.c", "src/a.c", True),
        ("src/*.c", "src/deep/a.c", False),
        ("src/**/*.c", "src/a.c", True),
        ("src/**/*.c", "src/deep/er/a.c", True),
        ("./docs/", "docs/guide/page.md", True),
        ("docs", "docs-old/page.md", False),
        ("a?c", "a/c", False),
        ("a+b", "a+b", True),
    ],
)
def test_path_patterns(pattern, path, matches):
    assert changes.matches([pattern], (path,)) == matches


@pytest.mark.parametrize(
    ("needs", "routes", "kind"),
    [
        (["reboot", "power-cut", "env:TOKEN"], {}, RunnerKind(("hosted",), "auto")),
        (["network"], {}, RunnerKind(("hosted",), "local")),
        (["network", "reboot"], {}, RunnerKind(("hosted",), "auto")),
        (["clock", "network"], {}, RunnerKind(("hosted",), "vm")),
        (["gpu", "reboot"], {}, RunnerKind(("self-hosted", "gpu"), "pool")),
        (["gpu"], {"gpu": ["lab"]}, RunnerKind(("lab",), "pool")),
        (["aarch64", "reboot"], {"aarch64": ["arm"]}, RunnerKind(("arm",), "auto")),
        (["aarch64"], {}, RunnerKind(("self-hosted", "aarch64"), "pool")),
        (["aarch64"], {"aarch64": ["self-hosted", "lab"]}, RunnerKind(("self-hosted", "lab"), "pool")),
        (["aarch64", "gpu"], {"aarch64": ["arm"]}, RunnerKind(("self-hosted", "aarch64", "gpu"), "pool")),
    ],
)
def test_a_scenario_goes_to_a_runner_that_can_meet_its_needs(needs, routes, kind):
    assert sharding.route(needs, ["hosted"], routes) == kind
    assert sharding.route(needs, ["hosted"], routes, "vm").host == kind.host.replace("auto", "vm")
