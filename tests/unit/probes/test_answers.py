"""Whether two answers of a tool say the same."""

import pytest

from outlast.probes.answers import says_the_same


@pytest.mark.parametrize(
    ("healthy", "later", "same"),
    [
        (["Up Less than a second"], "Up 3 seconds", True),
        (["up 1m2s since 2026-01-02T03:04:05.1Z"], "up 7s since 2026-01-03T13:14:15.26Z", True),
        (["running 3f2a9c1d77e0 pid=12"], "running 0b1c2d3e4f5a pid=1300", True),
        (["running 3f2a9c1d77e0"], "running 12d3456789ab", True),
        (["running, check 1", "running, check 2"], "running, check 3", True),
        (["a | up\n--+---"], "a  | up\n---+------", True),
        (["Up 3 seconds"], "Exited (0) 3 seconds ago", False),
        (["ready 1/1", "ready 1/1"], "ready 0/1", False),
        (["running, check 1", "running, check 2"], "stopped, check 3", False),
        (["box ✓"], "box ✗", False),
        (["running"], "", False),
    ],
)
def test_times_ids_and_counters_are_left_out(healthy, later, same):
    assert says_the_same(later, healthy) == same
