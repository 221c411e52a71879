from types import SimpleNamespace

from outlast.hosts.docker.tasks import without_the_replaced


def container(name, state, started, task=None):
    labels = {"com.docker.swarm.task.name": task} if task else {}
    return SimpleNamespace(id=name, state=state, started=started, labels=labels)


def test_only_a_task_that_another_has_replaced_is_left_out():
    containers = [
        container("old", "exited", "1", "web.1.aaa"),
        container("new", "running", "2", "web.1.bbb"),
        container("older of a dead slot", "exited", "1", "web.2.ccc"),
        container("last of a dead slot", "exited", "3", "web.2.ddd"),
        container("no task", "exited", "1"),
    ]
    assert [each.id for each in without_the_replaced(containers)] == ["new", "last of a dead slot", "no task"]
