"""Which changes of a trace a power cut at its end could lose."""

import pytest

from outlast.causes import syncs
from outlast.context.timeline import Call
from outlast.model.traces import Traced

SYNCED = Traced("write /s/a", is_synced=True)
LINK = Traced("link /s/a", source="/s/#1")
EXCHANGE = Traced("rename /s/b", source="/s/a", is_exchange=True)


@pytest.mark.parametrize(
    ("trace", "data", "names"),
    [
        (["create /s/a"], [], ["/s/a"]),
        (["create /s/a", "fsync /s"], [], []),
        (["create /s/a", "allocate /s/a", "fsync /s/a"], [], []),
        (["allocate /s/a"], ["/s/a"], []),
        (["chmod /s/a", "fsync /s"], [], ["/s/a"]),
        (["truncate /s/a", SYNCED], [], []),
        (["write /s/a", SYNCED], ["/s/a"], []),
        (["write /s/#1", LINK], ["/s/a"], ["/s/a"]),
        (["write /s/#1", LINK, "fsync /s/a", "fsync /s"], [], []),
        (["write /s/b", EXCHANGE], ["/s/a"], ["/s/a", "/s/b"]),
        (["write /s/a", "write /s/b", EXCHANGE, "fsync /s"], ["/s/a", "/s/b"], []),
    ],
)
def test_what_is_not_yet_safe(trace, data, names):
    calls = [Call(place, Traced(each) if isinstance(each, str) else each, None) for place, each in enumerate(trace)]
    assert (sorted(syncs.unsynced_data(calls)), sorted(syncs.unsynced_names(calls))) == (data, names)
