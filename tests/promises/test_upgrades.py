"""A story that starts with the previous release."""

import json

import pytest
from support import write

# With no more lines, the new release is the same as the previous one. Its daemon says which release has started it.
TOOL = """
#!/bin/sh
set -e
test "$1" != --version || exec echo "RELEASE"
N=$2; mkdir -p ~/.keep; cd ~/.keep
save() { cat > draft.tmp; sync draft.tmp; mv draft.tmp "$1"; sync . ..; }
MORE
case $1 in
    boot) echo RELEASE > /run/keep ;;
    create) echo '{"size": "small"}' | save $N.json ;;
    status) test -s $N.json ;;
    show) cat $N.json ;;
    destroy) rm -f $N.*; sync . ;;
esac
"""
RENAMES = "test ! -e $N.json || ! grep -q size $N.json || sed s/size/volume/ $N.json | save $N.json"
IN_PLACE = (
    'test ! -e $N.json || ! grep -q size $N.json || { new=$(sed s/size/volume/ $N.json); echo "$new" > $N.json; }'
)
NEEDS_A_MARK = "test $1 != create || echo 2 | save $N.format; test $1 != show || cat $N.format"


def releases(tmp_path, more=":", **keys):
    for name, lines in (("old", ":"), ("new", more)):
        write(tmp_path / name, TOOL.replace("RELEASE", name).replace("MORE", lines)).chmod(0o755)
    verbs = {verb: verb + " ${{ name }}" for verb in ("create", "status", "show", "destroy")}
    profile = {"version": 1, "command": "./new", "verbs": verbs, "boot": ["boot all"], "state": "~/.keep"}
    return write(tmp_path / "keep.yaml", json.dumps(profile | {"registry": "~/.keep/${{ name }}.json", **keys}))


def test_the_previous_release_runs_everything_until_the_step_and_the_reports_name_both(cli, tmp_path):
    phases = [
        {"name": "old", "do": [{"tool": "create"}], "expect": [{"command": {"args": "--version", "contains": "old"}}]},
        {"name": "new", "do": ["upgrade-tool"], "expect": [{"command": {"args": "--version", "contains": "new"}}]},
        {"name": "daemon", "expect": [{"file": {"path": "/run/keep", "contains": "old"}}]},
    ]
    words = (
        "run",
        write(tmp_path / "m.yaml", json.dumps({"version": 1, "phases": phases})),
        "--tool",
        releases(tmp_path),
    )
    cli(*words, "--previous", tmp_path / "old")
    assert [(tool["name"], tool["version"]) for tool in cli.results["tools"]] == [
        ("keep", "new"),
        ("keep (the previous release)", "old"),
    ]
    assert cli.only["rerun"].endswith(f"--previous {tmp_path}/old --host isolated")
    assert "needs --previous" in cli(*words, code=3)
    assert "is the build under test itself" in cli(
        "run", "survives-upgrade", *words[2:], "--previous", tmp_path / "new", code=3
    )
    assert "neither a file nor a build" in cli(*words, "--previous", "older", code=2)


@pytest.mark.full
@pytest.mark.parametrize(("more", "code"), [(RENAMES, 0), (NEEDS_A_MARK, 1)], ids=["migrates", "needs a new file"])
def test_the_contract_lets_a_release_migrate_and_wants_every_verb_to_work(cli, tmp_path, more, code):
    said = cli("run", "survives-upgrade", "--tool", releases(tmp_path, more, builds={"previous": "./old"}), code=code)
    assert ("`show` works on a new instance, but not on this one" in said) == bool(code)


def test_the_contract_is_no_pass_if_the_previous_release_has_written_nothing(cli, tmp_path):
    seed = {"run": ["sh", "-c", "mkdir .keep; echo {} > .keep/${{ name }}.json"], "stand-in": True}
    verbs = {"create": seed, "status": "status ${{ name }}", "destroy": "destroy ${{ name }}"}
    words = ("run", "survives-upgrade", "--tool", releases(tmp_path, verbs=verbs))
    assert "needs --previous, or a build named `previous`" in cli(*words, code=2)
    assert "has written nothing to upgrade" in cli(*words, "--previous", tmp_path / "old", code=3)


@pytest.mark.full
@pytest.mark.parametrize(("more", "fault"), [(IN_PLACE, "kill"), (NEEDS_A_MARK, "upgrade")], ids=["migration", "verb"])
def test_a_sweep_finds_what_an_upgrade_breaks_and_its_guard_passes_the_fix(cli, tmp_path, more, fault):
    old = ("--previous", tmp_path / "old")
    cli("sweep", "--tool", releases(tmp_path, more), *old, "--fault", fault, "--stop-at-first", code=1)
    cause = json.loads((cli.latest / "sweep.json").read_text())["causes"][0]
    assert "upgrade" in cause["sentence"]
    cli("run", cause["manifest"], "--tool", releases(tmp_path, RENAMES), *old)
