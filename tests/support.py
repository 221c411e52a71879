"""What the tests share: the command line, a private engine, and a look at what a run has left on the machine."""

import contextlib
import dataclasses
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

from outlast.agent import processes
from outlast.agent.machine import cgroups
from outlast.files import reader
from outlast.hosts import choice
from outlast.hosts.disposable import host_limits
from outlast.model.commands import Done, Invocation, Printed
from outlast.model.results import Result, Results, Tested
from outlast.player.job import Job
from outlast.player.player import Player
from outlast.player.scenario import Scenario
from outlast.reports import reading

ROOT = Path(__file__).resolve().parents[1]
TOY = ROOT / "tests/toy/tool.yaml"
BOXCTL = ROOT / "fixtures/boxctl/tool.yaml"
STORY = ROOT / "manifests/post-reboot-recovery.yaml"
ISOLATED, CONTAINER = choice.choose("isolated"), choice.choose("container")
OUTLAST = [sys.executable, "-m", "outlast"]


def build(name):
    return ROOT / "fixtures/boxctl/builds" / f"{name}.py"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def story(path, do, expect=("cli-installed",), given=()):
    """Write a manifest of one phase, after a set-up phase if there is anything `given`."""
    phases = [{"name": "given", "do": list(given)}] if given else []
    phases.append({"name": "main", "do": list(do), "expect": list(expect)})
    return write(path, json.dumps({"version": 1, "phases": phases}, indent=1))


def toy_with(folder, **keys):
    """Write the toy's profile with other values for some keys. None removes a key."""
    profile = {**reader.read(TOY), "command": str(TOY.with_name("toy")), "helpers": [], "builds": {}, **keys}
    return write(folder / "toy.yaml", json.dumps({key: value for key, value in profile.items() if value is not None}))


def run_of(*verdicts, start=0, name="t/a", seconds=1, **more):
    scenarios = [
        Result(
            id=name,
            verdict=verdict,
            host="h",
            attempt=number,
            duration_s=seconds,
            tool=Tested(name="t", path="/t"),
        )
        for number, verdict in enumerate(verdicts, 1)
    ]
    return Results(verdict="passed", run=f"run{start}", start=start, scenarios=scenarios, **more)


def copy_suite(target):
    for name in ("fixtures", "manifests", "scenarios", "probes"):
        shutil.copytree(ROOT / name, target / name, symlinks=True)
    shutil.copy(ROOT / "conftest.py", target)
    return target


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", *identity, *words], cwd=folder, capture_output=True, text=True, check=True
    ).stdout.strip()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def sh(host, script, limit=30, until_closed=False):
    """Run a script through the agent alone. Returns its `done` event, with its output."""
    done, seen = threading.Event(), {"output": ""}

    def hear(notice):
        if isinstance(notice, Printed):
            seen["output"] += notice.data.decode()
        elif isinstance(notice, Done):
            seen.update(dataclasses.asdict(notice))
            done.set()

    env = {"PATH": host.path, "HOME": host.home, **host.engine_env}
    invocation = Invocation(["sh", "-ec", script], env, host.home, limit=limit, until_closed=until_closed)
    host.agent.spawn(host.agent.subscribe(hear), invocation, {})
    assert done.wait(limit + 30)
    return seen


def play(manifest, folder, profile=TOY, backend=ISOLATED, cause_search_s=0):
    """Run one manifest as the plugin does, without the cost of starting pytest."""
    job = Job(Scenario.unlisted(manifest, profile), cause_search_s=cause_search_s)
    job.scenario.check()
    player, error = Player(job, folder / job.folder), None
    try:
        player.start(backend)
        player.play()
    except Exception as raised:
        error = raised
    try:
        player.conclude(error)
    finally:
        player.close()
        player.end()
    return reading.result_of(job, folder, backend.name)


class Cli:
    """Runs `outlast` with reports and a ledger of its own."""

    def __init__(self, folder, state):
        self.folder, self.state, self.reports = folder, state, folder / "reports"
        # With no bytecode kept, each command would compile pytest's plugins again, or a whole new installation.
        unwanted = ("PYTEST_", "DOCKER_", "GITHUB_", "OUTLAST_CONTROLLER", "PYTHONDONTWRITEBYTECODE")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(unwanted) and key != "CI"}
        self.env["OUTLAST_STATE_DIR"] = str(state)

    def argv(self, *words):
        reporting = words[0] in ("run", "prove", "sweep", "logs") and "--reports" not in words
        return [*OUTLAST, *map(str, words), *["--reports", str(self.reports)] * reporting]

    def __call__(self, *words, code=0, cwd=ROOT, env=None, prefix=()):
        return self.execute([*prefix, *self.argv(*words)], code, cwd, env)

    def pytest(self, *words, code=0, cwd=ROOT, env=None):
        argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *map(str, words), f"--reports={self.reports}"]
        return self.execute(argv, code, cwd, env)

    def execute(self, argv, code=0, cwd=ROOT, env=None):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(argv, cwd=cwd, env={**self.env, **(env or {})}, timeout=3000, **options)
        assert "Traceback" not in done.stdout, done.stdout
        assert "internal error" not in done.stdout, done.stdout
        assert done.returncode == code, done.stdout
        return done.stdout

    def start(self, *words, cwd=ROOT, env=None):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        return subprocess.Popen(self.argv(*words), cwd=cwd, env={**self.env, **(env or {})}, **options)

    @property
    def latest(self):
        return (self.reports / "latest").resolve()

    @property
    def results(self):
        return json.loads((self.latest / "results.json").read_text())

    @property
    def only(self):
        (result,) = self.results["scenarios"]
        return result

    def logged(self, text):
        """How many event logs of the latest run hold this text."""
        return sum(text in path.read_text() for path in self.latest.glob("scenarios/*/events.jsonl"))

    def tokens(self):
        return {path.name.removeprefix("claim-") for path in self.state.glob("claim-*")}

    def left_behind(self, tokens):
        """The processes, mounts, loop devices, cgroups and files of these claims."""
        left = [f"process {pid}" for token in tokens for pid in processes.marked(f"OUTLAST_OWNER={token}")]
        # A cgroup can vanish during the walk. os.walk passes over it, where Path.rglob raises.
        folders = [Path(folder) for folder, _, _ in os.walk(cgroups.TOP)]
        left += [path for token in tokens for path in folders if path.name == f"outlast-{token}"]
        for backing in Path("/sys/block").glob("loop*/loop/backing_file"):
            with contextlib.suppress(OSError):
                left += [backing] * (str(self.state) in backing.read_text())
        left += [line for line in Path("/proc/self/mountinfo").read_text().splitlines() if str(self.state) in line]
        return left + list(self.state.glob("claim-*"))


ENGINE = """
mount -t tmpfs none /etc/docker; ip link set lo up
printf 'version = 2\\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]' > /run/c.toml
containerd --config /run/c.toml --root "$1/containerd" &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.02; done
exec dockerd --containerd /run/containerd/containerd.sock --data-root "$1/data" --cgroup-parent containers \\
    --exec-opt native.cgroupdriver=cgroupfs -G 4242 -H "unix://$1/sock"
"""
DOCKER_GROUP = 4242
# Docker's own packages keep it off PATH.
INIT = shutil.which("docker-init") or "/usr/libexec/docker/docker-init"


@contextlib.contextmanager
def private_engine():
    """A confined dockerd that sees the machine's files, as a user's engine does. Yields its URL."""
    folder = Path(tempfile.mkdtemp(prefix="outlast-engine-", dir="/var/tmp"))
    folder.chmod(0o755)
    unshare = ["setpriv", "--pdeathsig", "KILL", "unshare", "--pid", "--fork", "--kill-child", "--mount", "--net"]
    limited = cgroups.folders(folder.name, "engine")
    cgroup = cgroups.HostCgroup(limited, host_limits.processes(), host_limits.memory())
    confined = [sys.executable, ROOT / "tests/confined.py", *limited, "--"]
    with (folder / "log").open("w") as log:
        argv = [*unshare, *confined, INIT, "--", "sh", "-ec", ENGINE, "sh", str(folder)]
        process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        url = f"unix://{folder}/sock"
        until(lambda: process.poll() is not None or docker(url, "version", check=False) is not None)
        assert process.poll() is None, (folder / "log").read_text()
        yield url
    finally:
        first = [one.pid for one in processes.table().values() if one.parent == process.pid]
        processes.send(first, 9)
        process.wait()
        cgroup.remove()
        shutil.rmtree(folder)


def docker(url, *words, check=True):
    done = subprocess.run(["docker", "-H", url, *words], capture_output=True, text=True, timeout=120)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.strip() if done.returncode == 0 else None


def assert_reports_agree(cli):
    """JUnit, Allure, the summary and the page give each scenario the verdict that results.json gives it."""
    counted = [one for one in cli.results["scenarios"] if not one["retried"]]
    verdicts = {Result(**one).name: one["verdict"] for one in counted}
    cases = ElementTree.parse(cli.latest / "junit.xml").findall(".//testcase[@classname!='outlast']")
    assert {case.get("name"): case[0].get("type") if len(case) else "passed" for case in cases} == verdicts
    entries = [json.loads(path.read_text()) for path in (cli.latest / "allure-results").glob("*-result.json")]
    statuses = {"inconclusive": "broken", "cancelled": "broken", "known-failure": "skipped"}
    assert sorted((one["name"], one["status"]) for one in entries) == sorted(
        (name, statuses.get(verdict, verdict)) for name, verdict in verdicts.items()
    )
    assert len({one["historyId"] for one in entries}) == len(entries)
    summary, page = ((cli.latest / name).read_text() for name in ("summary.md", "report.html"))
    for name, verdict in verdicts.items():
        assert f" {verdict} | `{name}` |" in summary
        assert f">{verdict}</span> <b>{name}</b>" in page
