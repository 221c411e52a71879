"""Makes a signal wait while the xdist workers of an `outlast` command start.

A worker that got it before it has a handler would print a traceback, and a controller that got it before its session
has started would not end its workers.
"""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Generator

import pytest

from outlast import interrupts
from outlast.run.plugin import state

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_WAITING = pytest.StashKey[contextlib.ExitStack]()


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    waiting = config.stash[_WAITING] = contextlib.ExitStack()
    config.add_cleanup(waiting.close)
    shared = state.of(config)
    if shared.started_by_outlast and shared.worker_id:
        waiting.enter_context(interrupts.deferred())
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    """The workers inherit the mask. xdist calls this just before it starts them."""
    if state.of(config).started_by_outlast:
        waiting = config.stash[_WAITING]
        waiting.enter_context(interrupts.deferred())
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        waiting.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    session.config.stash[_WAITING].close()
    return (yield)
