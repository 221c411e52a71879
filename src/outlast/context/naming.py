"""Names and paths as a look has them, which is the same on every host, and whose they are."""

from __future__ import annotations

from outlast.context.context import Context
from outlast.judge import noise
from outlast.model.facts import NAME


def shown(context: Context, text: str) -> str:
    """A general name that may be written down."""
    return context.redactor.name(context.general(text))


def real(context: Context, text: str) -> str:
    """The other way round, for a message of a probe."""
    return text.replace(NAME, context.names[0])


def identity(context: Context, text: str) -> str:
    return noise.identity(context.general(text))


def owner_of(context: Context, text: str) -> str | None:
    """The one instance whose name, or else whose id, is in a path or a command line."""
    owners = [name for name in context.names if context.instances.is_named_in(name, text)]
    owners = owners or [name for name, ids in context.history.ids.items() if any(each in text for each in ids)]
    return only(context, owners)


def only(context: Context, owners: list[str]) -> str | None:
    return shown(context, owners[0]) if len(owners) == 1 else None
