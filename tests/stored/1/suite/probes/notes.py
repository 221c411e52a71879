"""Steps and probes that use what Outlast 0.1.0 offers to a suite."""

import hashlib

from docker import APIClient

from outlast import (
    Context,
    Duration,
    Failed,
    Inconclusive,
    InstanceOptions,
    NotApplicable,
    Options,
    ProbeOptions,
    probe,
    step,
)


class WriteNote(Options):
    main = "text"
    text: str


@step("write-note")
def write_note(context: Context, options: WriteNote) -> None:
    """Put a note among the tool's state."""
    context.host.agent.write(context.own_path("~/.notes/note"), options.text.encode())
    context.host.agent.write(context.own_path("~/.notes/key"), b"private", 0o600)


class Halt(InstanceOptions):
    grace: Duration = 5


@step("halt")
def halt(context: Context, options: Halt) -> None:
    """Stop the instance's main container through the Docker SDK."""
    assert isinstance(context.docker, APIClient)
    containers = context.containers(options.name, "main")
    if not containers:
        raise Inconclusive("there is no container to halt")
    for container in containers:
        context.docker.stop(container["id"], timeout=int(options.grace))
        assert context.docker.inspect_container(container["id"])["State"]["Status"] == "exited"


class NoteSays(ProbeOptions):
    main = "text"
    text: str


@probe("note-says")
def note_says(context: Context, options: NoteSays) -> str:
    """The note has this text."""
    path = context.path("~/.notes/note")
    content = context.host.agent.read(path)
    if content != options.text.encode():
        raise Failed(f"{context.short(path)} says otherwise", expected=options.text, observed=content.decode())
    assert context.host.agent.read(context.path("~/.notes/missing")) is None
    return f"{context.short(path)} has {len(content)} bytes"


@probe("key-is-private")
def key_is_private(context: Context, options: ProbeOptions) -> None:
    """The agent describes a file."""
    path = context.path("~/.notes/key")
    found = context.host.agent.scan([path])[path].as_dict()
    digest = hashlib.sha256(b"private").hexdigest()
    assert found == {"kind": "file", "mode": "0600", "size": 7, "sha256": digest, "text": "private"}
    assert context.host.agent.scan([context.path("~/.notes/missing")]) == {}


class NoteIsNew(ProbeOptions):
    since: str | None = None


@probe("note-is-new")
def note_is_new(context: Context, options: NoteIsNew) -> None:
    """The note is in the present snapshot, and is not in the earlier one."""
    path = context.path("~/.notes/note")
    assert path not in context.baseline(options.since)["files"]
    note = context.now["files"][path]
    assert note["kind"] == "file"
    assert note["size"] == len(note["text"])
    assert note["sha256"] == hashlib.sha256(note["text"].encode()).hexdigest()
    assert note.get("target") is None
    assert context.now["files"][context.path("~/.notes")] == {"kind": "directory", "mode": "0700"}


@probe("was-halted")
def was_halted(context: Context, options: ProbeOptions) -> None:
    """The container ran when this phase started, and now it does not."""
    name = context.values["name"]
    (container,) = context.containers(name, "main")
    earlier = context.baseline(None)["containers"][container["id"]]
    assert earlier["state"] == "running"
    assert container == {
        "id": earlier["id"],
        "name": f"notes-{name}",
        "state": "exited",
        "exit-code": 0,
        "out-of-memory": False,
        "started": earlier["started"],
        "restarts": 0,
        "restart-policy": "unless-stopped",
        "image": "outlast/busybox",
        "labels": earlier["labels"],
        "limits": earlier["limits"],
        "mounts": [f"notes-{name}:/data"],
    }
    assert container["labels"]["notes"] == name
    assert container["limits"].keys() == {"cpus", "memory", "memory-swap", "pids"}
    assert context.containers() == [container]
    assert context.now["containers"][container["id"]] == container


@probe("has-storage")
def has_storage(context: Context, options: ProbeOptions) -> None:
    """The instance has its volume and its network."""
    name = context.values["name"]
    volume = context.now["volumes"][f"notes-{name}"]
    assert volume.keys() == {"name", "labels", "made"}
    assert volume["labels"] == {"notes": name}
    assert {"name": f"notes-{name}", "labels": {"notes": name}} in list(context.now["networks"].values())


@probe("is-served")
def is_served(context: Context, options: ProbeOptions) -> None:
    """The server that the manifest started is among the processes, and its socket is among the listeners."""
    assert any("notes.sock" in process["name"] for process in context.now["processes"].values())
    assert any("notes.sock" in listener["name"] for listener in context.now["listeners"].values())


@probe("tool-answers", runtime=True)
def tool_answers(context: Context, options: ProbeOptions) -> None:
    """A command gives its exit code and its output, and is ended at its limit."""
    assert context.tool.name == "notes"
    status = context.run([context.tool.executable, "status", context.values["name"]])
    assert (status.code, status.timed_out, status.stdout.text.strip()) == (0, False, "running")
    refused = context.run([context.tool.executable, "no-such-verb"], 30)
    assert (refused.code, refused.stderr.text.strip()) == (64, "no such verb")
    assert context.run(["sleep", "600"], limit=0.1).timed_out


@probe("has-gateway")
def has_gateway(context: Context, options: ProbeOptions) -> None:
    """The tool has no gateway, so this never applies."""
    raise NotApplicable(f"{context.tool.name} has no gateway")
