"""Rule 5: whether `status` answers for a dead instance as for a live one, in whichever language."""

import codecs

import pytest

from outlast.judge.answers import read
from outlast.model.records import Answer

ID = "3f2a9c1d77e0"
HEADING = "ID   IMAGE   SERVICE   CREATED   STATUS   PORTS\n"
INSPECTED = '{{"State": {{"Status": "{}", "Running": {}, "Paused": false, "Dead": false, "Error": ""}}, "Tty": true}}'
CASES = {
    "the same": [
        (["Up Less than a second"], "Up 3 seconds"),
        (["up 1m2s since 2026-01-02T03:04:05.1Z"], "up 7s since 2026-01-03T13:14:15.26Z"),
        ([f"running {ID} pid=12"], "running 0b1c2d3e4f5a pid=1300"),
        (["running, check 1", "running, check 2"], "running, check 3"),
        (["web | up\n--+---"], "web  | up\n---+------"),
        ([f"status: running\ncontainer: {ID}"], "status: running\ncontainer: -"),
        ([f"status: running\ncontainer: {ID}\nerrors: no"], "status: running\ncontainer:\nerrors: no"),
    ],
    "differs": [
        (["Up 3 seconds"], "Exited (0) 3 seconds ago"),
        (["running"], ""),
        ([f"{HEADING}web-db-1  busybox  db  3 seconds ago  Up 2 seconds"], HEADING),
        (["│ status │ online │\n│ watch │ ✘ │"], "│ status │ stopped │\n│ watch │ ✘ │"),
        ([INSPECTED.format("running", "true")], INSPECTED.format("exited", "false")),
        (["web running\nb running"], "web stopped\nb running"),
        (["web running\nb running"], "b running"),
        (["web is running"], "web is not running"),
        (["web: bereit"], "web: angehalten"),
        (["desired: running\nactual: running"], "desired: running\nactual: stopped"),
        (["Up 3 seconds"], "Up 4 seconds (Paused)"),
        (["box ✓"], "box ✗"),
    ],
    "unclear": [
        ([f"web {ID}"], "web -"),
        ([f"web  running  {ID}  10.0.0.2"], "web  running  none"),
        ([f"status: running\ncontainer: {ID}"], "status: running\ncontainer: missing"),
        ([f"status: running\ncontainer: {ID}"], "status: running"),
        (["status: running"], "status: running\nwarning: the container was not found"),
        (["ready 1/1", "ready 1/1"], "ready 0/1"),
    ],
}


@pytest.mark.parametrize(("healthy", "later", "reading"), [(*case, key) for key in CASES for case in CASES[key]])
def test_an_answer_is_read_by_what_has_changed_in_it(healthy, later, reading):
    assert read(Answer(0, later), [Answer(0, sample) for sample in healthy], "web") == reading


@pytest.mark.parametrize(("later", "reading"), [("state: running", "the same"), ("state: stopped", "differs")])
def test_the_words_could_be_any_others(later, reading):
    healthy, later = (Answer(0, codecs.encode(text, "rot13")) for text in ("state: running", later))
    assert read(later, [healthy], "web") == reading


def test_another_exit_code_is_another_answer():
    assert read(Answer(3, "running"), [Answer(0, "running")], "web") == "differs"


@pytest.mark.parametrize(
    ("claims", "reading"), [(("a up", "b up"), "the same"), (("b up",), "differs"), ((), "differs")]
)
def test_the_text_that_works_asks_for_settles_it(claims, reading):
    healthy = Answer(0, "a up\nb up", claims=("a up", "b up"))
    assert read(Answer(0, "\n".join([*claims, "a warning"]), claims), [healthy], "web") == reading
