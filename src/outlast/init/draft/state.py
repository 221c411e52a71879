"""Working out which files are a tool's state, and which of those are logs, locks and times."""

from __future__ import annotations

import glob
import posixpath
import re
import time
from collections.abc import Iterator

from outlast.context import file_names
from outlast.context.file_facts import NOT_KEPT
from outlast.init.draft.guess import Guess, path_in_profile
from outlast.init.draft.watching import Lifecycle
from outlast.judge import noise
from outlast.model.files import FileInfo, is_at_or_below

# Many programs keep things in these, so a tool's own state starts one level further down.
SHARED_FOLDERS = frozenset(
    """
    ~ ~/.cache ~/.config ~/.local ~/.local/bin ~/.local/share ~/.local/state /etc /etc/systemd /home /opt /root /srv
    /tmp /usr /usr/bin /usr/lib /usr/lib/systemd /usr/local /usr/local/bin /usr/local/etc /usr/local/lib
    /usr/local/share /usr/share /var /var/cache /var/lib /var/local /var/log /var/opt /var/spool /var/tmp
    """.split()  # noqa: SIM905
)
OWN_CACHES = ("~/.npm",)  # These caches are not in the system's places for them, so a profile has to ignore them.
# Nobody expects these to last. They count only if the registry is there, or the tool keeps its instances nowhere else.
SCRATCH = (*NOT_KEPT, *OWN_CACHES, "~/.docker")
LOG_FOLDER = re.compile(r"^(.*?/logs?)/")
LOCK_FOLDER = re.compile(r"^(.*?/locks?)/")
LOCK = re.compile(r"(^|[._-])(lock|lck)(file)?$", re.IGNORECASE)
MOST_BESIDE_A_TIME = 40  # A file with more letters than this around its time holds something else too.


def guesses(lifecycle: Lifecycle, registry_file: str | None) -> list[Guess]:
    def short(path: str) -> str:
        return path_in_profile(path, lifecycle.names, lifecycle.home)

    files = {short(path): path for path in sorted(lifecycle.asked_again.footprint.files) if "/__pycache__/" not in path}
    lasting = [path for path in files if not any(is_at_or_below(path, top) for top in SCRATCH)]
    removed = [path for path, real in files.items() if real not in lifecycle.one_destroyed.footprint.files]
    roots = {_root_of(path) for path in lasting or removed}
    if registry_file:
        roots.add(_root_of(registry_file))
    watched = [path for path in files if any(is_at_or_below(path, root) for root in roots)]

    ignored: dict[str, str] = {}  # This has the kind of file that each pattern is for.
    kept = []
    for path in watched:
        pattern_and_kind = None if path == registry_file else _as_noise(lifecycle, path, files[path], registry_file)
        if pattern_and_kind:
            ignored.setdefault(*pattern_and_kind)
        else:
            kept.append(path)
    for point in map(short, lifecycle.asked_again.footprint.mounts):
        ignored[pattern_for(point)] = "mounts"
    roots = {root for root in roots if any(is_at_or_below(path, root) for path in kept)}
    roots = {root for root in roots if not any(root.startswith(f"{other}/") for other in roots)}
    ignored = {path: kind for path, kind in ignored.items() if any(is_at_or_below(path, root) for root in roots)}
    caches = _caches_outside(roots, files)
    ignored |= dict.fromkeys(caches, "caches")
    ignored |= dict.fromkeys(_logs_outside(roots | caches, files, lifecycle), "logs")
    found = [Guess("state", sorted(roots), "The commands wrote here.")]
    if not roots:
        found = [Guess("state", None, "The commands wrote no file that is meant to last, so there is no `state`.")]
    if ignored:
        kinds = ", ".join(sorted(set(ignored.values())))
        found.append(
            Guess(
                "ignore",
                sorted(ignored),
                f"Going by their names and by how they change, these are not state, but {kinds}.",
            )
        )
    return found


def _caches_outside(roots: set[str], files: dict[str, str]) -> set[str]:
    written = {cache for cache in OWN_CACHES if any(is_at_or_below(path, cache) for path in files)}
    return {cache for cache in written if not any(is_at_or_below(root, cache) for root in roots)}


def _logs_outside(roots: set[str], files: dict[str, str], lifecycle: Lifecycle) -> Iterator[str]:
    """A sweep looks for leftovers outside `state` too, and a shared log may name an instance that is gone.

    A log with the instance's name in its path is not among these, since it may be all that shows a leftover folder.
    """
    for path, real_path in files.items():
        if noise.NAME not in path and not any(is_at_or_below(path, top) for top in (*roots, *NOT_KEPT)):
            pattern, kind = _as_noise(lifecycle, path, real_path, None) or ("", "")
            if kind == "logs":
                yield pattern


def _root_of(path: str) -> str:
    """The topmost folder that is the tool's own. If that has an id for its name, it is the folder above."""
    root = next(top for top in _from_the_top(path) if top not in SHARED_FOLDERS)
    return posixpath.dirname(root) if noise.has_id(root) and posixpath.dirname(root) not in SCRATCH else root


def _from_the_top(path: str) -> Iterator[str]:
    parts = path.split("/")
    for length in range(2, len(parts) + 1):
        yield "/".join(parts[:length])


def _as_noise(lifecycle: Lifecycle, path: str, real_path: str, registry_file: str | None) -> tuple[str, str] | None:
    """A pattern for the file and its kind, if it is no state. That `status` changes it is never reason enough."""
    before, after = lifecycle.both_made.footprint.files.get(real_path), lifecycle.asked_again.footprint.files[real_path]
    for kind, folder in (("logs", LOG_FOLDER.match(path)), ("locks", LOCK_FOLDER.match(path))):
        if folder and not is_at_or_below(registry_file or "", folder[1]):
            return pattern_for(folder[1]), kind
    for cleared in lifecycle.cleared_at_boot:
        if is_at_or_below(path, cleared) and not is_at_or_below(registry_file or "", cleared):
            return pattern_for(cleared), "files that a rule of tmpfiles clears at boot"
    if file_names.LOG.search(path) or _grew_by_timed_lines(before, after):
        return pattern_for(path), "logs"
    if LOCK.search(posixpath.basename(path)) and (after.size or 0) <= file_names.LARGEST_LOCK:
        return pattern_for(path), "locks"
    if _is_a_time_that_changed(before, after):
        return pattern_for(path), "times"
    return None


def _grew_by_timed_lines(before: FileInfo | None, after: FileInfo) -> bool:
    if not before or not before.text or not after.text or not after.text.startswith(before.text):
        return False
    return after.text != before.text and all(_without_times(line) != line for line in after.text.splitlines())


def _is_a_time_that_changed(before: FileInfo | None, after: FileInfo) -> bool:
    if not before or not before.text or not after.text or before.text == after.text:
        return False
    rest = _without_times(after.text)
    return rest == _without_times(before.text) and len(re.findall(r"\w", rest)) <= MOST_BESIDE_A_TIME


def _without_times(text: str) -> str:
    return noise.mask_times(text, "", time.time())


def pattern_for(path: str) -> str:
    return noise.mask_ids_and_numbers(glob.escape(path), "*")
