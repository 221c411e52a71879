"""Adding to a draft's `ignore` the files that a reboot, `status` or `start` rewrites as a matter of course."""

from __future__ import annotations

from outlast.context import loss
from outlast.init.draft import runtime, state
from outlast.init.draft.checking import AfterReboot
from outlast.init.draft.guess import Guess, path_in_profile

MOST_NAMED = 5


def after_reboot(ignore: Guess, seen: AfterReboot, registry_file: str | None) -> tuple[Guess, list[str]]:
    """Return the new guess, and the files that were replaced but that may be a key or the user's data."""
    harmless, doubtful = [], []
    for real_path, before in sorted(seen.before.files.items()):
        path = path_in_profile(real_path, [seen.name], seen.home)
        after = seen.after_start.files.get(real_path)
        if path == registry_file or after is None or not runtime.was_replaced(before, after):
            continue
        has_the_value = seen.value is not None and seen.value in (before.text or "")
        if loss.is_housekeeping(real_path, before.size or 0) and not has_the_value:
            continue
        if runtime.is_runtime_file(path, before, after) and not has_the_value:
            harmless.append(path)
        else:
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
