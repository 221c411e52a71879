"""A power cut whose writes somebody else has saved."""

import contextlib
import os

import pytest
from support import ISOLATED

from outlast.errors import Inconclusive
from outlast.hosts.protocol import HostRequest


@pytest.mark.alone(reason="`sync` would spoil another test's power cut")
def test_a_sync_on_the_machine_spoils_the_cut_until_the_host_is_next_synced():
    with contextlib.closing(ISOLATED.open(frozenset({"power-cut"}), HostRequest())) as host:
        host.expect_power_cut()
        os.sync()
        with pytest.raises(Inconclusive, match="another program called `sync`"):
            host.power_cut("data")
        os.sync()
        host.sync()
        host.power_cut("data")
