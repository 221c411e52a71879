"""A trial: a set-up, perhaps a verb, and perhaps a fault. It says what was done, and nothing of how that went."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FaultTraits:
    """All that the recovery and the judge need to know of a fault."""

    name: str
    takes_down: bool = False  # It may stop containers or processes, even a neighbour's.
    restarts: bool = False  # It is a boot or the like, after which `autostart` promises a return.
    is_clean: bool = False  # It is a restart in which nothing goes wrong.
    kills_daemons: bool = False  # It kills processes of the tool while the host stays up.
    undoes_docker: bool = False  # It may undo what Docker itself had done and not synced. No tool can help that.
    # The verb is told that all went well. So it may exit 0 with its job undone, as long as it harms nothing.
    reports_false_success: bool = False
    verb_must_succeed: bool = False  # It is over before the verb begins, and is no excuse for the verb to fail.


NO_FAULT = FaultTraits(name="")


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Steps are counted from the start of the scenario, and the first is number 0."""

    set_up_steps: int
    verb: str | None = None
    verb_step: int | None = None
    fault: FaultTraits = NO_FAULT
    strikes_the_verb: bool = False  # The fault came before the verb, or while it ran.
    strikes_after_the_verb: bool = False
    # One fault came first, and another struck the `status` or `start` after it. Such a trial has no verb.
    strikes_a_recovery: bool = False
    rival_verb: str | None = None  # This ran on the same instance while the verb was held.
    has_upgraded: bool = False  # The previous release ran the set-up.

    @property
    def has_a_fault(self) -> bool:
        return bool(self.fault.name)

    @property
    def destroys_its_instance(self) -> bool:
        return self.verb == "destroy" and not self.rival_verb
