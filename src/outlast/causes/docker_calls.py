"""Mistakes in how the tool's own records and Docker are kept in step."""

from __future__ import annotations

from outlast.causes.evidence import Blame, Evidence, who, who_ran
from outlast.context.timeline import Call, Run, Strike
from outlast.model.holds import CREATE_CALL
from outlast.model.snapshots import Snapshot

LEFT_HALF_DONE = ("rerun", "census", "destroy", "result")


def ignored_error(evidence: Evidence) -> Blame | None:
    strike = evidence.strike("refusal", "full disk")
    if strike is None or evidence.promise not in ("result", "destroy"):
        return None
    # A helper or a disk is made to fail before the command starts.
    run = strike.run or next(iter(evidence.timeline.runs[strike.runs_before :]), None)
    if run is None or not run.succeeded or (evidence.breach and evidence.breach.verb not in (None, run.verb)):
        return None
    held = evidence.held_call(strike)
    call = strike.held.call if strike.held else strike.refused
    what = f"{strike.words}, at `{call}`" if call else strike.words
    sentence = f"{who(held) if held else who_ran(run, evidence.calls)} met an error and exited 0 all the same: {what}."
    remedy = "Check the result of that call. If the work is not done, exit with an error and keep the record."
    subject = f"{run.verb}: {strike.refused or strike.words}"
    return evidence.blame("ignored-error", subject, sentence, remedy, *filter(None, [held]))


def recorded_too_late(evidence: Evidence) -> Blame | None:
    found = _has_containers_and_no_entry(evidence)
    if found is None:
        return None
    strike, run = found
    made = next((call for call in evidence.calls_before(strike) if call.traced.call == CREATE_CALL), None)
    if made is None or made.run is not run or evidence.has_entry(run.instance, run.before) or _record(evidence, strike):
        return None
    registry = evidence.context.tool.registry_file(run.instance)
    sentence = f"{who(made)} had Docker make a container before it recorded the instance in {registry}."
    remedy = (
        "Record the instance first, or find its containers by their labels, so that a second try can take them over."
    )
    return evidence.blame("recorded-late", f"{registry} by {run.verb}", sentence, remedy, made)


def forgotten_too_early(evidence: Evidence) -> Blame | None:
    found = _has_containers_and_no_entry(evidence)
    if found is None:
        return None
    strike, run = found
    dropped = _record(evidence, strike)
    if dropped is None or not evidence.has_entry(run.instance, run.before):
        return None
    sentence = f"{who(dropped)} took the instance out of {dropped.traced.path} before its containers were gone."
    remedy = "Remove the record last, so that the command can be run again."
    return evidence.blame("forgotten-early", f"{dropped.traced.path} by {run.verb}", sentence, remedy, dropped)


def _has_containers_and_no_entry(evidence: Evidence) -> tuple[Strike, Run] | None:
    strike = evidence.strike("kill", "cut", "deep cut", "refusal", "full disk")
    profile = evidence.context.tool.profile.file
    if not strike or not strike.run or evidence.promise not in LEFT_HALF_DONE or not profile.registry:
        return None
    run = strike.run
    if run.after and _has_containers(evidence, run, run.after) and not evidence.has_entry(run.instance, run.after):
        return strike, run
    return None


def _has_containers(evidence: Evidence, run: Run, snapshot: Snapshot) -> bool:
    context = evidence.context
    can_tell = context.tool.profile.file.containers is not None and snapshot.has("containers")
    return can_tell and bool(context.find_containers(run.instance, at=snapshot))


def _record(evidence: Evidence, strike: Strike) -> Call | None:
    """The struck command's last change to the registry."""
    own = [call for call in evidence.changes if call.run is strike.run and call.place < strike.place]
    return next((call for call in reversed(own) if evidence.is_the_registry(call.traced.path)), None)


def no_restart_policy(evidence: Evidence) -> Blame | None:
    """The host has booted, and a container that ran before that has not been started since."""
    context = evidence.context
    profile = context.tool.profile.file
    if evidence.promise not in ("recovers", "works") or not profile.autostart or not profile.containers:
        return None
    for earlier in context.snapshots.earlier:
        for container in context.now.parts.get("containers", {}).values():
            then = earlier.parts.get("containers", {}).get(container.id)
            was_running = then is not None and then.state == "running" and then.started == container.started
            if was_running and earlier.boot != context.now.boot and container.restart_policy in ("", "no"):
                sentence = (
                    f"The tool made the container {container.name} with no restart policy, and no unit starts it."
                )
                remedy = "Give it the restart policy `unless-stopped`, or start it from a unit that is enabled."
                return evidence.blame("no-restart-policy", container.name, sentence, remedy)
    return None
