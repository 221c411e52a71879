"""Secrets that a tool prints in pieces."""

import base64
import gzip
import io
import re
import textwrap

import pytest

from outlast.agent import archives
from outlast.agent.finder import Finder
from outlast.redact import RUN, Redactor

SECRET = "zk93-Invented-Value-5d02be71-Qm4TtR8wYcHe"


def in_rows(text, width, row="{}"):
    return "\n".join(row.format(text[start : start + width]) for start in range(0, len(text), width))


FORMS = {
    "wrapped": textwrap.fill(f"the server refused {SECRET} again", 30).encode(),
    "in a narrow box": in_rows(SECRET, 5, "│ {:8} │").encode(),
    "behind log prefixes": in_rows(SECRET, 21, "INFO tool: {}").encode(),
    "cut at its end": f"{SECRET[:-3]}…".encode(),
    "cut at its start": SECRET[9:].encode(),
    "hex": SECRET.encode().hex().encode(),
    "a hex dump": in_rows(SECRET.encode().hex(":").upper(), 48).encode(),
    "UTF-16": SECRET.encode("utf-16"),
    "UTF-16, big end first": SECRET.encode("utf-16-be"),
    "base64 in a box": in_rows(base64.b64encode(SECRET.encode()).decode(), 20, "| {} |").encode(),
}


@pytest.fixture
def redactor():
    made = Redactor()
    made.add("KEY", SECRET)
    return made


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_a_secret_in_pieces_is_caught_and_masked(redactor, data):
    assert redactor.leaks(data) == {"KEY"}
    masked = redactor.text(data.decode(errors="replace"))
    assert "[redacted]" in masked
    assert not redactor.leaks(masked.encode())
    assert not re.search("Invented|5d02|Qm4T", masked)
    finder = Finder(list(redactor.needles), list(redactor.strands))
    assert list(archives.search("file", io.BytesIO(gzip.compress(data * 9)), finder))


def test_the_length_of_a_run_that_counts(redactor):
    letters = SECRET.replace("-", "")
    for start in range(len(letters) - RUN + 1):
        assert redactor.text(f"é {letters[start : start + RUN]} é") == "é [redacted] é"
        shorter = letters[start : start + RUN - 1]
        assert (redactor.text(shorter), redactor.leaks(shorter.encode())) == (shorter, set())
