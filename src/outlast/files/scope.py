"""What is known at one point of a manifest while it is being checked."""

from __future__ import annotations

from dataclasses import dataclass, field

from outlast.errors import unknown
from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.profile import Profile


@dataclass
class Scope:
    """`Options.check` asks this what came before a step or probe, and tells it what that step or probe adds.

    A method raises ValueError if the answer is no. The error's second argument, if any, is the key to point at.
    """

    profile: Profile | None
    fits_any_tool: bool = False  # If true, asking about containers that the tool does not have is no mistake.
    uses_works: bool = False
    upgrades: bool = False  # If true, the scenario starts with the previous release.
    upgrades_from: str | None = None  # It starts with this release, and with no other.
    starts_unbooted: bool = False  # If true, the profile's `boot` commands first run in one of its steps.
    may_strike_daemons: bool = False  # If true, a host that can watch daemons is to do so.
    # A placeholder's value is None if it is known only on the host.
    values: dict[str, str | None] = field(default_factory=lambda: dict.fromkeys(placeholders.BUILT_IN))
    phases: list[str] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)
    # These hold the ids of earlier steps. None stands for a command step that has no id.
    commands: set[str | None] = field(default_factory=set)
    background: set[str | None] = field(default_factory=set)
    faults: set[str] = field(default_factory=set)
    mounts: set[str] = field(default_factory=set)
    traps: set[str] = field(default_factory=set)
    # The background commands that have options which only a later `wait` can give effect to.
    unwaited: dict[str | None, Place] = field(default_factory=dict)
    place: Place | None = None  # Where the step or probe that is being checked was written.

    def verb(self, name: str) -> None:
        """Check that the profile has this verb, and that the verb's placeholders have values by now."""
        if self.profile is None:
            return
        if name not in self.profile.verbs:
            raise ValueError(unknown("verb", name, self.profile.verbs), "verb")
        if name == self.profile.put_verb:
            self.data()
        else:
            self.profile.place.at("verbs", name).check_placeholders(self.values)

    def data(self) -> None:
        """Check that the placeholders of the profile's `data` have values by now."""
        if self.profile and self.profile.file.data:
            self.profile.place.at("data").check_placeholders({*self.values, "value"})

    def containers(self, role: str | None) -> None:
        """Check that the profile says how to find containers, and knows this role."""
        if self.profile is None:
            return
        containers = self.profile.file.containers
        if not containers and self.fits_any_tool:
            return
        if not containers:
            raise ValueError(f"the profile {self.profile.name} has no `containers` to find them by")
        if role and role not in containers.roles:
            raise ValueError(unknown("role", role, containers.roles), "role")

    def earlier_phase(self, name: str) -> None:
        if name not in self.phases:
            raise ValueError(unknown("earlier phase", name, self.phases), "since")

    def command(self, name: str | None) -> None:
        """Check that a command with this id, or any command, has been started."""
        if name and name not in self.commands:
            raise ValueError(unknown("command id", name, filter(None, self.commands)), "of")
        if not self.commands:
            raise ValueError("no command has run before this")
