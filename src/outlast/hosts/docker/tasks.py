"""The containers of a swarm's services. The engine makes a new one for each start, and keeps the old as a history."""

from __future__ import annotations

from outlast.model.containers import AT_REST, Container

TASK_LABELS = "com.docker.swarm.task"  # The labels that start so differ from one start to the next.


def without_the_replaced(containers: list[Container]) -> list[Container]:
    newest = {
        _slot_of(each): each for each in sorted(containers, key=lambda each: (each.state not in AT_REST, each.started))
    }
    return [each for each in containers if each.state not in AT_REST or newest[_slot_of(each)] is each]


def _slot_of(container: Container) -> str:
    """A task's name is its service's, its slot and its own id."""
    return container.labels.get(f"{TASK_LABELS}.name", "").rpartition(".")[0] or container.id
