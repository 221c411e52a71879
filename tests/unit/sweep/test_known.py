"""A catalogue's known failure, when its scenario cannot tell whether the bug is still there."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from outlast.sweep.known import Known
from outlast.sweep.memory import Shard
from outlast.sweep.queue import Queue


@pytest.mark.parametrize(("second", "has_a_doubt"), [("known-failure", False), ("inconclusive", True)])
def test_an_inconclusive_replay_is_played_once_more_before_any_finding_counts_as_new(second, has_a_doubt):
    by_hand = SimpleNamespace(finding=None, reason="it is not synced")
    scenario = Mock(id="notes/cut", listing=SimpleNamespace(known_failure=[by_hand]))
    verdicts, settled_meanwhile = ["inconclusive", second], []

    def wait():
        settled_meanwhile.append(known.is_settled)
        players.is_busy = False
        return {1: SimpleNamespace(verdict=verdicts.pop(0), out_of_time=False, known=[], summary="no answer")}

    def start(request):
        players.is_busy = True
        return 1

    players = SimpleNamespace(is_busy=False, has_room=lambda _: True, start=start, wait=wait)
    known = Known([scenario], SimpleNamespace(standing=[], to_try_again={}), Queue(players), reproducers=None)
    known.begin(Shard(), is_of_the_whole_tool=True)
    known.hurry()
    known.queue.work(lambda: False)
    assert settled_meanwhile == [False, False]
    assert (known.is_settled, verdicts, bool(known.doubts)) == (True, [], has_a_doubt)
