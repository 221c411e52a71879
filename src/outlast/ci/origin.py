"""Where a CI runner can get the very Outlast that is running now."""

from __future__ import annotations

import json
import tempfile
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from outlast.files import suite

PACKAGE = Path(__file__).parents[1]
WHEEL_FOLDER = ".github/outlast"
LOCK = f"{WHEEL_FOLDER}/requirements.lock"
BUNDLED_PARTS = ("fixtures", "manifests", "probes", "scenarios")


@dataclass(frozen=True)
class Origin:
    source: str
    files: dict[str, bytes] = field(default_factory=dict)  # The repository must hold these for that to work.


def find() -> Origin:
    """Return the address that Outlast was installed from, or else a wheel to commit.

    A runner cannot reach this machine's files. Nor is a bare name safe, since an index may have a stranger's package.
    """
    installed = metadata.distribution("outlast")
    lock = {LOCK: (suite.bundled() / "requirements.lock").read_bytes()}
    if address := remote_address(installed.read_text("direct_url.json")):
        return Origin(address, lock)
    path = f"{WHEEL_FOLDER}/outlast-{installed.version}-py3-none-any.whl"
    return Origin(f"./{path}", {path: _build_wheel(installed), **lock})


def remote_address(direct_url: str | None) -> str | None:
    """An installer records the address in the format of PEP 610."""
    record = json.loads(direct_url or "{}")
    url: str = record.get("url", "file:")
    if url.startswith("file:"):
        return None
    fragments = [f"subdirectory={record['subdirectory']}"] if "subdirectory" in record else []
    if control := record.get("vcs_info"):
        url = f"{control['vcs']}+{url}@{control['commit_id']}"
    elif digest := record.get("archive_info", {}).get("hashes", {}).get("sha256"):
        fragments.insert(0, f"sha256={digest}")
    return f"{url}#{'&'.join(fragments)}" if fragments else url


def _build_wheel(installed: metadata.Distribution) -> bytes:
    """The file that Outlast was installed from may be long gone, so a wheel is built from the installed files.

    The same files give the same wheel, so `init` can be run again.
    """
    from hatchling.builders.wheel import WheelBuilder  # It is slow to import, and only `init --ci` needs it.

    project = {
        "name": installed.name,
        "version": installed.version,
        "requires-python": installed.metadata["Requires-Python"],
        "dependencies": installed.requires,
        "scripts": {script.name: script.value for script in installed.entry_points},
    }
    included = {"force-include": {str(path): name for name, path in _package_files().items()}, "bypass-selection": True}
    config = {"project": project, "tool": {"hatch": {"build": {"targets": {"wheel": included}}}}}
    with tempfile.TemporaryDirectory() as folder:
        (wheel,) = WheelBuilder(folder, config=config).build(directory=folder, versions=["standard"])
        return Path(wheel).read_bytes()


def _package_files() -> dict[str, Path]:
    """In a checkout, the bundled suite lies outside the package."""
    bundled = suite.bundled()
    of_suite = [
        bundled / "conftest.py",
        bundled / "requirements.lock",
        *(path for part in BUNDLED_PARTS for path in suite.files_below(bundled / part)),
    ]
    files = {f"outlast/{path.relative_to(PACKAGE)}": path for path in suite.files_below(PACKAGE)}
    return files | {f"outlast/bundled/{path.relative_to(bundled)}": path for path in of_suite}
