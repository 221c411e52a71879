"""What a guest gets from the file server, asked as its kernel would ask."""

import errno
import io
import json
import os
import socket
import struct
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import until, write

from outlast.hosts.vm import file_server, view

ATTACH, WALK, OPEN, CREATE, READ, READ_FOLDER, WRITE, UNLINK, RENAME, SET_ATTRIBUTES = (
    104, 110, 12, 14, 116, 40, 118, 76, 74, 26
)  # fmt: skip


class Client:
    def __init__(self, folder):
        self.socket, theirs = socket.socketpair()
        self.log = io.StringIO()
        server = file_server.FileServer(view.View(folder), self.log)
        threading.Thread(target=server.serve, args=(theirs,), daemon=True).start()
        self.ask(ATTACH, struct.pack("<I", 0))

    def ask(self, kind, body):
        self.socket.sendall(struct.pack("<IBH", 7 + len(body), kind, 1) + body)
        size, answer, _ = struct.unpack("<IBH", self.socket.recv(7, socket.MSG_WAITALL))
        reply = self.socket.recv(size - 7, socket.MSG_WAITALL) if size > 7 else b""
        if answer == file_server.ERROR:
            raise OSError(struct.unpack("<I", reply)[0], "refused")
        return reply

    def walk(self, *parts):
        names = [os.fsencode(name) for part in parts for name in str(part).split("/") if name]
        packed = b"".join(struct.pack("<H", len(name)) + name for name in names)
        return self.ask(WALK, struct.pack("<IIH", 0, 1, len(names)) + packed)

    def read(self, *parts):
        self.walk(*parts)
        self.ask(OPEN, struct.pack("<II", 1, os.O_RDONLY))
        return self.ask(READ, struct.pack("<IQI", 1, 0, 4096))[4:]

    def names_in(self, path, room=100):
        self.walk(path)
        names, offset = [], 0
        while entries := self.ask(READ_FOLDER, struct.pack("<IQI", 1, offset, room))[4:]:
            while entries:
                offset, _, length = struct.unpack_from("<QBH", entries, 13)
                names.append(os.fsdecode(entries[24 : 24 + length]))
                entries = entries[24 + length :]
        return sorted(set(names) - {".", ".."})


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A home, of which a project is shown."""
    top = tmp_path_factory.mktemp("machine")
    home, guest = top / "home", top / "state/guest"
    write(home / ".ssh/key", "private")
    write(home / "project/tool", "shown")
    (home / "project/link").symlink_to(home / ".ssh")
    (home / "project/key").symlink_to(home / ".ssh/key")
    guest.mkdir(parents=True)
    view.hide(guest, [str(home)])
    view.show(guest, [str(home / "project")], [str(home)])
    return home, guest, Client(guest)


def test_a_home_has_only_what_is_shown(machine):
    home, guest, client = machine
    assert client.read(home / "project/tool") == b"shown"
    assert client.names_in(home) == ["project"]
    assert client.names_in(guest) == []
    assert json.dumps(["opened", str(home / "project/tool")]) in client.log.getvalue()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["..", ".", "project", "link", "key", ".ssh", "home"]), max_size=6))
def test_no_path_leads_to_a_hidden_file(machine, names):
    home, _, client = machine
    with pytest.raises(OSError, match="refused"):
        client.read(home, *names, "key")


def test_what_a_later_host_asks_for_is_shown_from_then_on(machine, tmp_path):
    _, guest, client = machine
    many = [write(tmp_path / f"file-{number}", "x").name for number in range(40)]
    with pytest.raises(FileNotFoundError):
        client.walk(tmp_path / many[0])
    view.show(guest, [str(tmp_path)], [str(tmp_path.parent)])
    assert client.names_in(tmp_path) == sorted(many)


def test_a_file_that_has_changed_is_another_file_to_the_guest_though_it_has_the_same_inode_and_date(machine):
    home, _, client = machine
    path = write(home / "project/built", "old")
    first, status = client.walk(path), path.stat()
    assert client.walk(path) == first
    path.write_text("new")
    until(lambda: os.utime(path, ns=(0, status.st_mtime_ns)) or path.stat().st_ctime_ns != status.st_ctime_ns)
    assert client.walk(path) != first


@pytest.mark.parametrize("kind", [OPEN, CREATE, WRITE, UNLINK, RENAME, SET_ATTRIBUTES])
def test_nothing_can_be_written(machine, kind):
    home, _, client = machine
    client.walk(home / "project/tool")
    with pytest.raises(OSError, match="refused") as refusal:
        client.ask(kind, struct.pack("<II", 1, os.O_WRONLY | os.O_TRUNC))
    assert (refusal.value.errno, (home / "project/tool").read_text()) == (errno.EROFS, "shown")
