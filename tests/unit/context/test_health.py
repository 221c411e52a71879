"""Waiting for an instance to work, against a clock that moves only when it is told to."""

import contextlib
from types import SimpleNamespace

import pytest

from outlast.context.vocabulary import health
from outlast.errors import Failed, Inconclusive, NotApplicable


class ScriptedContext:
    """Each look takes `look_s`, and has the next of `outcomes`. The last one is repeated for ever."""

    def __init__(self, outcomes, look_s):
        self.time = 0.0
        self.looks_began = []
        self._outcomes, self._look_s = outcomes, look_s
        self.tool = SimpleNamespace(name="toy", profile=None)
        self.vocabulary = None
        self.history = SimpleNamespace(slowest_return_s=0)
        self.instances = SimpleNamespace(starting={"box"}, speaking_of=contextlib.nullcontext)
        self.waiter = SimpleNamespace(pause=self._let_pass, now=lambda: self.time)
        self.commands = SimpleNamespace(run=self.look)
        self.checks = SimpleNamespace(running=contextlib.nullcontext, has_met_a_hang=False)

    def look(self, _):
        outcome = self._outcomes[min(len(self.looks_began), len(self._outcomes) - 1)]
        self.looks_began.append(self.time)
        self._let_pass(self._look_s)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def look_again(self):
        pass

    def _let_pass(self, seconds):
        self.time += seconds


@pytest.fixture
def scripted(monkeypatch):
    def make(*outcomes, look_s=0):
        context = ScriptedContext(outcomes, look_s)
        monkeypatch.setattr(health, "probes_of", lambda *_: ["a probe"])
        monkeypatch.setattr(health.probing, "run_probes", ScriptedContext.look)
        return context

    return make


def test_an_instance_may_fail_and_be_unreadable_while_it_starts(scripted):
    context = scripted(Failed("down"), Inconclusive("no answer"), None)
    assert health.wait_until_working(context, "box") == 3
    assert not context.instances.starting


def test_a_check_that_has_hung_is_not_tried_again(scripted):
    context = scripted(Failed("it hung"), None)
    context.checks.has_met_a_hang = True
    with pytest.raises(Failed, match="box does not work: it hung"):
        health.wait_until_working(context, "box")


def test_a_slow_look_that_began_in_time_is_not_the_last(scripted):
    assert health.wait_until_working(scripted(Failed("down"), None, look_s=60), "box", 30) == 2


@pytest.mark.parametrize(
    ("seconds", "message", "looks_began"),
    [(0, "box does not work: down", [0]), (1, "box does not work after 1s: down", [0, 0.5, 1])],
)
def test_the_last_failure_is_reported_with_its_evidence(scripted, seconds, message, looks_began):
    context = scripted(Failed("down", expected="running", observed="exited"))
    with pytest.raises(Failed) as caught:
        health.wait_until_working(context, "box", seconds)
    assert (str(caught.value), caught.value.expected, caught.value.observed) == (message, "running", "exited")
    assert context.looks_began == looks_began
    assert context.instances.starting == {"box"}


def test_a_last_look_that_cannot_tell_blames_nobody(scripted):
    with pytest.raises(Inconclusive, match="no answer"):
        health.wait_until_working(scripted(Failed("down"), Inconclusive("no answer")), "box", 1)


def test_there_is_no_waiting_for_probes_that_do_not_apply(scripted):
    context = scripted(NotApplicable("no containers"))
    with pytest.raises(NotApplicable):
        health.wait_until_working(context, "box")
    assert context.looks_began == [0]


@pytest.mark.parametrize(("successes", "last"), [([False, True, True], 1), ([False, False, False, True], 2)])
def test_a_command_is_run_until_it_succeeds_or_the_time_is_up(scripted, successes, last):
    runs = [SimpleNamespace(succeeded=success, timed_out=False) for success in successes]
    assert health.run_until_success(scripted(*runs), "status", 1) is runs[last]
