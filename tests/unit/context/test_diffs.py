"""What differs between two snapshots."""

import pytest

from outlast.context import diffs
from outlast.errors import Inconclusive
from outlast.model.files import FileInfo
from outlast.model.processes import Process
from outlast.model.snapshots import Snapshot
from outlast.redact import Redactor


def text_file(text, mode="0600"):
    return FileInfo("file", mode, size=len(text), sha256=text, text=text)


def with_files(**files):
    return Snapshot("boot", {"files": {f"/home/{name}": file for name, file in files.items()}})


def with_process(boot, pid, command):
    process = Process(pid, 1, "S", 100, command)
    return Snapshot(boot, {"processes": {process.key: process}})


def test_new_gone_and_changed_files_are_shown_with_no_secret():
    before = with_files(gone=text_file(""), same=text_file("x"), edited=text_file("key=old"))
    after = with_files(new=text_file(""), same=text_file("x"), edited=text_file("key=hunter2!", "0644"))
    redactor = Redactor()
    redactor.add("KEY", "hunter2!")
    assert diffs.show(diffs.readable_changes(before, after), redactor, "/home").splitlines() == [
        "~ file ~/edited",
        "    mode: 0600 -> 0644",
        "    size: 7 -> 12",
        "    -key=old",
        "    +key=[redacted]",
        "- file ~/gone",
        "+ file ~/new",
    ]


def test_a_change_of_permissions_is_no_change_of_content():
    before, after = with_files(a=text_file("x")), with_files(a=text_file("x", "0644"))
    assert len(diffs.readable_changes(before, after)) == 1
    assert diffs.content_changes(before.files, after.files) == []


def test_a_process_is_known_by_its_pid_within_a_boot_and_by_its_command_across_boots():
    first = with_process("one", 10, "daemon")
    assert diffs.readable_changes(first, with_process("one", 10, "daemon: idle")) == []
    assert len(diffs.readable_changes(first, with_process("one", 11, "daemon"))) == 2
    assert diffs.readable_changes(first, with_process("two", 11, "daemon")) == []
    assert len(diffs.readable_changes(first, with_process("two", 10, "stranger"))) == 2


def test_a_part_that_could_not_be_read_is_never_taken_for_unchanged():
    blind = Snapshot("boot", problems={"files": "the disk is gone"})
    with pytest.raises(Inconclusive, match="the disk is gone"):
        diffs.changes(with_files(), blind, ["files"])
