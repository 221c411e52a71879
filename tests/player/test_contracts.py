"""The standard contracts on tools of other shapes than boxctl's."""

import json

import pytest
from support import ROOT, TOY, assert_reports_agree, play, story, write

# A process manager with no containers. It takes a second to start a service, which keeps a heartbeat in its state.
MANAGER = """
#!/bin/sh
set -e
mkdir -p ~/.pm; cd ~/.pm; touch -a apps
save() { cat > apps.new && sync apps.new && mv apps.new apps && sync . ..; }
alive() { test -e "$1.pid" && grep -qs "$1" "/proc/$(cat "$1.pid")/cmdline"; }
test "$BUG" = no-lock || test "$1" = status || { exec 9< .; flock 9; }
case $1 in
    add) { grep -v "^$2=" apps || true; echo "$2=wanted"; } | save ;;
    start) alive "$2" || setsid sh -c 'sleep 1; echo $$ > "$0.pid"; sleep 9999 & wait' "$2" >/dev/null 2>&1 9<&- & ;;
    status) test "$BUG" = lies || alive "$2" || { echo down; exit 3; }; echo "up at $(date +%T.%N)" ;;
    remove)
        if alive "$2" && test "$BUG" != leaves-process; then env kill -- "-$(cat "$2.pid")"; fi
        rm -f "$2.pid"; { grep -v "^$2=" apps || true; } | save ;;
esac
"""
PROFILE = {
    "version": 1,
    "command": "./pm",
    "verbs": {
        "create": {"commands": ["add ${{ name }}", "start ${{ name }}"]},
        "status": "status ${{ name }}",
        "start": "start ${{ name }}",
        "destroy": "remove ${{ name }}",
    },
    "state": "~/.pm",
    "registry": {"file": "~/.pm/apps", "format": "env", "entry": '"${{ name }}"', "may-be-empty": True},
}


def manager(tmp_path, bug="none", **changes):
    write(tmp_path / "pm/pm", MANAGER).chmod(0o755)
    return write(tmp_path / "pm/tool.yaml", json.dumps({**PROFILE, "env": {"BUG": bug}, **changes}))


def verdicts(cli):
    return {result["id"].partition("/")[2]: result["verdict"] for result in cli.results["scenarios"]}


def test_a_pass_shows_what_it_could_not_check_in_every_report(cli, tmp_path):
    said = cli("run", "concurrent-creates", "status-tells-the-truth", "--tool", manager(tmp_path), "-n", "2")
    note = "was not checked: pm has no containers"
    assert f"`container` {note}" in cli.results["scenarios"][0]["notes"]
    assert note in said
    for name in ("junit.xml", "summary.md", "report.html"):
        assert note in (cli.latest / name).read_text(), name
    assert any(note in path.read_text() for path in cli.latest.glob("allure-results/*-result.json"))
    assert_reports_agree(cli)


def test_a_contract_that_does_not_apply_says_why(cli, tmp_path):
    said = cli("run", "status-with-engine-down", "--tool", manager(tmp_path), code=2)
    assert "is about containers, which pm does not have" in said
    assert "`create`, which is a stand-in" in cli("run", "nemoclaw/full-disk", code=2)
    assert "is a stand-in" in cli("sweep", "create", "--tool", "nemoclaw", code=2)


def test_containers_that_are_picked_by_name_are_cleaned_up_on_a_shared_host(cli, engine, tmp_path):
    profile = {"version": 1, "command": str(TOY.with_name("toy")), "registry": "none"}
    profile |= {"verbs": {"create": "create ${{ name }}"}, "containers": {"names": "toy-${{ name }}"}}
    manifest = story(tmp_path / "m.yaml", [{"tool": "create"}], [{"container": "running"}])
    env = {"DOCKER_HOST": engine}
    cli("run", manifest, "--tool", write(tmp_path / "toy.yaml", json.dumps(profile)), "--host", "local", env=env)
    name = cli.only["phases"][0]["items"][-1]["message"].split()[0]
    assert name.startswith("toy-")
    assert name not in cli.execute(["docker", "ps", "--all"], env=env)


@pytest.mark.full
def test_a_slow_correct_tool_with_no_containers_keeps_every_contract_that_applies(cli, tmp_path):
    cli("run", "--suite", "contracts", "--tool", manager(tmp_path), "-n", "2", code=1)
    everything = {path.stem for path in (ROOT / "manifests/contracts").iterdir()}
    left_out = {"status-with-engine-down", "status-with-engine-hung", "survives-logout", "survives-a-late-boot"}
    left_out |= {"survives-upgrade", "survives-engine-restart", "status-with-daemon-down"}
    expected = dict.fromkeys(everything - left_out, "passed")
    # It does write over a registry that it cannot understand.
    assert verdicts(cli) == expected | {"corrupt-registry": "failed"}


@pytest.mark.full
@pytest.mark.parametrize(
    ("bug", "contract", "probe"),
    [
        ("lies", "status-tells-the-truth", "truthful"),
        ("leaves-process", "destroy-leaves-nothing", "promise"),
        ("no-lock", "concurrent-creates", "race"),
    ],
)
def test_a_broken_tool_with_no_containers_is_caught(cli, tmp_path, bug, contract, probe):
    works = [{"file": "~/.pm/${{ name }}.pid"}]
    cli("run", contract, "--tool", manager(tmp_path, bug, works=works), code=1)
    assert cli.only["failure"]["probe"] == probe


CORRECT = ROOT / "tests/records/tools"


@pytest.mark.full
@pytest.mark.parametrize("tool", ["ledger", "slots", "waldb"])
def test_a_correct_tool_of_another_shape_keeps_every_contract_with_no_question(cli, tool):
    cli("run", "--suite", "contracts", "--tool", CORRECT / tool / "tool.yaml", "-n", "2")


def test_a_create_that_renames_a_staged_folder_into_place_can_be_struck_halfway(tmp_path):
    contract = ROOT / "manifests/contracts/interrupted-create.yaml"
    assert play(contract, tmp_path, CORRECT / "slots/tool.yaml").verdict == "passed"


def test_a_registry_that_is_killed_before_it_was_ever_readable_may_be_finished_by_the_rerun(tmp_path):
    sql = 'pragma journal_mode=wal; create table if not exists t(n); insert into t values("${{ name }}")'
    create = "${{ home }}/main.db '" + sql + "'"
    profile = {"version": 1, "command": "sqlite3", "state": "~/main.db"}
    profile["verbs"] = {"create": create, "status": "${{ home }}/main.db 'select 1'"}
    profile["registry"] = {"file": "~/main.db", "format": "sqlite", "query": "select * from t where n = :name"}
    killed = {"tool": {"verb": "create", "interrupt": {"by": "KILL", "write": "~/main.db-wal"}}}
    manifest = story(tmp_path / "m.yaml", [killed], [{"promise": ["entry", "rerun"]}])
    assert play(manifest, tmp_path / "run", write(tmp_path / "tool.yaml", json.dumps(profile))).verdict == "passed"


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        ("flock -n 9 || exit 1", "passed"),
        ("mkdir $2; flock -n 9 || { echo locked > $2/why; cat $2/why; exit 1; }", "failed"),
    ],
)
def test_a_racing_create_has_refused_if_it_has_changed_nothing_whatever_it_says(tmp_path, first, verdict):
    script = f"#!/bin/sh\nmkdir -p ~/.pm; cd ~/.pm; exec 9<.; {first}; echo $2=wanted >> apps"
    write(tmp_path / "pm", script).chmod(0o755)
    profile = write(tmp_path / "tool.yaml", json.dumps(PROFILE | {"verbs": {"create": "add ${{ name }}"}}))
    manifest = story(tmp_path / "m.yaml", [{"race": {"verb": "create", "rival": "${{ name }}b", "may-refuse": True}}])
    assert play(manifest, tmp_path / "run", profile).verdict == verdict
