"""The `put-data` step."""

from __future__ import annotations

from outlast.context import data
from outlast.context.context import Context
from outlast.context.vocabulary import health
from outlast.context.vocabulary.options import InstanceOptions
from outlast.context.vocabulary.registration import step
from outlast.files.scope import Scope


class PutDataOptions(InstanceOptions):
    def check(self, scope: Scope) -> None:
        scope.data()
        scope.uses_works = True


@step("put-data")
def put_data(context: Context, options: PutDataOptions) -> str:
    """Put a new value into the instance by the profile's `data.put`, or else a synced marker into each of its volumes.

    The promise `data` reads it back. An instance that has just been created first gets time to come to work.
    """
    name = context.instance(options.name)
    if name in context.instances.starting:
        context.instances.were_slow |= health.wait_until_working(context, name) > 1
    return data.put(context, name)
