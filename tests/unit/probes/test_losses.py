"""Telling lost data from data that has moved."""

import hashlib

import pytest

from outlast.context.loss import losses
from outlast.model.files import FileInfo

RECORDS = "first record\nsecond record\n"


def described(texts):
    return {
        path: FileInfo("file", size=len(text), sha256=hashlib.sha256(text.encode()).hexdigest(), text=text)
        for path, text in texts.items()
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"/s/app.log": RECORDS, "/s/app.log.3.gz": "old"}, {"/s/app.log.1.gz": "packed"}),
        ({"/s/db": RECORDS}, {"/s/v2/records": RECORDS}),
        ({"/s/db": "1"}, {"/s/v2/db": "1"}),
        ({"/s/db": RECORDS}, {"/s/db.gz": "packed"}),
        ({"/s/db": RECORDS}, {"/s/a": "first record\n", "/s/b": "second record\n"}),
        ({"/s/queue": RECORDS, "/s/db": "older\n"}, {"/s/queue": "", "/s/db": f"older\n{RECORDS}"}),
    ],
)
def test_data_that_has_moved_is_not_lost(before, after):
    assert not list(losses(described(before), described(after)))


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ({"/s/db": RECORDS}, {"/s/new": "first record\n"}, ("/s/db", "is gone")),
        ({"/s/db": RECORDS}, {"/s/app.log": f"dropping {RECORDS}"}, ("/s/db", "is gone")),
        ({"/s/db": RECORDS}, {"/s/db.gz": ""}, ("/s/db", "is gone")),
        ({"/s/db": RECORDS}, {"/s/db": "", "/s/db.bak": RECORDS}, ("/s/db", "was emptied")),
        ({"/s/a/db": RECORDS, "/s/b/db": RECORDS}, {"/s/b/db": f"{RECORDS}third\n"}, ("/s/a/db", "is gone")),
        ({"/s/a/count": "1"}, {"/s/b/version": "1"}, ("/s/a/count", "is gone")),
        ({"/s/000012.log": RECORDS}, {}, ("/s/000012.log", "is gone")),
    ],
)
def test_a_likeness_elsewhere_does_not_hide_a_loss(before, after, lost):
    assert list(losses(described(before), described(after))) == [lost]
