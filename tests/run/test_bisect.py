"""`bisect` on the kinds of repository that users have, and what it leaves behind."""

import os
import signal

import pytest
from support import git, story, until, write

from outlast.hosts import ledger
from outlast.run import checkouts
from outlast.run.checkouts import Repository

LOCAL_URLS = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "protocol.file.allow", "GIT_CONFIG_VALUE_0": "always"}


def commit(folder, name, text):
    write(folder / name, text).chmod(0o755)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", text)
    return git(folder, "rev-parse", "HEAD")


def every_file(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A project of four commits whose tool is in a submodule, and breaks in the third."""
    for name, value in LOCAL_URLS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    library, project = tmp_path / "library", tmp_path / "upstream"
    git(tmp_path, "init", "-b", "main", "library")
    git(tmp_path, "init", "-b", "main", "upstream")
    git(project, "config", "uploadpack.allowFilter", "true")
    commit(library, "tool", "#!/bin/sh\nexit 0")
    git(project, "submodule", "add", f"file://{library}", "lib")
    commit(project, "number", "1")
    git(project, "tag", "v1")
    commit(project, "number", "2")
    commit(library, "tool", "#!/bin/sh\nexit 1")
    git(project, "submodule", "update", "--remote")
    commit(project, "number", "3")
    commit(project, "number", "4")
    return project


@pytest.mark.parametrize(
    "how", ["--recurse-submodules", "--filter=blob:none", "--filter=tree:0", "--depth=3", "--no-checkout"]
)
def test_a_checkout_is_whole_and_the_users_repository_is_only_read(upstream, tmp_path, monkeypatch, how):
    git(tmp_path, "clone", how, f"file://{upstream}", "mine")
    mine, wanted = tmp_path / "mine", git(upstream, "rev-parse", "HEAD~2")
    if how == "--recurse-submodules":
        (tmp_path / "library").rename(tmp_path / "out of reach")
    before = every_file(mine)
    monkeypatch.setenv("GIT_DIR", str(mine / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(mine))
    monkeypatch.setenv("GIT_INDEX_FILE", str(mine / ".git/index"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(mine / ".git/objects"))

    checkouts.check_out(Repository.of_the_user(mine), wanted, tmp_path / "checkout", checkouts.environment())
    assert (tmp_path / "checkout/number").read_text() == "2"
    assert (tmp_path / "checkout/lib/tool").read_text().endswith("exit 0")
    assert every_file(mine) == before


def bisecting(cli, tmp_path, *more):
    profile = write(tmp_path / "t.yaml", "version: 1\ncommand: 'true'\nverbs: {create: up}\nregistry: none")
    manifest = story(tmp_path / "s.yaml", [{"tool": "create"}])
    return ("bisect", manifest, "--tool", profile, "--exe", "lib/tool", "--reports", cli.reports, *more)


def test_it_goes_past_the_branch_of_a_shallow_clone_from_inside_a_hook(cli, upstream, tmp_path):
    git(tmp_path, "clone", "--depth=3", "--filter=blob:none", f"file://{upstream}", "mine")
    mine = tmp_path / "mine"
    git(mine, "reset", "--hard", "HEAD~2")
    before = every_file(mine)
    env = {"GIT_DIR": str(mine / ".git"), "GIT_INDEX_FILE": str(mine / ".git/index"), **LOCAL_URLS}
    words = bisecting(cli, tmp_path, "--good", "HEAD", "--bad", "origin/main", "--build-command", "git tag built")
    cli.env.pop("GIT_NO_LAZY_FETCH", None)
    assert f"first bad commit is {git(upstream, 'rev-parse', 'HEAD~')} 3" in cli(*words, cwd=mine, env=env)
    assert every_file(mine) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_neither_the_build_nor_the_checkout_outlives_it(cli, upstream, tmp_path, number):
    (tmp_path / "tmp").mkdir()
    pid = tmp_path / "pid"
    build = f"env -i sleep 300 & echo $! > {pid}.new; mv {pid}.new {pid}; wait"
    words = bisecting(cli, tmp_path, "--good", "v1", "--bad", "HEAD", "--build-command", build)
    running = cli.start(*words, cwd=upstream, env={"TMPDIR": str(tmp_path / "tmp")})
    until(pid.exists)
    os.kill(running.pid, number)
    running.communicate(timeout=60)
    if number == signal.SIGKILL:
        cli("clean")
    else:
        assert running.returncode == 130
    until(lambda: ledger.identity_of(int(pid.read_text())) is None)
    assert list((tmp_path / "tmp").iterdir()) == []
    assert cli.tokens() == set()
