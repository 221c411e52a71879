"""Suspects in how the tool's commands ran, and in what they left to Docker."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.causes.evidence import Evidence, who, who_ran
from outlast.causes.suspect import Blame, Suspect
from outlast.model.cures import Cure
from outlast.model.holds import CREATE_CALL


def overlapped(evidence: Evidence) -> Iterator[Suspect]:
    strike, runs = evidence.strike("overtaking"), evidence.timeline.runs
    if strike is None or strike.run is None or runs[-1] is strike.run:
        return
    first, second = strike.run, runs[runs.index(strike.run) + 1]
    theirs = {path for call in evidence.changes if call.run is second for path in call.traced.paths}
    registries = evidence.context.tool.registry_files(evidence.context.names)
    resumed = [call for call in evidence.changes if call.run is first and call.place >= strike.place]
    clashes = [call for call in resumed if call.traced.path in theirs and call.traced.kind in ("write", "rename")]
    clashes.sort(key=lambda call: call.traced.path not in registries)
    cure = "With the first command left to finish before the second starts"
    if clashes and strike.has_let_the_rival_finish and first.instance != second.instance:
        subject = clashes[0].traced.path
        deed = f"{who(clashes[0])} wrote {subject} after another `{second.verb}` had changed it meanwhile."
        remedy = "Take a lock, as with flock, before reading the file, and keep it until the new one is in place."
        blame = Blame("lost-update", deed, cure, remedy, clashes[:1])
    else:
        subject = " and ".join(sorted([first.verb, second.verb]))
        deed = f"Another command ran while `{first.verb}` was half done."
        remedy = "Hold a lock from the first read to the last write, or let a reader pass over what is half made."
        blame = Blame("no-lock", deed, cure, remedy)
    yield _suspect(evidence, Cure("in turn"), subject, blame)


def went_on_after_an_error(evidence: Evidence) -> Iterator[Suspect]:
    strike = evidence.strike("refusal", "full disk")
    run = evidence.run_that_met(strike) if strike else None
    if not strike or not run or not run.succeeded:
        return
    # Nothing shows which write was the first to fail on a disk that was full from the start.
    can_be_stopped = strike.kind != "full disk" or strike.held
    held, call = evidence.held_call(strike), strike.held.call if strike.held else strike.refused
    what = f"{strike.words}, at `{call}`" if call else strike.words
    blame = Blame(
        "ignored-error",
        f"{who(held) if held else who_ran(run)} went on and exited 0 after an error: {what}.",
        "With the command stopped at that error" if can_be_stopped else "With a failing exit code",
        "Check the result of that call, and that a write has taken all its bytes. If not, stop and exit with an error.",
        [held] if held else [],
    )
    place = strike.held.path if strike.held and strike.kind == "full disk" else call or strike.words
    yield _suspect(evidence, Cure("stop" if can_be_stopped else "fail"), f"{run.verb}: {place}", blame)


def left_containers(evidence: Evidence) -> Iterator[Suspect]:
    strike = evidence.strike("kill", "cut", "deep cut", "stop", "refusal", "full disk")
    run = evidence.run_that_met(strike) if strike else None
    if not run or run.succeeded or not run.after or not run.before.has("containers"):
        return
    made = [each for key, each in run.after.parts.get("containers", {}).items() if key not in run.before.containers]
    if made:
        blame = Blame(
            "stray-container",
            f"{who_ran(run)} did not finish, and left the container {made[0].name}, which no later command took over.",
            "With that container removed",
            "Record the instance first, or find its containers by their labels, so that a second try can use them.",
            [call for call in evidence.calls if call.run is run and call.traced.call == CREATE_CALL],
        )
        cure = Cure("remove containers", verb=run.verb, runs_before=evidence.runs_before(run))
        yield _suspect(evidence, cure, run.verb, blame)


def replaced_a_container(evidence: Evidence) -> Iterator[Suspect]:
    for run in evidence.recovery():
        old, new = (each.parts.get("containers", {}) if each else {} for each in (run.before, run.after))
        gone = [each for key, each in old.items() if key not in new and each.state != "running"]
        if gone and new.keys() - old.keys():
            blame = Blame(
                "replaced-container",
                f"{who_ran(run)} removed the stopped container {gone[0].name}, and made a new one.",
                "With the old one started instead",
                "Start the container that is there, or give the new one all that the old one had.",
                [call for call in evidence.calls if call.run is run and call.traced.call == CREATE_CALL],
            )
            cure = Cure("start containers", verb=run.verb, runs_before=evidence.runs_before(run))
            yield _suspect(evidence, cure, run.verb, blame)
            return


def no_restart_policy(evidence: Evidence) -> Iterator[Suspect]:
    strike = evidence.strike("cut", "deep cut", "stop", "other")
    if not evidence.context.tool.profile.file.autostart or not strike or not strike.before:
        return
    if any(run.verb == "start" and run.is_over and not run.succeeded for run in evidence.recovery()):
        return  # The tool has tried to start it, and has its own reason why that failed.
    after = next((run.before for run in evidence.recovery()), evidence.context.now)
    for container in after.parts.get("containers", {}).values():
        earlier = strike.before.parts.get("containers", {}).get(container.id)
        has_run = container.state == "exited" and (earlier is None or earlier.state == "running")
        if has_run and container.restart_policy == "no":
            blame = Blame(
                "no-restart-policy",
                f"The tool made the container {container.name} with no restart policy, and nothing else started it.",
                "With the policy `unless-stopped`",
                "Give it a restart policy, or start it from a unit that is enabled.",
            )
            yield _suspect(evidence, Cure("restart policy"), container.name, blame)
            return


def _suspect(evidence: Evidence, cure: Cure, subject: str, blame: Blame) -> Suspect:
    return Suspect(cure=cure, kinds=(blame.kind,), blame=lambda _: blame, identity=evidence.identity, subject=subject)
