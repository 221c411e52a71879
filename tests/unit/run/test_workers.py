"""How a worker ends."""

import multiprocessing
import os
import time
from unittest import mock

from outlast import interrupts
from outlast.run.workers import _Playing


def test_a_worker_that_is_stopped_between_jobs_first_closes_the_host_that_it_has_kept(tmp_path, monkeypatch):
    """Only as it closes does a host say which files it has read."""

    def close():
        time.sleep(0.2)
        (tmp_path / "closed").touch()

    playing = _Playing(mock.Mock(), tmp_path, shell_on_failure=False)
    playing._kept = mock.Mock(**{"context.host.close": close})
    monkeypatch.setattr(interrupts, "received", lambda: True)
    lifeline, our_end = os.pipe()
    worker = multiprocessing.get_context("fork").Process(target=playing.serve, args=(None, lifeline, our_end))
    worker.start()
    worker.join()
    os.close(lifeline)
    os.close(our_end)
    assert (worker.exitcode, (tmp_path / "closed").exists()) == (0, True)
