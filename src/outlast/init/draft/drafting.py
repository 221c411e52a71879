"""Drafting a profile: watch the tool, guess each key, and try the guesses on a second host."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import math
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast import interrupts
from outlast.errors import Inconclusive, Invalid, KernelWanted
from outlast.files.profile import ProfileFile
from outlast.hosts import choice, ledger
from outlast.hosts.disposable.host import systemd_problem
from outlast.init.draft import (
    checking,
    containers,
    foreground,
    random_names,
    registry,
    remedies,
    rewritten,
    starting,
    state,
    works,
)
from outlast.init.draft.checking import AfterReboot
from outlast.init.draft.guess import Guess, profile_text
from outlast.init.draft.lines import has_name
from outlast.init.draft.observed_secrets import without_secrets
from outlast.init.draft.recipe import Commands, Recipe, Writer
from outlast.init.draft.trial import CommandFailed, Trials, undo_stack
from outlast.init.draft.typed_secrets import TypedSecrets
from outlast.init.draft.watching import Lifecycle, NoSecondInstance, watch
from outlast.model.files import FileInfo
from outlast.model.processes import daemons_among
from outlast.redact import Redactor
from outlast.run.listener import Listener
from outlast.run.settings import Execution

UNIT_FILE = re.compile(r"/systemd/(system|user)/.*\.(service|socket|timer|target|path)$|/tmpfiles\.d/")
START_LIMIT_FACTOR = 3


@dataclass(frozen=True)
class Draft:
    text: str
    guesses: list[Guess]
    secrets: Sequence[str]  # A run needs these variables.
    has_a_daemon: bool


def draft(tool: str, commands: Commands, profile_folder: Path, execution: Execution, listener: Listener) -> Draft:
    """Return a profile that is to go in `profile_folder`. Nothing is written, and the tool runs on no shared host."""
    secrets = TypedSecrets(tool, tuple(commands.secrets))
    commands = secrets.taken_out_of(commands)
    if secrets.undeclared:
        listener.warning(f"a command has a secret in it; the draft reads it from {', '.join(secrets.undeclared)}")
    try:
        with secrets.exported():
            guesses, has_a_daemon = _guess(tool, commands, profile_folder, execution, listener, secrets)
    except Invalid as error:
        raise Invalid(secrets.redactor().text(str(error))) from None
    except Inconclusive as error:
        raise Inconclusive(secrets.redactor().text(str(error))) from None
    return Draft(profile_text(guesses), guesses, commands.secrets, has_a_daemon)


def _guess(
    tool: str, commands: Commands, profile_folder: Path, execution: Execution, listener: Listener, secrets: TypedSecrets
) -> tuple[list[Guess], bool]:
    """Also say whether the tool has a daemon."""
    commands.check()
    if execution.host not in ("auto", *choice.DISPOSABLE):
        raise Invalid("a profile is drafted on a disposable host, so --host must be auto, isolated, container or vm")
    choose = functools.partial(choice.choose, execution.host, allow=execution.allow, kernel=execution.kernel)
    with undo_stack() as undo:
        with interrupts.deferred():
            store = undo.enter_context(contextlib.closing(choice.open_store(choose())))
            folder = undo.enter_context(tempfile.TemporaryDirectory(prefix="outlast-draft-"))
        backend = choose(store=store.path)
        ledger.sweep()
        listener.host_chosen(backend.describe(), by_auto=execution.host == "auto")
        trials = Trials(tool, backend, Path(folder), secrets.redactor())
        has_network = choice.NETWORK in execution.allow
        redactor = secrets.redactor(spare_ordinary_text=True)
        drafter = _Drafter(trials, Recipe(commands), has_network, redactor)
        try:
            try:
                learnt = drafter.learn(listener)
            except KernelWanted:
                trials.use_the_kernel = True
                drafter = _Drafter(trials, Recipe(commands), has_network, redactor)
                learnt = drafter.learn(listener)
        except CommandFailed as failure:
            advice = remedies.advice(drafter.recipe, failure, drafter.has_network)
            raise Inconclusive("\n".join([str(failure), *advice, "Nothing was written."])) from None
    return [*drafter.recipe.guesses(profile_folder), *learnt], drafter.has_a_daemon


@dataclass
class _Drafter:
    trials: Trials
    recipe: Recipe
    has_network: bool
    redactor: Redactor  # What this masks may not be in the draft.
    has_a_daemon: bool = False

    def learn(self, listener: Listener) -> list[Guess]:
        listener.drafting("watching the tool make two instances, report on them and destroy one")
        if not self.recipe.commands.names_an_instance:
            self.recipe = dataclasses.replace(self.recipe, why_single="No command names an instance.")
        self._find_daemons_in_the_foreground()
        self._move_daemon_to_boot()
        lifecycle = self._watch_in_any_way()
        if self.recipe.why_single and self.recipe.commands.names_an_instance:
            listener.warning(f"the draft has `single: true`. {self.recipe.why_single}")
        self.has_a_daemon = bool(daemons_among(lifecycle.asked_again.snapshot.processes.values(), lifecycle.names))
        found = registry.find(lifecycle)
        registry_guess = self._without_secrets(registry.guess(lifecycle, found), listener)
        selector = self._without_secrets(containers.guess(lifecycle), listener)
        guesses = [
            selector,
            *state.guesses(lifecycle, found.keys["file"] if found else None),
            works.guess(lifecycle, selector.value is not None, bool(self.recipe.commands.works)),
        ]
        guesses = [self._without_secrets(guess, listener) for guess in guesses]

        listener.drafting("trying the draft on a new host, and rebooting that")
        sign = _sign_of_systemd(lifecycle)
        try:
            needs = self._needs(sign)
            seen = self._try([*guesses, registry_guess, needs], lifecycle)
        except Inconclusive:
            if sign or self.recipe.commands.user or systemd_problem():
                raise
            needs = self._needs("The commands worked on a host with systemd, and not on one without.")
            seen = self._try([*guesses, registry_guess, needs], lifecycle)
        for warning in filter(None, [works.doubt(lifecycle), *seen.warnings]):
            listener.warning(self.trials.redactor.text(warning))
        guesses = [
            random_names.out_of(guess, lifecycle, seen) if guess.key in ("state", "ignore") else guess
            for guess in guesses
        ]
        ignore = next((guess for guess in guesses if guess.key == "ignore"), Guess("ignore", None))
        return [
            *guesses,
            self._ignore_after_reboot(ignore, seen, listener),
            self._registry_after_reboot(registry_guess, seen, listener),
            needs,
            _start_limit(seen),
            self._coming_back(lifecycle, seen, listener),
        ]

    def _ignore_after_reboot(self, ignore: Guess, seen: AfterReboot, listener: Listener) -> Guess:
        ignore, doubtful = rewritten.after_reboot(ignore, seen)
        if doubtful:
            warning = (
                f"a reboot and a start replaced the content of {rewritten.named(doubtful)}, and the contracts will ask "
                "whether that is a loss; add to `ignore` what nobody would miss"
            )
            listener.warning(self.trials.redactor.text(warning))
        return self._without_secrets(ignore, listener)

    def _registry_after_reboot(self, guess: Guess, seen: AfterReboot, listener: Listener) -> Guess:
        if guess.value == "none":
            return guess
        guess, doubtful = registry.after_reboot(guess, seen, "\n".join(self.recipe.commands.create))
        if doubtful:
            warning = (
                f"after a reboot, the entry differs in {rewritten.named(doubtful)}; "
                "if that is meant, add it to `registry.ignore`"
            )
            listener.warning(self.trials.redactor.text(warning))
        if seen.empties_registry and not has_name(guess.value["file"]):
            reason = f"{guess.reason} Destroying the last instance left the file empty."
            guess = Guess(guess.key, guess.value | {"may-be-empty": True}, reason)
        return self._without_secrets(guess, listener)

    def _without_secrets(self, guess: Guess, listener: Listener) -> Guess:
        safe = without_secrets(guess, self.redactor)
        if safe.value != guess.value and safe.value in (None, "none"):
            listener.warning(safe.reason)
        return safe

    def _find_daemons_in_the_foreground(self) -> None:
        lines = self.recipe.commands.boot
        if not lines:
            return
        with self.trials.of([*self.recipe.guesses(), _richest_host()], boots=False) as trial:
            patterns = [foreground.ready_pattern(trial, service) for service in trial.context.tool.profile.file.boot]
        if ready := {line: pattern for line, pattern in zip(lines, patterns, strict=True) if pattern}:
            reason = "A command with `ready` stayed in the foreground, and printed those words as it came up."
            self.recipe = dataclasses.replace(self.recipe, ready=ready, boot_reason=reason)

    def _move_daemon_to_boot(self) -> None:
        """A first command that names no instance and leaves a daemon is what an init system would run."""
        commands = self.recipe.commands
        leading = list(itertools.takewhile(lambda line: not has_name(line), commands.create))
        if not leading or commands.start or commands.boot or self.recipe.why_single:
            return
        rest = dataclasses.replace(commands, create=commands.create[len(leading) :])
        reason = "`create` began with this, which names no instance and leaves a daemon. A boot has to start that too."
        recipe = dataclasses.replace(self.recipe, commands=rest).with_boot(leading, reason)
        with contextlib.suppress(Inconclusive), self.trials.of([*recipe.guesses(), _richest_host()]) as trial:
            if trial.context.now.processes and not trial.context.host.agent.footprint()["units"]:
                self.recipe = recipe

    def _watch_in_any_way(self) -> Lifecycle:
        try:
            return self._watch(self.recipe)
        except CommandFailed as failure:
            for recipe in remedies.other_ways(self.recipe, failure):
                with contextlib.suppress(Inconclusive):
                    return self._watch(recipe)
            raise

    def _watch(self, recipe: Recipe) -> Lifecycle:
        """The recipe is kept if it works. The tool is single only if a second instance works once the first is gone."""
        try:
            with self.trials.of([*recipe.guesses(), _richest_host()]) as trial:
                lifecycle = watch(trial)
        except NoSecondInstance as failure:
            reason = (
                f"Beside a first instance, `{failure.verb}` {failure.command.ending} for a second, "
                "which worked once the first was destroyed. If the tool is meant to have several, that is a bug."
            )
            return self._watch(dataclasses.replace(recipe, why_single=reason))
        self.recipe = recipe
        return lifecycle

    def _needs(self, sign_of_systemd: str | None) -> Guess:
        needs, reasons = [], []
        if self.recipe.commands.user:
            reasons.append("With `user`, the host has systemd.")
        elif sign_of_systemd:
            needs.append("systemd")
            reasons.append(sign_of_systemd)
        else:
            reasons.append("The tool installed no unit and worked without systemd, so `needs` does not have that.")
        if self.has_network:
            reasons.append("It was watched with --allow network. If it cannot do without, add `network` to `needs`.")
        return Guess("needs", needs or None, " ".join(reasons))

    def _try(self, guesses: list[Guess], lifecycle: Lifecycle) -> AfterReboot:
        made = lifecycle.both_made.snapshot.containers.values()
        has_policy = any(container.restart_policy not in ("", "no") for container in made)
        may_be_slow = bool(_unit_files(lifecycle) or self.recipe.commands.boot or has_policy)
        starts = [] if self.recipe.commands.start else starting.candidates(self.recipe.commands)
        given = self.recipe.guesses()
        verbs = next(guess.value for guess in given if guess.key == "verbs")
        writer = Writer(self.recipe, None)
        verbs = verbs | {starting.verb_for(number): writer.verb([line]) for number, line in enumerate(starts)}
        with self.trials.of([*given, Guess("verbs", verbs), *guesses]) as trial:
            return checking.reboot(trial, *checking.check(trial), may_be_slow, starts)

    def _coming_back(self, lifecycle: Lifecycle, seen: AfterReboot, listener: Listener) -> Guess:
        commands = self.recipe.commands
        if seen.came_back:
            return Guess("autostart", True, "After a reboot, the instance came to work by itself.")
        if commands.start:
            return Guess("autostart", False, "After a reboot, the instance did not come back by itself.")
        if seen.found_start:
            self._take_as_start([seen.found_start])
        if any("WantedBy=" in (file.text or "") for file in _unit_files(lifecycle)):
            reason = "the tool installed a unit that is meant to start at boot, yet the instance did not come back"
            listener.warning(f"{reason} from a reboot; the contracts will fail on that")
            return Guess("autostart", True, f"{reason.capitalize()}. That looks like a fault.")
        if seen.status_revives:
            self._take_as_start(commands.status)
            return Guess(
                "autostart", False, "After a reboot, it was `status` that brought it back. So that is `start`."
            )
        if seen.found_start:
            reason = "After a reboot, it did not come back by itself. `start` was guessed from `status`, and it worked."
            return Guess("autostart", False, reason)
        listener.warning("the instance did not come back from a reboot; with --start, the contracts check that it can")
        return Guess("autostart", False, "After a reboot, the instance did not come back. Add the verb `start`.")

    def _take_as_start(self, lines: Sequence[str]) -> None:
        commands = dataclasses.replace(self.recipe.commands, start=lines)
        self.recipe = dataclasses.replace(self.recipe, commands=commands)


def _richest_host() -> Guess:
    """A tool may use systemd only where it finds it, so it is first watched where it does."""
    return Guess("needs", None if systemd_problem() else ["systemd"])


def _unit_files(lifecycle: Lifecycle) -> list[FileInfo]:
    return [file for path, file in lifecycle.both_made.footprint.files.items() if UNIT_FILE.search(path)]


def _sign_of_systemd(lifecycle: Lifecycle) -> str | None:
    if _unit_files(lifecycle):
        return "The tool installed a unit."
    return "The tool had systemd run its processes." if lifecycle.asked_again.footprint.units else None


def _start_limit(seen: AfterReboot) -> Guess:
    """A crash or a busy machine makes a start slower than the one that was seen."""
    limit_s = math.ceil(START_LIMIT_FACTOR * seen.slowest_start_s)
    if limit_s <= ProfileFile.model_fields["start_limit"].default:
        return Guess("start-limit", None)
    return Guess("start-limit", f"{limit_s}s", f"After a reboot, it took {seen.slowest_start_s:.0f}s to work.")
