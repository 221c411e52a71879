"""A catalogue's known failure, when its scenario cannot tell whether the bug is still there."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from outlast.sweep.known import Known
from outlast.sweep.memory import Shard


@pytest.mark.parametrize(("second", "has_a_doubt"), [("known-failure", False), ("inconclusive", True)])
def test_an_inconclusive_replay_is_played_once_more_before_any_finding_counts_as_new(second, has_a_doubt):
    by_hand = SimpleNamespace(finding=None, reason="it is not synced")
    scenario = Mock(id="notes/cut", listing=SimpleNamespace(known_failure=[by_hand]))
    tasks = []
    queue = SimpleNamespace(add=lambda _, begin, end: tasks.append((begin, end)))
    known = Known([scenario], SimpleNamespace(standing=[], to_try_again={}), queue, guards=None)
    known.begin(Shard(), is_of_the_whole_tool=True)

    def play(verdict):
        begin, end = tasks.pop()
        assert len(begin()) == 1
        end([SimpleNamespace(verdict=verdict, out_of_time=False, known=[], summary="no answer")])

    play("inconclusive")
    assert not known.is_settled
    play(second)
    assert (known.is_settled, tasks, bool(known.doubts)) == (True, [], has_a_doubt)
