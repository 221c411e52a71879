"""The files that are attached to a red scenario's report, while its host is still there."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Iterator

from outlast.context.context import Context
from outlast.model.containers import Container
from outlast.model.processes import Process

LOG_LINES = 200
JOURNAL_LINES = 400
LOG_BYTES = 256 << 10


def attach_process_tree(context: Context) -> None:
    processes = context.host.agent.processes(everything=not context.host.shared)
    pids = {process.pid for process in processes}
    children: defaultdict[int, list[Process]] = defaultdict(list)
    for process in processes:
        children[process.parent].append(process)

    def lines(process: Process, depth: int) -> Iterator[str]:
        yield f"{process.pid:>7} {process.state} {'  ' * depth}{process.command}"
        for child in children[process.pid]:
            yield from lines(child, depth + 1)

    roots = [process for process in processes if process.parent not in pids]
    tree = "\n".join(line for root in roots for line in lines(root, 0))
    context.log.attach("processes.txt", tree or "no process is left")


def attach_journal(context: Context) -> None:
    """On a shared host, only the account's own journal is the run's business."""
    whose = ["--user"] if context.host.shared else []
    journal = context.host.agent.run(["journalctl", *whose, "--boot", "--no-pager", f"--lines={JOURNAL_LINES}"])
    context.log.attach("journal.txt", journal.output)


def attach_engine_events(context: Context) -> None:
    lines = ["The engine's last events since it started, in UTC:"]
    for event in context.host.engine.events():
        if context.host.shared and context.values["name"] not in json.dumps(event.attributes):
            continue  # It is about somebody else's object.
        clock = time.strftime("%H:%M:%S", time.gmtime(event.time))
        line = f"{clock} {event.kind} {event.attributes.get('name', '')} {event.action}"
        if "exitCode" in event.attributes:
            line += f" (exit {event.attributes['exitCode']})"
        lines.append(line)
    context.log.attach("engine-events.txt", "\n".join(lines))


def attach_container(context: Context, container: Container) -> None:
    """Attach what `docker inspect` says of the container, and the end of its log."""
    engine = context.host.engine
    name = context.redactor.text(container.name)
    context.log.attach(f"{name}.inspect.txt", engine.inspect_text(container.id))
    log = b""
    for chunk in engine.logs(container.id, tail=LOG_LINES):
        log = (log + chunk)[-LOG_BYTES:]
    text = log.decode(errors="replace")
    if len(log) == LOG_BYTES:
        # The cut may have gone through a secret, and half of one cannot be recognised.
        text = "[...]" + context.redactor.text(text)[context.redactor.reach :]
    context.log.attach(f"{name}.logs.txt", text or "the container has logged nothing")
