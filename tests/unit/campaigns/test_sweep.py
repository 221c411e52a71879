"""The sweep's choice of points and faults."""

from outlast.campaigns.sweep.findings import cells_to_try
from outlast.campaigns.sweep.points import Point
from outlast.campaigns.sweep.recording import Recording
from outlast.model.events import Recorded


def test_what_differs_between_two_recordings_becomes_a_wildcard():
    def recorded(name, draft, digest, port):
        calls = ["write /h/s/log", f"write /h/s/.{name}.tmp-{draft}", f"write /h/s/.{name}.tmp-{draft}"]
        calls += [f"POST /containers/{digest}/start", f"POST /containers/{digest[::-1]}/start"]
        entry = {"name": name, "net": {"port": port, "kind": "tcp"}, "at": "2026-01-01", "seen": port}
        sides = {"before": {"entry": None, "limits": {}}, "after": {"entry": entry, "limits": {}}}
        return Recorded(message="", instance=name, home="/h", ignored=["/h/s/log"], calls=calls, **sides)

    found = Recording.of(recorded("oaaa", "x1y", "ab12" * 16, 1), recorded("obbb", "x9y", "cd34" * 16, 2), ["seen"])
    assert found.points == [
        Point("write", "~/s/.${{ name }}.tmp-*", 1),
        Point("write", "~/s/.${{ name }}.tmp-*", 2),
        Point("api", "POST /containers/*/start", 1),
        Point("api", "POST /containers/*/start", 2),
        Point("end"),
    ]
    assert found.new_entry == {
        "name": "${{ name }}",
        "net.port != `null`": True,
        "net.kind": "tcp",
        "at != `null`": True,
    }


def test_one_fault_covers_the_whole_verb_before_the_next_is_tried():
    points = [Point("write", "a"), Point("unlink", "b"), Point("api", "POST /c"), Point("end")]
    assert [(cell.fault, cell.number) for cell in cells_to_try(points)] == [
        ("kill", 1),
        ("kill", 2),
        ("kill", 3),
        ("power-cut", 1),
        ("power-cut", 2),
        ("power-cut", 3),
        ("power-cut", 4),
        ("disk-full", 1),
        ("api-error", 3),
    ]
