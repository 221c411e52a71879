"""An inventory: the runners that a controller can reach over SSH, and what may be done to each."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from outlast.errors import Invalid
from outlast.files import suite, validation_errors
from outlast.files.document import Place
from outlast.files.types import Duration, Many, Model, Names, Variable, Word, checked_arguments

Permission = Literal["reboot", "engine-faults", "fill-disk"]

# These are measured on the runner, or follow from what is allowed. A label must not be able to claim them.
RESERVED_LABELS = {
    # Facts about the machine.
    "aarch64",
    "dgx-spark",
    "gpu",
    "hardware",
    "network",
    "x86_64",
    # What Outlast can do on it.
    "api-proxy",
    "argument-watch",
    "daemon-tracing",
    "disposable",
    "engine-faults",
    "fill-disk",
    "power-cut",
    "reboot",
    "tracing",
    # The built-in values of `--host`.
    "auto",
    "container",
    "isolated",
    "local",
    "pool",
}


def _check_label(label: str) -> str:
    if label in RESERVED_LABELS:
        raise ValueError(f"'{label}' is measured or built in, so it cannot be declared")
    return label


def _check_destination(written: str) -> str:
    # The ssh command would take a leading dash for an option.
    if written.startswith("-") or len(written.split()) != 1:
        raise ValueError(f"'{written}' is not an SSH destination such as user@host or ssh://user@host:2222")
    return written


Destination = Annotated[Word, AfterValidator(_check_destination)]
Label = Annotated[Word, AfterValidator(_check_label)]
CommandLine = Annotated[
    list[str], BeforeValidator(checked_arguments), Field(json_schema_extra={"type": ["string", "array"]})
]


class Runner(Model):
    main = "ssh"
    ssh: Destination = Field(description="`user@host`, an alias or an ssh:// URL.")
    labels: Names[Label] = Field([], description="Names for `--host`, and needs that this runner meets.")
    allow: Names[Permission] = Field([], description="What may be done to it.")
    power_cut: CommandLine = Field([], description="Run on the controller: it must cut the power and restore it.")
    boot_timeout: Duration = Field(600, description="How long SSH, and then Docker, may each take to come back.")
    reboot: CommandLine = Field(["sudo", "-n", "systemctl", "reboot"], min_length=1, description="Run on the runner.")
    stop_engine: CommandLine = Field(
        ["sudo", "-n", "systemctl", "stop", "docker.socket", "docker.service"], min_length=1, description="Likewise."
    )
    start_engine: CommandLine = Field(
        ["sudo", "-n", "systemctl", "start", "docker.service"], min_length=1, description="Likewise."
    )
    docker_socket: Word = Field("/var/run/docker.sock", description="The engine's socket on the runner.")
    path: Many[Word] = Field([], description="Folders to put before the account's PATH.")
    env: dict[Variable, str] = Field({}, description="Environment variables for the tool on this runner.")


class InventoryFile(Model):
    version: int = Field(description="The format version: 1.")
    ssh_config: Word | None = Field(None, description="An SSH config file to use in place of the user's.")
    lease_wait: Duration = Field(3600, description="How long a scenario waits for a runner that is in use.")
    runners: dict[Annotated[Label, Field(pattern=r"^[\w.-]+$")], Runner] = Field(min_length=1, description="By name.")


def load(path: Path) -> InventoryFile:
    """Read an inventory. In the result, `ssh_config` no longer depends on where the inventory is."""
    top = Place.of_file(path)
    file = top.validate(InventoryFile, top.data)
    if not file.ssh_config:
        return file
    config = path.parent / os.path.expanduser(file.ssh_config)
    if not config.is_file():
        raise top.at("ssh-config").invalid(f"there is no file {config}")
    return file.model_copy(update={"ssh_config": str(config)})


def find(given: str | None) -> InventoryFile | None:
    """The inventory at this path, or else the one that OUTLAST_INVENTORY names, or else the suite's own."""
    named = given or os.environ.get("OUTLAST_INVENTORY")
    if named:
        return load(Path(os.path.abspath(named)))
    in_suite = sorted(suite.here().root.glob("inventory.y*ml"))
    return load(in_suite[0]) if in_suite else None


def of_url(url: str, allowed: list[str]) -> InventoryFile:
    """The inventory of one runner that `--host ssh://...` and `--allow` stand for."""
    try:
        return InventoryFile.model_validate({"version": 1, "runners": {"runner": {"ssh": url, "allow": allowed}}})
    except ValidationError as error:
        # Each message begins with its key, which is shown as a flag because there is no file to point at.
        lines = [f"--{explanation.message}" for explanation in validation_errors.explain(error.errors())]
        raise Invalid("\n".join(dict.fromkeys(lines))) from None
