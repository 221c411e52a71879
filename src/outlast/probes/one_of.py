"""The `one-of` probe."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary import probing
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable


class OneOfOptions(ProbeOptions):
    main = "lists"
    lists: list[Annotated[list[Any], Field(min_length=1)]] = Field(min_length=2, description="Lists of probes.")

    def nested(self) -> list[list[Any]]:
        return self.lists


@probe("one-of")
def one_of(context: Context, options: OneOfOptions) -> str:
    """All the probes of at least one list hold: all old or all new, say."""
    assert context.call
    outcomes: list[Exception] = []
    for number, calls in enumerate(context.vocabulary.nested_calls(context.call, options), 1):
        try:
            probing.run_probes(context, calls)
        except (AssertionError, Inconclusive, NotApplicable) as error:
            outcomes.append(error)
        else:
            return f"list {number} holds"
    reasons = "\n".join(f"list {number}: {outcome}" for number, outcome in enumerate(outcomes, 1))
    if any(isinstance(outcome, Inconclusive) for outcome in outcomes):
        raise Inconclusive(f"no list holds, and not all could be checked:\n{reasons}")
    if all(isinstance(outcome, NotApplicable) for outcome in outcomes):
        raise outcomes[0]
    failures = [outcome for outcome in outcomes if not isinstance(outcome, NotApplicable)]
    raise Failed(
        f"none of the lists holds: {'; '.join(dict.fromkeys(map(str, failures)))}",
        expected="\nor else: ".join(
            dict.fromkeys(filter(None, (getattr(each, "expected", None) for each in failures)))
        ),
        observed=reasons,
        subject=next(filter(None, (getattr(each, "subject", None) for each in failures)), None),
        is_plain_harm=all(isinstance(failure, Failed) and failure.is_plain_harm for failure in failures),
    )
