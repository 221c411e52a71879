"""A runner with real systemd, sshd and PAM: the login's environment, and what only our own login has started."""

import io
import json
import socket
import tarfile

import pytest
from support import ROOT, TOY, story, toy_with, write

from outlast.hosts.disposable import packages
from outlast.inspect import runner_checks

SERVICE = ROOT / "fixtures/boxctl-service/tool.yaml"
RETURNS = {"do": ["reboot"], "expect": [{"recovers": "10s"}], "given": [{"tool": "create"}]}


def on(lab, **more):
    return ("--host", "one", "--inventory", lab.inventory({"one": lab.runners[0].entry(**more)}))


@pytest.mark.full
def test_a_user_service_returns_only_if_the_tool_makes_the_account_linger(cli, lab, tmp_path):
    runner = lab.add("one", systemd=True)
    cli("run", story(tmp_path / "s.yaml", **RETURNS), "--tool", SERVICE, *on(lab))
    assert runner.sh("find /var/lib/systemd/linger /var/lib/ci/.config/systemd/user ! -type d") == ""
    at_once = story(tmp_path / "s.yaml", **RETURNS | {"expect": [{"recovers": "1s"}]})
    said = cli("run", at_once, "--tool", SERVICE, "--build", "no-lingering", *on(lab), code=1)
    assert "only Outlast's own login has started it" in said


@pytest.mark.full
def test_a_service_that_works_does_not_name_is_told_from_one_that_was_there_before(cli, lab, tmp_path):
    runner = lab.add("one", systemd=True)
    unit = "[Service]\\nExecStart=sleep 4242\\n[Install]\\nWantedBy=default.target\\n"
    install = f"mkdir -p .config/systemd/user; printf '{unit}' > .config/systemd/user/nap.service"
    verbs = {"create": {"run": ["sh", "-ec", f"{install}; systemctl --user enable --now nap"]}}
    keys = {"verbs": verbs, "works": [{"command": {"run": "pgrep -xf 'sleep 4242'"}}], "autostart": True, "user": "dev"}
    words = ("run", story(tmp_path / "s.yaml", **RETURNS), "--tool", tmp_path / "toy.yaml", *on(lab))
    toy_with(tmp_path, **keys)
    assert "needs `home: account`" in cli(*words, code=3)
    toy_with(tmp_path, **keys, home="account")
    assert "did not come back by itself: the account does not linger" in cli(*words, code=1)
    assert "may not have come back by itself" in cli(*words, code=3)
    assert "systemctl --user mask --now nap.service" in cli("doctor", *on(lab))
    runner.sh("loginctl enable-linger ci")
    assert "the account lingered before the tool ran" in cli(*words)


def test_the_real_socket_the_users_own_forward_and_a_runner_with_no_systemd(cli, lab, tmp_path):
    lab.add("one")
    profile = toy_with(tmp_path, home="account")
    real = story(tmp_path / "real.yaml", [{"shell": 'test "$DOCKER_HOST" = unix:///var/run/docker.sock'}])
    broken_call = [{"break-api": "GET /containers/json"}, {"shell": "! docker ps"}]
    manifests = [real, story(tmp_path / "proxy.yaml", broken_call), story(tmp_path / "unit.yaml", [], [{"unit": "a"}])]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        forward = f"LocalForward 127.0.0.1:{port} 127.0.0.1:1\nExitOnForwardFailure yes\n"
        lab.config.write_text(lab.config.read_text() + forward)
        said = cli("run", *manifests, "--tool", profile, *on(lab, labels=["systemd"]), code=3)
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["passed", "passed", "skipped"], said


@pytest.mark.parametrize("kind", ["archive", pytest.param("root", marks=pytest.mark.full)])
def test_an_image_for_another_processor_is_refused(cli, lab, tmp_path, kind):
    runner = lab.add("one")
    is_arm = runner.sh("uname -m") == "aarch64"
    contents = {
        "manifest.json": b'[{"Config": "c.json"}]',
        "c.json": json.dumps({"architecture": "amd64" if is_arm else "arm64"}).encode(),
        "bin/sh": b"\x7fELF".ljust(18, b"\0") + bytes([62 if is_arm else 183, 0]),
    }
    with tarfile.open(tmp_path / "image.tar", "w") as archive:
        for name, content in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    image = "image.tar" if kind == "archive" else {"name": "other", "rootfs": "image.tar"}
    said = cli("run", story(tmp_path / "s.yaml", []), "--tool", toy_with(tmp_path, images=[image]), *on(lab), code=3)
    assert f"is for {'x86_64' if is_arm else 'aarch64'}, and the runner is" in said


def test_doctor_checks_the_right_to_reboot_without_using_it(cli, lab):
    runner = lab.add("one")
    boot_id = runner.host.agent.boot_id
    rights = "ci ALL=(ALL) ALL\\nci ALL=(root) NOPASSWD: /etc/runner/bin/systemctl start docker.service\\n"
    assert "ok: reboot: `sudo -n systemctl reboot` is allowed" in cli("doctor", *on(lab), "--tool", TOY)
    runner.sh(f"sed -i /NOPASSWD/d /etc/sudoers.d/ci; printf '{rights}' >> /etc/sudoers.d/ci")
    said = cli("doctor", *on(lab, **{"power-cut": "no-such-switch off"}), "--tool", TOY, code=3)
    assert "one: is not ready" in said
    assert "ci ALL=(root) NOPASSWD: /etc/runner/bin/systemctl reboot" in said
    problems = [line.split(": ")[1] for line in said.splitlines() if line.startswith("  problem")]
    assert (problems, runner.host.agent.boot_id) == (["reboot", "stop-engine", "power-cut"], boot_id)


def test_a_later_sudoers_entry_that_takes_a_password_wins():
    free = "Sudoers entry:\n    RunAsUsers: root\n    Options: !authenticate\n    Commands:\n\t/bin/systemctl re*\n"
    guarded = "Sudoers entry: /etc/sudoers\n    RunAsUsers: ALL\n    Commands:\n\tALL\n"
    assert runner_checks.takes_no_password(guarded + free, "/usr/bin/systemctl reboot")
    assert not runner_checks.takes_no_password(free + guarded, "/usr/bin/systemctl reboot")


@pytest.mark.parametrize(
    ("installed", "advice"),
    [
        ("docker.io", "sudo apt-get install --no-remove docker.io sudo"),
        ("docker-ce-cli", "sudo apt-get install --no-remove containerd.io docker-ce sudo"),
        ("nothing", "units; also: sudo apt-get install --no-remove sudo"),
    ],
)
def test_advice_never_replaces_the_docker_that_is_there(tmp_path, monkeypatch, installed, advice):
    monkeypatch.setattr(packages, "DPKG_LISTS", write(tmp_path / f"{installed}.list", "").parent)
    assert packages.advice(["docker.io", "sudo"]).endswith(advice)
