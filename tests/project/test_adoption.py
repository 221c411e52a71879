"""Outlast as a new user meets it: installed outside the checkout, with `init`, `doctor` and `schema`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from support import ROOT, TOY, story, toy_with, write

from outlast.files import schema, suite
from outlast.hosts import choice
from outlast.hosts.vm import qemu
from outlast.player import selection

UV = [sys.executable, "-m", "uv", "--quiet"]
# This tool runs each instance as a user service. It never syncs what it writes.
KEEPER = """
#!/bin/sh
set -e
unit=~/.config/systemd/user/$2.service
case $1 in
    create)
        mkdir -p ~/.keeper ~/.config/systemd/user
        printf '[Service]\\nExecStart=sleep 4242\\n[Install]\\nWantedBy=default.target\\n' > "$unit"
        loginctl enable-linger
        systemctl --user enable --now "$2"
        echo "{\\"name\\": \\"$2\\"}" > ~/.keeper/"$2".json ;;
    status) test -s ~/.keeper/"$2".json; systemctl --user is-active "$2" ;;
    destroy) systemctl --user disable --now "$2" || true; rm -f "$unit" ~/.keeper/"$2".json ;;
esac
"""


@pytest.fixture(scope="module", params=["wheel", "git"])
def outlast(request, tmp_path_factory):
    """The command, installed outside the checkout."""
    folder = tmp_path_factory.mktemp(request.param)
    target = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
        target = next(folder.glob("*.whl"))
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    install = [*UV, "pip", "install", "--compile-bytecode", "--python", folder / "venv/bin/python", target]
    subprocess.run(install, check=True)
    return folder / "venv/bin/outlast"


@pytest.mark.full
def test_an_installed_outlast_writes_a_suite_that_passes(cli, tmp_path, outlast):
    home = tmp_path / "my suite"
    cli.execute([outlast, "init", home], cwd=tmp_path)
    cli.execute([outlast, "run", "-n", "2", "--suite", "pr"], cwd=home)
    results = json.loads((home / "reports/latest/results.json").read_text())
    assert "boxctl/survives-power-cut" in [one["id"] for one in results["scenarios"]]
    assert "1 of 1 proved" in cli.execute([outlast, "prove", "boxctl/real-reboot-recovery"], cwd=home)

    write(
        tmp_path / "other/test_other.py",
        "def test_it(request):\n    assert not request.config.pluginmanager.has_plugin('outlast.plugin')",
    )
    cli.execute([outlast.with_name("pytest")], cwd=tmp_path / "other")
    assert not (tmp_path / "other/reports").exists()


@pytest.mark.full
def test_an_installed_outlast_drafts_a_profile_passes_a_systemd_story_and_finds_a_bug(cli, tmp_path, outlast):
    write(tmp_path / "keeper", KEEPER).chmod(0o755)
    verbs = [f"--{verb}=./keeper {verb} ${{{{ name }}}}" for verb in ("create", "status", "destroy")]
    said = cli.execute([outlast, "init", "e2e", "--tool", "keeper", "--user", "dev", *verbs], cwd=tmp_path)
    assert "autostart: true" in said
    cli.execute([outlast, "run", "keeper/survives-logout"], cwd=tmp_path / "e2e")
    said = cli.execute([outlast, "sweep", "create", "--tool", "keeper"], 1, tmp_path / "e2e")
    assert re.search(r"new: unsynced-\w+: .* loses .*\n.*\n.*never synced it", said), said


@pytest.mark.full
@pytest.mark.parametrize("tool", [*suite.Suite(ROOT).profiles(), "my-tool"])
def test_init_for_each_tool_is_valid_and_has_the_contracts(cli, tmp_path, tool):
    cli("init", tmp_path / "new", "--tool", tool)
    cli("validate", cwd=tmp_path / "new")
    listed = cli("list", "--suite", "contracts", cwd=tmp_path / "new")
    assert (f"{tool}/survives-reboot" in listed) == (tool != "nemoclaw-service")  # That has only one story's verbs.
    # NemoClaw's `create` is a stand-in, so no power cut is aimed at it.
    assert (f"{tool}/survives-power-cut" in listed) == (tool not in ("nemoclaw", "nemoclaw-service"))


def test_a_plugin_of_dockers_client_is_found_with_no_link_on_path(cli, tmp_path):
    plugin = write(tmp_path / "home/.docker/cli-plugins/docker-toy", TOY.with_name("toy").read_text())
    plugin.chmod(0o755)
    words = (story(tmp_path / "s.yaml", [{"tool": "register"}]), "--tool", toy_with(tmp_path, command="docker-toy"))
    cli("run", *words, env={"HOME": f"{tmp_path}/home"})
    assert cli.only["tool"]["path"] == str(plugin)


def test_init_overwrites_nothing(cli, tmp_path):
    mine = write(tmp_path / "new/conftest.py", "# mine")
    assert "nothing was written" in cli("init", tmp_path / "new", code=2)
    assert list((tmp_path / "new").iterdir()) == [mine]
    assert mine.read_text() == "# mine"


def test_doctor(cli, engine, tmp_path):
    said = cli("doctor", env={"DOCKER_HOST": engine})
    assert [line for line in said.splitlines() if line[0] != " "] == [
        "isolated: works",
        "container: works",
        f"vm: has {choice.choose('vm').kernel}; `outlast doctor --host vm` starts it",
        "local: works",
        "auto takes: isolated",
    ]
    assert "boxctl/real-reboot-recovery, boxctl/survives-reboot" in said.partition("local: works")[2]
    hide_qemu = f'mount --bind /dev/null {shutil.which(qemu.PROGRAM)}; exec "$@"'
    powerless = ["unshare", "--mount", "sh", "-ec", hide_qemu, "sh", "setpriv", "--bounding-set=-sys_admin"]
    said = cli("doctor", code=3, env={"DOCKER_HOST": f"unix://{tmp_path}/none"}, prefix=powerless)
    for fix in (
        "run it with sudo",
        "sudo usermod -aG docker",
        "sudo systemctl start docker",
        "--no-remove qemu-system",
    ):
        assert fix in said


def test_the_schemas_accept_every_bundled_file_and_refuse_a_misspelling(cli, tmp_path):
    assert "manifests/**/*.y*ml" in cli("schema", "--out", tmp_path)
    validators = {}
    for kind in schema.MODELS:
        loaded = json.loads((tmp_path / f"{kind}.json").read_text())
        jsonschema.Draft202012Validator.check_schema(loaded)
        validators[kind] = jsonschema.Draft202012Validator(loaded)
    home = suite.Suite(ROOT)
    for path in [*home.catalogues(), *home.profiles().values(), *suite.yaml_files(ROOT / "manifests")]:
        validators[selection.kind_of(path)].validate(yaml.safe_load(path.read_text()))
    validators["inventory"].validate(
        {"version": 1, "runners": {"a": "me@a", "b": {"ssh": "b", "power-cut": "pdu off"}}}
    )
    good = (ROOT / "manifests/post-reboot-recovery.yaml").read_text()
    validators["manifest"].validate(yaml.safe_load(good.replace("cli-installed", "private: a")))
    for right, wrong in [("within", "withn"), ("stop-container", "stop"), ("running", "runing"), ("expect", "expects")]:
        assert not validators["manifest"].is_valid(yaml.safe_load(good.replace(right, wrong)))


def test_make_without_the_right_to_install_names_the_missing_package(cli):
    folder = cli.state / "checkout"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    shutil.copy(ROOT / "Makefile", folder)
    cli.state.chmod(0o755)
    hide = 'for name in tmux chromium sshd; do mount --bind /dev/null "$(command -v $name)"; done; exec "$@"'
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    argv = ["unshare", "--mount", "sh", "-ec", hide, "sh", *nobody, "make", "run"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
    said = cli.execute(argv, code=2, cwd=folder, env={"PATH": path})
    (command,) = [line for line in said.splitlines() if "sudo apt-get install --no-install-recommends" in line]
    assert [word for word in command.split() if word in ("chromium", "openssh-server", "tmux")] == ["tmux"]
