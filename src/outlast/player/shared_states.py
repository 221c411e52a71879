"""Knowing a state that has been judged before, so that a sweep need not judge it again.

Two stories of one verb end alike if they have left the same host, and if the same is owed on it. A digest stands for
both. It covers what has changed since the set-up: every file, whether or not the profile ignores it, all of Docker,
and the mounts and firewall rules. The memory of a living process is in no digest, so such a state is never shared.

Only what surely means nothing is masked. A difference that is left in costs time, and one that is masked hides a bug.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any

from outlast.context import contents
from outlast.context.context import Context
from outlast.context.history import PlayedStep
from outlast.judge import noise
from outlast.judge.case import Case
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.traces import VOLUMES

IN_MEMORY = ("/run", "/tmp", "/dev/shm")
# These are Docker's and Outlast's own.
NOT_THE_TOOLS = re.compile(
    r"/run/(docker|containerd|runc|outlast|engine\.log|xtables\.lock|images\.tar|daemon\.json).*"
)
SYSTEM_LOGS = ("/var/lib/systemd", "/var/log/journal", "/var/log/wtmp", "/var/log/lastlog")
SHORT_ID = 12


def versions(context: Context) -> dict[str, str]:
    """Every file that a story could change, with a text that changes whenever the file does."""
    inspected = [context.host.engine.inspect(container) for container in context.now.parts.get("containers", {})]
    return _versions(context, inspected)


def digest_of(context: Context, case: Case, asked: list[object]) -> str | None:
    """Return None if the story has to be judged for itself."""
    # What a finished verb has done is compared with how the host was before the fault, which no digest has.
    trial, steps = case.trial, context.history.steps
    if trial.verb_step is None or (case.has_verb_finished and trial.strikes_after_the_verb) or context.now.problems:
        return None
    has_rebooted = steps[trial.set_up_steps].snapshot_before.boot != context.now.boot
    if not has_rebooted and _has_a_living_process(context):
        return None
    containers = sorted(context.now.containers.values(), key=lambda container: container.name)
    inspected = [context.host.engine.inspect(container.id) for container in containers]
    if not all(map(_own_layer, inspected)):
        return None
    lines = [
        *_what_is_owed(context, case, asked),
        *_docker(context, inspected),
        *_files(context, inspected, has_rebooted),
    ]
    if not has_rebooted:
        lines += context.host.agent.kernel_settings()
    text = _Masks(context, case, steps[trial.verb_step], inspected).applied_to("\n".join(lines))
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]


def _has_a_living_process(context: Context) -> bool:
    """systemd remembers units. A container that listens may have been told something, and any other only by `exec`."""
    if context.now.processes or "systemd" in context.host.offers:
        return True
    return context.host.agent.any_listens([each.pid for each in context.now.containers.values() if each.pid])


def _what_is_owed(context: Context, case: Case, asked: list[object]) -> Iterator[str]:
    record, trial = case.record, case.trial
    yield json.dumps([step.instruction.written for step in context.history.steps[: trial.set_up_steps]], default=str)
    yield json.dumps([asked, case.rival, sorted(context.names)], default=str)
    # Two faults of one kind may have other names, and other numbers of steps.
    nameless = dataclasses.replace(trial, verb_step=None, fault=dataclasses.replace(trial.fault, name=""))
    yield str(dataclasses.replace(nameless, strikes_after_the_verb=False))
    yield json.dumps([case.has_verb_finished, record.was_struck_late, record.went_well("rival")])


def _docker(context: Context, inspected: list[dict[str, Any]]) -> Iterator[str]:
    if context.host.agent.is_engine_dormant():
        return
    for each in inspected:
        state = each["State"]
        mounts = sorted((mount["Destination"], mount["Source"]) for mount in each["Mounts"])
        networks = sorted(each["NetworkSettings"]["Networks"] or {})
        settings = [each["Name"], each["Image"], each["Config"], each["HostConfig"], mounts, networks]
        yield json.dumps([*settings, state["Status"], state["ExitCode"], each["RestartCount"]], sort_keys=True)
        yield json.dumps(sorted(context.now.inside.get(each["Id"], ())))
    for things in (context.now.volumes, context.now.parts["networks"]):
        listed = [json.dumps([thing.name, thing.labels], sort_keys=True) for thing in things.values()]
        yield from sorted(listed, key=lambda line: noise.MADE_UP.sub("", line))
    yield from sorted(f"{tags} {image_id}" for image_id, tags in context.host.engine.image_ids().items())
    for event in context.host.engine.events():
        if event.kind == "container" and event.action.startswith(("exec_start", "kill")):
            yield f"{event.action} {event.attributes.get('name')} {event.attributes.get('signal')}"


def _versions(context: Context, inspected: list[dict[str, Any]]) -> dict[str, str]:
    layers = list(filter(None, map(_own_layer, inspected)))
    found = context.host.agent.versions([*IN_MEMORY, VOLUMES, *layers])
    return {path: version for path, version in found.items() if _is_the_tools(context, path)}


def _own_layer(inspected: dict[str, Any]) -> str | None:
    """The folder of what a container has written outside its volumes. Not every storage driver tells."""
    layer: str | None = ((inspected.get("GraphDriver") or {}).get("Data") or {}).get("UpperDir")
    return layer


def _is_the_tools(context: Context, path: str) -> bool:
    host = context.host
    if is_at_or_below(path, host.work):
        return is_at_or_below(path, host.home)
    if is_at_or_below(path, VOLUMES):
        return "/_data/" in path
    return not NOT_THE_TOOLS.fullmatch(path) and not any(is_at_or_below(path, top) for top in SYSTEM_LOGS)


def _files(context: Context, inspected: list[dict[str, Any]], has_rebooted: bool) -> Iterator[str]:
    """After a boot, what is in memory follows from what is on the disks."""
    before, now = context.history.versions_at_phase, _versions(context, inspected)
    changed = [path for path in before | now if before.get(path) != now.get(path)]
    if has_rebooted:
        changed = [path for path in changed if not any(is_at_or_below(path, top) for top in IN_MEMORY)]
    files = context.host.agent.describe_files(changed)
    layers = {str(_own_layer(each)): each["Name"] for each in inspected}

    def shown(path: str) -> str:
        layer = next((layer for layer in layers if is_at_or_below(path, layer)), None)
        return f"in {layers[layer]}: {path.removeprefix(layer)}" if layer else path

    for path in sorted(changed, key=lambda path: noise.MADE_UP.sub("", context.general(shown(path)))):
        yield json.dumps([shown(path), _content(files.get(path))], ensure_ascii=False)


def _content(file: FileInfo | None) -> list[object] | None:
    if file is None:
        return None
    # The digest is broken up, so that it is not taken for an id and masked.
    content = " ".join(file.sha256 or "") if file.text is None or file.is_binary else file.text
    return [file.kind, file.mode, file.target, content]


class _Masks:
    """Replaces each id by what it stands for, so that an old key is not taken for a new one, nor two keys for one."""

    def __init__(self, context: Context, case: Case, verb: PlayedStep, inspected: list[dict[str, Any]]) -> None:
        self._context = context
        self._meanings: dict[str, str] = {}
        self._pids = {str(command.pid): f"<pid {number}>" for number, command in enumerate(verb.commands)}
        changes = case.usually.twice.values() if case.usually else []
        self._steady = {token for change in changes for token in change.gained}
        before = context.history.steps[case.trial.set_up_steps].snapshot_before
        texts = {path: file.text or "" for path, file in before.files.items()} | dict.fromkeys(before.volumes, "")
        for name, text in sorted(texts.items()):
            for number, word in enumerate(noise.MADE_UP.findall(f"{name} {text}")):
                self._meanings.setdefault(word, f"<old {number} of {noise.MADE_UP.sub('', name)}>")
        old_containers = before.containers.values()
        names = {each["Id"]: f"<new {each['Name']}>" for each in inspected}
        names |= {container.id: f"<old {container.name}>" for container in old_containers}
        for container_id, name in names.items():
            self._meanings[container_id] = self._meanings[container_id[:SHORT_ID]] = name

    def applied_to(self, text: str) -> str:
        text = noise.MADE_UP.sub(lambda found: self._meaning_of(found[0]), text)
        text = noise.mask_times(self._context.general(text), "", time.time())
        return re.sub(r"(?<!\d)\d+", lambda found: self._pids.get(found[0], found[0]), text)

    def _meaning_of(self, word: str) -> str:
        if contents.token_of(word) in self._steady or noise.is_time(word, time.time()):
            return word
        return self._meanings.setdefault(word, f"<new {len(self._meanings)} of {len(word)} letters>")
