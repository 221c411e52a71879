"""Python scenarios that use what Outlast 0.1.0 offers to a suite."""

import pytest

from outlast import Host, Player, Tool


def test_listed(scenario: Player, host: Host, tool: Tool):
    assert isinstance(scenario, Player)
    assert isinstance(tool, Tool)
    with scenario.phase("onboard", set_up=True):
        scenario.do({"tool": "create"}, {"write-note": "kept"})
        scenario.require({"container": "running"})
    scenario.watch({"file": {"path": "~/outside", "state": "preserved"}})
    host.agent.write(tool.registry_file().replace(".notes/registry.json", "outside"), b"not among the state")
    with scenario.phase("restart"):
        scenario.do("restart-engine", {"tool": "status"})
        scenario.expect(
            {"registry-entry": "preserved"},
            {"file": {"path": "~/outside", "state": "preserved"}},
            {"note-says": "kept"},
        )
    assert scenario.name.encode() in host.agent.read(tool.registry_file())


@pytest.mark.tool("notes")
@pytest.mark.parametrize("text", ["marked"])
def test_marked(scenario, text):
    with scenario.phase("write"):
        scenario.do({"write-note": text})
        scenario.expect({"note-says": text})
