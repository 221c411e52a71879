"""Rules 2 and 3: whether what a file has lost convicts the tool, or is only a question."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from outlast.judge import excuses, words
from outlast.judge.content import Comparison, Fate, Loss, LostLine, fate_of
from outlast.model.breaches import BaselinePart, Breach
from outlast.model.facts import Fact, Look, Thing

DAMAGE: tuple[Fate, ...] = ("was emptied", "was cut short", "has lost rows")
MOST_LINES_ABOUT_A_PROCESS = 10  # A longer file may have a number that is a pid by chance.


def question_about(thing: Thing, message: str, needs: BaselinePart | None = None) -> Breach:
    return Breach(str(thing), message, question="", thing=thing, needs=needs)


def first_changed_by(thing: Thing, then: Look, looks: Sequence[Look]) -> str | None:
    """The verb after which the thing was first seen to differ, or None if it did straight after the fault."""
    return next((look.after for look in looks if look.text(thing) != then.text(thing)), None)


def since_when(thing: Thing, then: Look, looks: Sequence[Look]) -> str:
    verb = first_changed_by(thing, then, looks)
    return f" after `{verb}`" if verb else ""


@dataclass(frozen=True, kw_only=True)
class Files:
    """Two looks, and all that is known of what came between them."""

    comparison: Comparison
    between: Sequence[Look] = ()  # The first of these is from straight after the fault.
    before_the_verb: Look | None = None  # This is given if the files are as a verb had only just left them.
    with_no_fault: Sequence[Comparison] = ()  # These show what the same commands lose when nothing goes wrong.
    is_verb_unknown: bool = False  # A verb was struck, and nothing shows yet what it does when it is not.
    pauses: Sequence[Comparison] = ()
    has_restarted: bool = False  # A boot or a `start` came between.
    has_booted: bool = False  # That was before the first look, so what this shows need not be the fault's doing.
    is_clean: bool = False
    clean_restart: Comparison | None = None
    is_anything_down: bool = False
    has_upgraded: bool = False
    instances: Collection[str] | None = None  # The user has these, so a line about any other is nothing to keep.

    def check(self, thing: Thing) -> Iterator[Breach]:
        if self.comparison.then.facts[thing].origin == "made by a check":
            return
        yield from self._check_mode(thing)
        loss = self.comparison.losses.get(thing)
        if loss is None:
            return
        then = self.comparison.then
        lines = [line for line in loss.lines if self._is_wanted(line)]
        lines = excuses.unexcused(lines, thing, then, self.with_no_fault)
        lines = excuses.without_restless(lines, thing, then, self.pauses)
        if self._is_harmless(thing, loss, lines):
            return
        message = f"{thing} {self._what_happened(thing, loss)}{since_when(thing, then, self.between)}"
        if self._is_in_doubt(thing, loss, lines):
            yield question_about(thing, message, "verb" if self.is_verb_unknown else None)
        elif self.is_verb_unknown and (loss.fate not in DAMAGE or then.facts[thing].owner is None):
            yield question_about(thing, message, "verb")
        elif self._may_be_the_restarts_doing(thing, loss, lines):
            yield question_about(thing, message, None if self.clean_restart else "restart")
        else:
            may_be_excused = self._was_written_anew_since_a_restart(thing, loss) and not self.clean_restart
            needs: BaselinePart | None = "restart" if may_be_excused else None
            yield Breach(str(thing), message, observed=self._sizes(thing), thing=thing, needs=needs)

    def is_lost_in_a_clean_restart_too(self, thing: Thing) -> bool:
        loss = self.comparison.losses.get(thing)
        return bool(loss and self.clean_restart and self._may_be_the_restarts_doing(thing, loss, loss.lines))

    def _check_mode(self, thing: Thing) -> Iterator[Breach]:
        then = self.comparison.then
        old, new = then.facts[thing], self._where_it_is_now(thing)
        if new is None or old.mode is None or new.mode in (None, old.mode):
            return
        for each in self.with_no_fault:
            for other in excuses.counterparts(thing, then, each.then):
                if (each.then.facts[other].mode, each.now.facts.get(other, old).mode) == (old.mode, new.mode):
                    return
        modes = f"its mode was {old.mode:04o} and is {new.mode:04o}"
        if old.is_private and not new.is_private and not self.is_verb_unknown:
            yield Breach(str(thing), f"{thing} was private, and others can now read it: {modes}", thing=thing)
        else:
            fate = "has changed" if thing in self.comparison.now.facts else "is gone, and another file has its content"
            yield question_about(thing, f"{thing} {fate}: {modes}", "verb" if self.is_verb_unknown else None)

    def _where_it_is_now(self, thing: Thing) -> Fact | None:
        now, text = self.comparison.now, self.comparison.then.text(thing)
        if thing in now.facts or not text:
            return now.facts.get(thing)
        return next((now.facts[other] for other in self.comparison.arrivals if now.text(other) == text), None)

    def _is_wanted(self, line: LostLine) -> bool:
        named = words.instances_in(line.text)
        return self.instances is None or not named or not named.isdisjoint(self.instances)

    def _is_harmless(self, thing: Thing, loss: Loss, lines: list[LostLine]) -> bool:
        old, new = self.comparison.then.facts[thing], self.comparison.now.facts.get(thing)
        tokens = [word.token for line in lines for word in line.words]
        if loss.fate == "was replaced" and new and tokens:
            has_a_new_pid = self._is_about_a_process(old) and self.comparison.now.ids.intersection(
                words.tokens_in(new.text)
            )
            is_our_own_write = new.origin == "changed by a check" and (
                old.form == "bytes" or not any(map(words.is_made_up, tokens))
            )
            return is_our_own_write or bool(has_a_new_pid and all(map(words.is_a_number, tokens)))
        if tokens:
            return False
        fates = excuses.fates_in(self.with_no_fault, thing, self.comparison.then)
        if loss.fate in fates or (loss.fate == "was replaced" and loss.lines):
            return True
        if loss.lines and not any(map(self._is_wanted, loss.lines)):
            return True
        # The tool will read whatever is now under the old name, unless that is a log which has been begun anew.
        return loss.has_moved and (new is None or words.is_like_a_log(old.text))

    def _is_in_doubt(self, thing: Thing, loss: Loss, lines: list[LostLine]) -> bool:
        """Whether what is lost may be nothing that the user had, or may still be somewhere."""
        old = self.comparison.then.facts[thing]
        has_lost_a_key = old.form != "bytes" and any(
            words.is_made_up(word.token) for line in lines for word in line.words
        )
        if not lines or self.comparison.has_a_copy(thing, lines):
            return True
        if old.form == "text" and words.is_like_a_log(old.text):
            return True
        if self.has_upgraded and loss.fate != "was emptied":
            return True
        if self._has_only_lost_what_was_appended(thing):
            return not has_lost_a_key
        # A value that has given way to another is a change, unless the fault has harmed the file or undone the verb.
        is_a_change = not (has_lost_a_key or self._was_harmed(thing) or self._is_undone(thing))
        return loss.fate == "was replaced" and is_a_change and not self._is_usually_added_to(thing)

    def _is_usually_added_to(self, thing: Thing) -> bool:
        """Whether the same commands change the file with no fault, and then keep all that it had."""
        then = self.comparison.then
        pairs = [
            (each.then.facts[other], each.now.facts.get(other))
            for each in self.with_no_fault
            for other in excuses.counterparts(thing, then, each.then)
        ]
        has_grown = [new is not None and new.text != old.text and fate_of(old, new) is None for old, new in pairs]
        return bool(pairs) and all(has_grown) and then.facts[thing].form != "bytes" and not self.has_restarted

    def _has_only_lost_what_was_appended(self, thing: Thing) -> bool:
        """Nobody syncs a log, and one with no times in it looks like any other file that grows."""
        earlier = self.before_the_verb.facts.get(thing) if self.before_the_verb else None
        if earlier is None or not earlier.text or earlier.owner is not None:
            return False
        later = (self.comparison.then.facts[thing], self.comparison.now.facts.get(thing))
        return all(fate_of(earlier, fact) is None for fact in later)

    def _was_harmed(self, thing: Thing) -> bool:
        """Writing a file anew hides no loss."""
        return any(self._fate_in(look, thing) in (*DAMAGE, "is gone") for look in self.between)

    def _fate_in(self, look: Look, thing: Thing) -> Fate | None:
        old, new = self.comparison.then.facts[thing], look.facts.get(thing)
        is_garbled = new is not None and old.form != "bytes" and new.form == "bytes" and fate_of(old, new)
        return "was cut short" if is_garbled else fate_of(old, new)

    def _is_undone(self, thing: Thing) -> bool:
        """Whether the fault left it as it was before the verb."""
        earlier = self.before_the_verb.text(thing) if self.before_the_verb else None
        return earlier is not None and bool(self.between) and self.between[0].text(thing) == earlier

    def _may_be_the_restarts_doing(self, thing: Thing, loss: Loss, lines: list[LostLine]) -> bool:
        """A file that every clean restart writes anew may be a cache or a key. One that it just deletes is lost."""
        if not self.has_restarted:
            return False
        comparison = self.comparison
        if self.clean_restart and excuses.unexcused(lines, thing, comparison.then, [self.clean_restart]):
            return False
        if self._is_the_faults_doing(thing):
            return bool(self.clean_restart and lines) and self._was_written_anew_since_a_restart(thing, loss)
        old = comparison.then.facts[thing]
        went_with_its_service = self.is_anything_down and self._fate_in(self.between[0], thing) == "is gone"
        return (
            loss.fate == "was replaced"
            or old.form == "bytes"
            or self.before_the_verb is not None
            or went_with_its_service
            or self._is_about_a_process(old)
            or comparison.has_something_in_its_place(thing)
        )

    def _was_written_anew_since_a_restart(self, thing: Thing, loss: Loss) -> bool:
        """Then harm that the fault did to it meanwhile is no loss, if a clean restart replaces the same words."""
        return self.has_restarted and loss.fate == "was replaced" and not self._is_undone(thing)

    def _is_the_faults_doing(self, thing: Thing) -> bool:
        if self.is_clean or not self.between:
            return False
        at_first = self._fate_in(self.between[0], thing)
        return at_first in DAMAGE or self._is_undone(thing) or (at_first == "is gone" and not self.has_booted)

    def _is_about_a_process(self, old: Fact) -> bool:
        is_short = len(words.lines_of(old.text)) <= MOST_LINES_ABOUT_A_PROCESS
        return is_short and not self.comparison.passing_ids.isdisjoint(words.tokens_in(old.text))

    def _what_happened(self, thing: Thing, loss: Loss) -> str:
        is_as_before = self._is_undone(thing) and self.between[0].text(thing) == self.comparison.now.text(thing)
        return "is as it was before the verb" if is_as_before else loss.fate

    def _sizes(self, thing: Thing) -> str | None:
        old, new = self.comparison.then.facts[thing], self.comparison.now.facts.get(thing)
        if new is None or old.size is None or new.size is None or old.form == "rows":
            return None
        return f"it had {old.size:,} bytes, and has {new.size:,}{'' if new.text or not new.size else ' zeros'}"
