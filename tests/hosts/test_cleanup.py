"""Nothing is left and nothing else is touched, however a run ends."""

import os
import signal
import subprocess

import pytest
from support import TOY, assert_reports_agree, docker, story, until

from outlast.agent import processes

STEPS = [{"tool": "create"}, {"shell": "setsid sleep 4242 >/dev/null 2>&1 &"}, {"shell": "echo resting; sleep 4343"}]
MOMENTS = {"starting": None, "creating": "tool: create", "resting": "echo resting"}
quick = {("isolated", "resting"), ("isolated", "starting"), ("local", "resting"), ("container", "resting")}
POINTS = [
    pytest.param(host, moment, marks=[] if (host, moment) in quick else [pytest.mark.full])
    for host in ("isolated", "local", "container")
    for moment in MOMENTS
]


@pytest.fixture
def bystander(engine):
    identity = docker(
        engine, "run", "-d", "--init", "--network", "none", "--label", "toy=mine", "outlast/busybox", "sleep", "9999"
    )
    yield identity
    docker(engine, "rm", "-f", identity)


def begin(cli, engine, host, moment, *more, count=1):
    manifest = story(cli.folder / "s.yaml", STEPS)
    run = cli.start("run", manifest, "--tool", TOY, "--host", host, *more, env={"DOCKER_HOST": engine})
    until(lambda: len(cli.tokens()) == count and (not MOMENTS[moment] or cli.logged(MOMENTS[moment]) == count))
    return run, cli.tokens()


def kill_tree(pid):
    """Frozen first, so that none of them gets to clean up after another."""
    tree = [pid, *(process.pid for process in processes.descendants([pid]))]
    processes.send(tree, signal.SIGSTOP)
    processes.send(tree, signal.SIGKILL)


def assert_clean(cli, engine, tokens, bystander):
    until(lambda: not cli.left_behind(tokens), 10)
    assert docker(engine, "ps", "-aq", "--no-trunc") == bystander
    assert docker(engine, "inspect", "-f", "{{.State.Status}}", bystander) == "running"
    assert docker(engine, "volume", "ls", "-q") == ""


@pytest.mark.parametrize(("host", "moment"), POINTS)
def test_clean_after_sigkill(cli, engine, bystander, host, moment):
    run, tokens = begin(cli, engine, host, moment)
    kill_tree(run.pid)
    run.communicate()
    assert cli.left_behind(tokens)
    assert cli.results["verdict"] == "cancelled"
    assert "removed 1 host" in cli("clean")
    assert_clean(cli, engine, tokens, bystander)


@pytest.mark.parametrize("host", ["isolated", pytest.param("container", marks=pytest.mark.full)])
def test_clean_after_sigkill_of_a_systemd_host_with_a_paused_container(cli, engine, bystander, host):
    steps = [STEPS[0], "pause-container", {"shell": {"script": STEPS[-1]["shell"], "sudo": True}}]
    run = cli.start(
        "run", story(cli.folder / "s.yaml", steps), "--tool", TOY, "--host", host, env={"DOCKER_HOST": engine}
    )
    until(lambda: cli.logged("echo resting"))
    tokens = cli.tokens()
    kill_tree(run.pid)
    run.communicate()
    assert "removed 1 host" in cli("clean")
    assert_clean(cli, engine, tokens, bystander)


@pytest.mark.full
def test_clean_waits_for_the_workers_of_a_killed_run(cli, engine):
    run, tokens = begin(cli, engine, "isolated", "resting", "--repeat", "2", "-n", "2", count=2)
    workers = [process.pid for process in processes.descendants([run.pid])]
    processes.send(workers, signal.SIGSTOP)
    run.kill()
    run.wait()
    cleaning = cli.start("clean")
    with pytest.raises(subprocess.TimeoutExpired):
        cleaning.wait(4)
    assert cli.left_behind(tokens)
    processes.send(workers, signal.SIGCONT)
    assert "removed 2 hosts" in cleaning.communicate(timeout=60)[0]
    assert cli.left_behind(tokens) == []
    run.stdout.close()


@pytest.mark.parametrize(
    ("host", "number", "workers", "group"),
    [
        ("isolated", signal.SIGINT, 1, True),
        pytest.param("local", signal.SIGINT, 2, True, marks=pytest.mark.full),
        pytest.param("isolated", signal.SIGTERM, 2, False, marks=pytest.mark.full),
    ],
)
def test_clean_after_an_interrupt(cli, engine, bystander, host, number, workers, group):
    run, tokens = begin(cli, engine, host, "resting", "--repeat", "3", "-n", str(workers), count=workers)
    (os.killpg if group else os.kill)(run.pid, number)
    said = run.communicate(timeout=60)[0]
    assert (run.returncode, "Traceback" in said) == (130, False), said
    assert cli.left_behind(tokens) == []
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["cancelled"] * 3
    assert_clean(cli, engine, tokens, bystander)


def test_clean_spares_a_live_run_and_the_next_run_clears_a_dead_one(cli, engine, bystander):
    run, tokens = begin(cli, engine, "local", "resting")
    assert "nothing to remove" in cli("clean")
    assert len(docker(engine, "ps", "-q").split()) == 2
    assert run.poll() is None
    run.kill()
    run.communicate()
    cli("run", story(cli.folder / "next.yaml", []), "--tool", TOY)
    assert_clean(cli, engine, tokens, bystander)


def test_a_killed_worker_is_inconclusive_in_every_report_and_leaves_nothing(cli, engine, bystander):
    others = [story(cli.folder / f"{name}.yaml", []) for name in "abc"]
    manifest = story(cli.folder / "s.yaml", STEPS)
    run = cli.start("run", manifest, *others, "--tool", TOY, "--host", "local", "-n", "2", env={"DOCKER_HOST": engine})
    until(lambda: cli.tokens() and cli.logged("echo resting"))
    tokens = cli.tokens()
    resting = until(
        lambda: [p for p in processes.descendants([run.pid]) if processes.describe(p)["command"] == "sleep 4343"]
    )[0]
    table = processes.table()
    worker = resting
    while worker.parent != run.pid:
        worker = table[worker.parent]
    os.kill(worker.pid, signal.SIGKILL)
    said = run.communicate(timeout=120)[0]
    assert run.returncode == 3, said
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["inconclusive", "passed", "passed", "passed"]
    assert "its worker died" in said
    assert_reports_agree(cli)
    assert_clean(cli, engine, tokens, bystander)
