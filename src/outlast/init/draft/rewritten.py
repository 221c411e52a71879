"""Adding to a draft's `ignore` the files that a reboot, `status` or `start` rewrites as a matter of course."""

from __future__ import annotations

from outlast.context import file_names
from outlast.init.draft import runtime, state
from outlast.init.draft.checking import AfterReboot
from outlast.init.draft.guess import Guess, path_in_profile
from outlast.judge.content import Comparison
from outlast.judge.files import Files
from outlast.model.facts import Thing

MOST_NAMED = 5


def after_reboot(ignore: Guess, seen: AfterReboot) -> tuple[Guess, list[str]]:
    """Return the new guess, and the files that the judge would ask about, but that may be a key or the user's data."""
    files = Files(comparison=Comparison(seen.before.look, seen.after_start.look))
    harmless, doubtful = [], []
    for real_path, before in sorted(seen.before.files.items()):
        thing, after = Thing("file", seen.shown(real_path)), seen.after_start.files.get(real_path)
        if thing not in seen.before.look.facts or not any(files.check(thing)):
            continue
        path = path_in_profile(real_path, [seen.name], seen.home)
        has_the_value = seen.value is not None and seen.value in (before.content or before.text or "")
        is_housekeeping = file_names.is_housekeeping(real_path, before.size or 0) and not before.is_database
        if not has_the_value and (is_housekeeping or (after and runtime.is_runtime_file(path, before, after))):
            harmless.append(path)
        elif after:
            doubtful.append(path)
    patterns = sorted({*(ignore.value or []), *map(state.pattern_for, harmless)})
    reasons = [ignore.reason]
    if harmless:
        reasons.append(f"A reboot and a start rewrote {named(harmless)}, which the name shows to be about one run.")
    if doubtful:
        reasons.append(f"A reboot and a start replaced {named(doubtful)}; that is not ignored, since it may be a loss.")
    return Guess("ignore", patterns or None, " ".join(filter(None, reasons))), doubtful


def named(paths: list[str]) -> str:
    more = f" and {len(paths) - MOST_NAMED} more" if len(paths) > MOST_NAMED else ""
    return ", ".join(paths[:MOST_NAMED]) + more
