"""People skip releases."""

import pytest
from shell_tools import NAME, findings, sentences
from support import toy_with, write

RELEASE = """
#!/bin/sh
case $1 in
    create) mkdir -p .toy; echo "format {writes}" > .toy/$2; sync ;;
    status) grep -q "format [{reads}]" .toy/$2 ;;
    destroy) rm -f .toy/$2 ;;
esac
"""


def releases(folder, reads, **keys):
    for number in "123":
        write(folder / f"v{number}", RELEASE.format(writes=number, reads=reads if number == "3" else number)).chmod(
            0o755
        )
    verbs = {verb: f"{verb} {NAME}" for verb in ("create", "status", "destroy")}
    own = {"command": "./v3", "builds": {"previous": "./v2", "v1": "./v1"}, "verbs": verbs, "autostart": True}
    return toy_with(folder, **own, **{"start-limit": "2s", "containers": None, "registry": "none"}, **keys)


def upgrade(folder):
    phases = "[{name: old, do: [tool: create]}, {name: new, do: [upgrade-tool], expect: [command: {verb: status}]}]"
    return write(folder / "upgrade.yaml", f"version: 1\nphases: {phases}\n")


@pytest.mark.parametrize(("reads", "code"), [("123", 0), ("23", 1)])
def test_a_scenario_upgrades_from_each_release_in_turn(cli, tmp_path, reads, code):
    profile = releases(tmp_path, reads, **{"upgrade-from": ["previous", "v1"]})
    cli("run", upgrade(tmp_path), "--tool", profile, code=code)
    assert cli.only["previous"]["path"].endswith("/v1")


def test_previous_may_be_given_more_than_once(cli, tmp_path):
    profile = releases(tmp_path, "23")
    cli("run", upgrade(tmp_path), "--tool", profile)
    cli("run", upgrade(tmp_path), "--tool", profile, "--previous", "previous", "--previous", tmp_path / "v1", code=1)


def test_a_sweep_names_the_release_that_is_not_taken_over(cli, tmp_path):
    keys = {"upgrade-from": ["previous", "v1"]}
    cli("sweep", "status", "--tool", releases(tmp_path, "23", **keys), "--fault", "upgrade", "--stop-at-first", code=1)
    assert sentences(cli)[0].startswith("The tool was upgraded from v1 before `status`.")
    cli("run", findings(cli)[0]["manifest"], "--tool", releases(tmp_path, "123", **keys))


def test_a_release_that_is_no_build_is_refused(cli, tmp_path):
    output = cli("run", upgrade(tmp_path), "--tool", releases(tmp_path, "3", **{"upgrade-from": "v0"}), code=2)
    assert "unknown build 'v0'" in output
