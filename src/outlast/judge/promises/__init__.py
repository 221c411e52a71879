"""The promises, with a module for each."""

from __future__ import annotations

from outlast.judge.promise import Promise
from outlast.judge.promises import (
    census,
    data,
    destroy,
    entry,
    finished,
    limits,
    neighbour,
    order,
    recovers,
    rerun,
    result,
    settings,
    status,
    works,
)

# Where several find fault with one subject, it is reported under the one that comes first here.
ALL: list[Promise] = [
    module.PROMISE
    for module in (
        result,
        status,
        order,
        entry,
        limits,
        settings,
        neighbour,
        finished,
        census,
        data,
        rerun,
        recovers,
        works,
        destroy,
    )
]
BY_ID = {promise.id: promise for promise in ALL}
