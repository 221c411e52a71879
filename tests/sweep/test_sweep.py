"""`outlast sweep`."""

import json
import re
import shutil
from pathlib import Path

import psutil
import pytest
from support import BOXCTL, story, toy_with, until, write

from outlast.files import reader

needs_its_whole_budget = pytest.mark.alone(reason="what a sweep reaches within its budget depends on the free cores")


CUTS = ("--fault", "power-cut")


def report(cli):
    return json.loads((cli.latest / "sweep.json").read_text())


def replay(cli, manifest, bug, times):
    words = ("run", manifest, "--tool", "boxctl", "-n", "2")
    cli(*words, "--build", bug, "--repeat", times, code=1)
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["failed"] * times
    assert len({one["failure"]["breach"]["subject"] for one in cli.results["scenarios"]}) == 1
    cli(*words)


# This tool has no containers and no registry. With BUG=none it is correct, and its service takes a while to start.
LEDGER = """
#!/bin/sh
set -e
mkdir -p ~/.ledger; cd ~/.ledger
save() { cat > "$1.new"; test "$BUG" = no-sync || sync "$1.new"; mv "$1.new" "$1"; sync . ..; }
alive() {
    test -s "$1.pid" && kill -0 "$(cat "$1.pid")" || return 1
    test "$BUG" = any-pid || grep -q "$1" "/proc/$(cat "$1.pid")/cmdline"
}
start() {
    alive "$1" 2>/dev/null && return
    pkill -f "^sh -c sleep.* $1$" || true
    service='sleep "$SLOW"; echo $$ > "$0.pid"; trap "kill \\$!; exit" TERM; sleep 4242 & wait'
    setsid sh -c "$service" "$1" >/dev/null 2>&1 &
}
case $1 in
    create) echo first | save "$2.book"; start "$2" ;;
    start) start "$2" ;;
    status) test -s "$2.book"; alive "$2"; pgrep -f "^sh -c sleep.* $2$" ;;
    note)
        old=$(reader "$2.book")
        case $old in first*) ;; *) test "$BUG" = trusts-junk || exit 1; old=; esac
        printf '%s\\nsecond\\n' "${old%%[[:space:]]second*}" | save "$2.book" ;;
    destroy) pkill -f "^sh -c sleep.* $2$" || true; rm -f "$2.pid" "$2.book" "$2.book.new" ;;
esac
"""


def ledger(tmp_path, bug, slow=0):
    write(tmp_path / "ledger", LEDGER).chmod(0o755)
    write(tmp_path / "reader", '#!/bin/sh\nexec cat "$1"').chmod(0o755)
    verbs = {verb: verb + " ${{ name }}" for verb in ("create", "status", "destroy", "start", "note")}
    profile = {"version": 1, "command": "./ledger", "verbs": verbs, "state": "~/.ledger", "registry": "none"}
    profile |= {"helpers": ["./reader"], "env": {"BUG": bug, "SLOW": slow}}
    return write(tmp_path / f"{bug}.yaml", json.dumps(profile))


def test_a_manifest_sets_up_and_adds_a_check_and_the_bug_gets_a_guard(cli, tmp_path):
    """The verb replaces a file of its own with no sync, so only a power cut after it leaves that file empty."""
    verbs = {key: {"run": "true"} for key in ("create", "status", "destroy")}
    verbs["note"] = {"run": ["sh", "-c", "echo ${{ name }} > draft; mv draft .toy/notes"]}
    profile = toy_with(tmp_path, verbs=verbs, containers=None, registry="none")
    manifest = story(tmp_path / "with.yaml", [{"write-file": {"path": "~/.toy/notes", "content": "old"}}])
    settings = {
        "waive": dict.fromkeys(("rerun", "destroy"), "not now"),
        "expect": [{"file": {"path": "~/.toy/notes", "empty": False}}],
    }
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "sweep": settings}))
    said = cli("sweep", "note", "--tool", profile, "--with", manifest, "--fault", "power-cut", code=1)
    assert "waived: rerun: not now" in said
    (cause,) = report(cli)["causes"]
    assert (cause["at"], "power-cut after it has returned" in cause["cells"]) == ("fault/file", True)
    assert cause["sentence"].startswith("The power was cut ")
    assert "neighbour" not in Path(cause["manifest"]).read_text()
    assert "- destroy" in next(cli.latest.glob("sweep/*-note-power-cut.yaml")).read_text()
    anchor = cause["link"].partition("#")[2]
    assert f'href="{cause["link"]}"' in (cli.latest / "sweep.html").read_text()
    assert f'id="{anchor}">note: {cause["cells"][0]}' in (cli.latest / "report.html").read_text()


def noting_tool(tmp_path, note, status="true", **keys):
    """Only its verb `note` does anything of interest."""
    verbs = {
        "create": "mkdir -p .toy; touch .toy/$0.made",
        "status": status,
        "destroy": "rm -f .toy/$0 .toy/$0.*",
        "note": note,
    }
    verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in verbs.items()}
    return toy_with(tmp_path, verbs=verbs, containers=None, registry="none", **keys)


def test_a_helper_on_a_path_of_the_tools_own_is_left_out_and_the_sweep_can_pass(cli, tmp_path):
    helpers = "(PATH=/usr/bin; getconf PAGESIZE); (PATH=/usr/bin:$PATH; locale); (PATH=/none:$PATH; tput longname)"
    helpers += "; bash -c 'exec -a template /bin/true'"  # It is run by its path, under a name that no PATH has.
    profile = noting_tool(tmp_path, f"{helpers}; echo noted > .toy/$0")
    said = cli("sweep", "note", "--tool", profile, "--fault", "helper-fails")
    assert sorted(report(cli)["left_out"]) == ["getconf in note", "locale in note", "template in note"]
    assert "left out: `getconf in note`: the tool does not find this helper on the PATH that it is given" in said
    assert "passed: 1 point, 1 fault: 1 passed" in said


def test_a_verb_that_only_undoes_another_is_not_taken_for_one_that_looks(cli, tmp_path):
    scripts = {
        "create": "mkdir -p .toy; touch .toy/$0.made; sync .toy/$0.made .toy .",
        "status": "test -e .toy/$0.made",
        "destroy": "rm -f .toy/$0 .toy/$0.*; sync .toy",
        "reset": "test ! -e .toy/$0 || rm .toy/$0",
        "note": "echo noted > .toy/$0.new; sync .toy/$0.new; mv .toy/$0.new .toy/$0; sync .toy",
    }
    verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in scripts.items()}
    profile = toy_with(tmp_path, verbs=verbs, containers=None, registry="none")
    said = cli("sweep", "--tool", profile, "--fault", "reboot")
    assert "left out: `reset`: it changed nothing" in said
    assert "dropped: `reset` in note: it changes something after that verb even with no fault" in said
    assert {each["verdict"] for each in cli.results["scenarios"] if not each.get("retried")} == {"passed"}
    assert "<failure" not in (cli.latest / "junit.xml").read_text()


@pytest.mark.full
def test_a_power_cut_may_not_undo_a_verb_that_has_returned(cli, tmp_path):
    """Running the verb again would put the note back, but nobody would know that they had to."""
    cli("sweep", "note", "--tool", noting_tool(tmp_path, "echo noted > .toy/$0"), *CUTS, code=1)
    (cause,) = report(cli)["causes"]
    assert cause["sentence"] == "The power was cut just after `note`. Then ~/.toy/NAME was emptied."
    cli("run", cause["manifest"], "--tool", noting_tool(tmp_path, "echo noted > .toy/$0; sync .toy/$0 .toy"))


@pytest.mark.full
def test_a_loss_that_shows_only_beside_the_neighbour_is_not_taken_for_a_wrong_guess(cli, tmp_path):
    note = 'for file in .toy/*.made; do test "$file" = .toy/$0.made || echo noted > "$file"; done'
    cli("sweep", "note", "--tool", noting_tool(tmp_path, note), *CUTS, code=1)
    (cause,) = report(cli)["causes"]
    assert "neighbour" in Path(cause["manifest"]).read_text()


@pytest.mark.full
def test_a_file_that_status_rebuilds_from_a_journal_is_not_lost(cli, tmp_path):
    rebuild = "cp .toy/$0.journal .toy/$0"
    note = f"echo noted > .toy/$0.journal && sync .toy/$0.journal .toy && {rebuild}"
    cli("sweep", "note", "--tool", noting_tool(tmp_path, note, status=f"{rebuild}; true"), *CUTS)


@pytest.mark.full
def test_what_a_clean_reboot_undoes_too_is_not_blamed_on_the_power_cut(cli, tmp_path):
    cli(
        "sweep",
        "note",
        "--tool",
        noting_tool(tmp_path, "echo noted > .toy/$0.note", boot=[{"run": ["sh", "-c", "rm -f .toy/*.note"]}]),
        *CUTS,
        code=3,
    )
    assert report(cli)["causes"] == []
    assert "`data/changes to ~/.toy/NAME.note`" in report(cli)["questions"][0]


def test_a_bug_in_what_a_daemon_writes_is_found_and_the_guard_passes_its_fix(cli, tmp_path):
    def served(save):
        serve = f"while read name < /tmp/asks; do cd ~/.toy; list=$(cat $name); {save}; echo > /tmp/answers; done"
        start = (
            f"pgrep -f ^sh.-c.while || {{ mkfifo /tmp/asks /tmp/answers; setsid sh -c '{serve}' >/dev/null 2>&1 & }}"
        )
        create = f"mkdir -p .toy; echo precious > .toy/$0; {start}"
        note = f"rm -f /tmp/asks /tmp/answers; pkill -f ^sh.-c.while; {start}; echo $0 > /tmp/asks; cat /tmp/answers"
        restart = f"pgrep -f ^sh.-c.while || {{ {note}; exit; }}; echo $0 > /tmp/asks; cat /tmp/answers"
        verbs = {"create": create, "status": "true", "destroy": "rm -f .toy/$0 .toy/$0.*", "note": restart}
        verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in verbs.items()}
        return toy_with(tmp_path, verbs=verbs, containers=None, registry="none")

    cli(
        "sweep",
        "note",
        "--tool",
        served("echo $list noted > $name"),
        "--fault",
        "kill-writer",
        "--stop-at-first",
        code=1,
    )
    cause = report(cli)["causes"][0]
    assert cause["cells"][0] == "kill-writer at a daemon's write ~/.toy/${{ name }}"
    cli("run", cause["manifest"], "--tool", served("echo $list noted > $name.new; mv $name.new $name"))


def test_a_large_tree_is_sampled_and_the_map_says_so(cli, tmp_path):
    tree = "rm -rf .toy/$0; mkdir .toy/$0; for n in $(seq 40); do echo $n > .toy/$0/$n.dat; done"
    said = cli("sweep", "note", "--tool", tree_tool(tmp_path, tree), "--fault", "ctrl-c")
    assert re.search(r"ctrl-c +sampled \d/41", said), said
    statuses = [cell["status"] for row in report(cli)["grid"] for cell in row["faults"].values()]
    assert set(statuses) == {"passed", "sampled"}
    assert len(list(cli.latest.glob("allure-results/*-result.json"))) == len(cli.results["scenarios"])


def test_a_class_is_split_where_only_the_kinds_of_the_recoverys_calls_change(cli, tmp_path):
    tree = "rm -rf .toy/$0; mkdir .toy/$0; for n in $(seq 40); do echo $n > .toy/$0/$n.dat; done"
    note = f"test -s .toy/$0/27.dat && ln -s 27.dat .toy/$0/found; {tree}"
    cli("sweep", "note", "--tool", tree_tool(tmp_path, note), "--fault", "ctrl-c")
    played = " ".join(entry["story"] for entry in report(cli)["ledger"] if entry["status"] == "passed")
    assert ("/27.dat" in played, "/5.dat" in played) == (True, False), played


def tree_tool(tmp_path, note):
    profile = noting_tool(tmp_path, note)
    return write(profile, profile.read_text().replace("rm -f", "rm -rf"))


@pytest.mark.full
def test_a_bug_in_the_middle_of_a_large_tree_is_found_as_it_is_with_no_shortcuts(cli, tmp_path):
    """Between the two markers, a kill leaves a tree that the verb will never finish."""
    marks = "case $n in 9) echo x > begun ;; 11) echo x > ended ;; esac"
    tree = "mkdir -p .toy/$0; cd .toy/$0; test -e ended -o ! -e begun || exit 1; "
    tree += f"for n in $(seq 30); do echo $n > $n.dat; {marks}; done"
    found = []
    for flags in ((), ("--no-shortcuts",)):
        cli("sweep", "note", "--tool", tree_tool(tmp_path, tree), "--fault", "kill", *flags, code=1)
        found.append({cause["id"] for cause in report(cli)["causes"]})
    assert found[0] == found[1]


def test_a_bug_that_takes_an_earlier_trial_on_the_host_gets_a_guard_with_that_history(cli, tmp_path):
    """Outside `state`, it counts the runs that were killed, and gives up after the second."""
    count = (
        "echo x >> /tmp/begun; test $(($(wc -l < /tmp/begun) - $(cat /tmp/ended 2>/dev/null | wc -l))) -lt 3 || exit 1"
    )
    note = f"{count}; for n in 1 2 3; do echo $n > .toy/$0.$n; sync .toy/$0.$n; done; echo x >> /tmp/ended"
    profile = noting_tool(tmp_path, note)
    cli("sweep", "note", "--tool", profile, "--fault", "kill", "-n", "1", "--stop-at-first", code=1)
    guard = report(cli)["causes"][0]["manifest"]
    assert "fault-1" in Path(guard).read_text()
    cli("run", guard, "--tool", profile, code=1)
    cli("run", guard, "--tool", noting_tool(tmp_path, note.replace("-lt 3", "-lt 99")))


def test_a_trial_of_a_tool_with_containers_takes_no_new_host_and_few_commands(cli):
    """These counts are what the sweep's speed rests on, and no noise can move them."""
    cli("sweep", "destroy", "--tool", "boxctl", "--fault", "kill", "-n", "1")
    trials = [each for each in cli.results["scenarios"] if "record" not in each["id"]]
    assert (len(trials), sum(not each["host_used_by"] for each in trials)) == (5, 1)
    assert len(cli.results["scenarios"]) - len(trials) == 3  # Two are the tour, and one traces it after an upgrade.
    assert not list(cli.latest.glob("baselines/*/"))
    logs = [(cli.latest / each["folder"] / "events.jsonl").read_text() for each in trials if each["host_used_by"]]
    assert max(log.count('"event": "command-start"') for log in logs) <= 6


def test_a_worker_that_dies_costs_only_a_second_try(cli, tmp_path):
    profile = noting_tool(tmp_path, "sleep 2.4242; touch .toy/$0; echo a >> .toy/$0; sync .toy/$0 .toy")
    sweep = cli.start("sweep", "note", "--tool", profile, *CUTS, "-n", "2")
    until(lambda: cli.logged("sleep 2.4242"))
    tokens = cli.tokens()
    psutil.Process(sweep.pid).children()[0].kill()
    said = sweep.communicate(timeout=300)[0]
    assert "faults: 2 passed" in said
    assert not cli.left_behind(tokens)


@pytest.mark.full
def test_a_stand_in_is_not_blamed_in_its_reference_run(cli, tmp_path):
    scripts = {"create": "mkdir -p .toy; echo $0 > .toy/last", "status": "true", "destroy": "rm -f .toy/last"}
    verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in scripts.items()}
    verbs["create"]["stand-in"] = True
    profile = toy_with(tmp_path, verbs=verbs, containers=None, registry="none", sweep={"skip": {"destroy": "not now"}})
    cli("sweep", "--tool", profile, "--fault", "reboot")
    assert report(cli)["causes"] == []


def test_what_the_budget_leaves_untried_is_not_a_pass(cli):
    assert "untried: create" in cli("sweep", "--tool", "boxctl", "--budget", "1ms", code=3)
    assert "did you mean 'power-cut'" in cli("sweep", "--tool", "boxctl", "--fault", "powercut", code=2)
    assert "did you mean 'resources-set'" in cli("sweep", "resource", "set", "--tool", "boxctl", code=2)


@pytest.mark.full
def test_the_budget_ends_a_scenario_that_is_still_running(cli, tmp_path):
    profile = toy_with(tmp_path, verbs={key: {"run": "sleep 100"} for key in ("create", "status", "destroy")})
    assert "untried" in cli("sweep", "--tool", profile, "--budget", "30s", code=3)
    started = [result for result in cli.results["scenarios"] if result["phases"]]
    assert started
    assert all(result["out_of_time"] for result in started)
    assert not cli.left_behind([])


@pytest.mark.full
def test_a_verb_that_changes_nothing_and_a_tool_that_cannot_start_are_no_pass(cli, tmp_path):
    assert "no point to try" in cli("sweep", "list", "--tool", "boxctl", code=3)
    profile = toy_with(tmp_path, verbs={key: {"run": "false"} for key in ("create", "status", "destroy")})
    assert "could not be recorded" in cli("sweep", "--tool", profile, code=3)


@pytest.mark.full
def test_a_verb_that_never_works_is_no_pass_until_it_is_skipped(cli, tmp_path):
    words = ("sweep", "--fault", "reboot", "--tool")
    assert "`note` was not judged" in cli(*words, noting_tool(tmp_path, "exit 1"), code=3)
    assert "left out: `note`: not yet" in cli(
        *words, noting_tool(tmp_path, "exit 1", sweep={"skip": {"note": "not yet"}})
    )


@pytest.mark.full
@pytest.mark.parametrize(
    ("bug", "fault"), [("no-sync", "power-cut"), ("any-pid", "reuse-pids"), ("trusts-junk", "helper-junk")]
)
def test_the_whole_sweep_of_a_tool_with_no_containers_gives_a_guard(cli, tmp_path, bug, fault):
    cli("sweep", "--tool", ledger(tmp_path, bug), "--fault", fault, "--stop-at-first", code=1)
    guard = next(
        cause["manifest"] for cause in report(cli)["causes"] if cause["manifest"] and fault in cause["cells"][0]
    )
    cli("run", guard, "--tool", ledger(tmp_path, bug), code=1)
    cli("run", guard, "--tool", ledger(tmp_path, "none"))


@pytest.mark.full
def test_a_tool_with_one_instance_at_a_time_is_swept_with_no_neighbour(cli, tmp_path):
    verbs = {"create": 'test -z "$(ls .toy | grep -vx $0)" && mkdir -p .toy/$0', "status": "ls .toy/$0"}
    verbs["destroy"] = "rm -rf .toy/$0"
    verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in verbs.items()}
    keys = {"verbs": verbs, "containers": None, "registry": "none"}
    words = ("sweep", "destroy", "--fault", "kill", "--tool")
    assert "No scenario had a second instance" in cli(*words, toy_with(tmp_path, **keys), code=3)
    cli(*words, toy_with(tmp_path, **keys, single=True))
    cli(*words, toy_with(tmp_path, **keys, sweep={"waive": {"neighbour": "one at a time"}}))


@pytest.mark.full
def test_a_slow_correct_tool_is_blamed_for_nothing(cli, tmp_path):
    cli("sweep", "note", "--tool", ledger(tmp_path, "none", slow=4), "--fault", "kill", *CUTS)


@pytest.mark.full
def test_a_bug_that_needs_two_verbs_before_a_reboot_is_found_in_a_history(cli, tmp_path):
    scripts = {
        "create": "mkdir -p .toy; echo made > .toy/$0",
        "status": "test -s .toy/$0",
        "destroy": "rm -f .toy/$0 .toy/$0.*",
        "a": "echo a > .toy/$0.a",
        "b": "echo b > .toy/$0.b",
    }
    verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in scripts.items()}
    boot = [{"run": ["sh", "-c", 'for a in .toy/*.a; do test ! -e "${a%a}b" || rm "${a%.a}"; done']}]
    keys = {"boot": boot, "autostart": True, "start-limit": 2}
    profile = toy_with(tmp_path, verbs=verbs, containers=None, registry="none", **keys)
    said = cli("sweep", "--tool", profile, "--fault", "reboot", "--stop-at-first", code=1)
    assert report(cli)["causes"][0]["cells"][0].startswith("short histories: reboot"), said
    assert "chosen by --seed" in said


@pytest.mark.full
def test_a_bug_that_needs_no_fault_is_reported_once(cli):
    cli("sweep", "destroy", "--tool", "boxctl", "--build", "leaks-volumes", "--fault", "kill", code=1)
    (cause,) = report(cli)["causes"]
    assert cause["sentence"].startswith("With no fault at all")
    assert "failed" not in report(cli)["tally"]


@pytest.mark.soak
@needs_its_whole_budget
def test_good_boxctl_comes_out_clean(cli):
    said = cli("sweep", "--tool", "boxctl", "--budget", "2h")
    assert "left out: `list`: it changed nothing" in said
    assert {"create on first use", "destroy", "resources-set", "upgrade"} <= report(cli)["verbs"].keys()


@pytest.mark.full
def test_a_create_in_which_only_glue_writes_has_no_halfway_to_strike_at(cli, tmp_path):
    glue = {"run": ["sh", "-c", "mkdir -p .toy; echo x > .toy/$0", "${{ name }}"], "stand-in": True}
    verbs = {"create": {"commands": [glue, "args"]}, "status": {"run": "test -s .toy/${{ name }}"}}
    verbs["destroy"] = {"run": "rm -f .toy/${{ name }}"}
    profile = toy_with(tmp_path, verbs=verbs, containers=None, registry="none", works=None)
    said = cli("sweep", "--tool", profile, "--fault", "interrupted-create", "--fault", "status-changes-nothing")
    assert "left out: `interrupted-create`: in `create`, only a stand-in" in said


@pytest.mark.full
@pytest.mark.parametrize(
    ("bug", "fault", "promise"),
    [("in-place-write", "kill", "entry"), ("no-fsync", "power-cut", "entry"), ("registers-last", "kill", "rerun")],
)
def test_each_bug_is_found_and_its_manifest_fails_every_time(cli, bug, fault, promise):
    cli("sweep", "create", "--tool", "boxctl", "--build", bug, "--fault", fault, "--stop-at-first", code=1)
    cause = next(cause for cause in report(cli)["causes"] if cause["promise"] == promise)
    replay(cli, cause["manifest"], bug, 2)


@pytest.mark.full
@pytest.mark.parametrize(
    ("build", "fault", "row"),
    [
        ("tidies-at-boot", "unclean-stop", "boot"),
        ("upgrade-drops-the-policy", "reboot", "upgrade"),
        ("forgets-the-port", "kill-container", "between verbs, after create with variant 1"),
    ],
)
def test_a_bug_that_needs_a_boot_another_verb_or_a_variant_is_found(cli, tmp_path, build, fault, row):
    profile = reader.read(BOXCTL)
    verbs = {verb: profile["verbs"][verb] for verb in ("create", "status", "destroy", "start", "upgrade")}
    keys = {"command": str(BOXCTL.with_name("boxctl")), "verbs": verbs, "sweep": {}, "start-limit": 10, "files": []}
    keys["builds"] = {build: str(BOXCTL.parent / profile["builds"][build])}
    tool = write(tmp_path / "boxctl.yaml", json.dumps(profile | keys))
    said = cli("sweep", "--tool", tool, "--build", build, "--fault", fault, "--stop-at-first", code=1)
    finding = report(cli)["causes"][0]
    assert finding["cells"][0].startswith(f"{row}: {fault}"), said
    if row == "boot":
        assert finding["cause"]["kind"] == "half-done"
        # The good build writes nothing at boot, so there is nothing to strike, and that is no pass.
        assert "reached the point to cut at" in cli("run", finding["manifest"], "--tool", tool, code=3)
        fixed = shutil.copytree(BOXCTL.parent, tmp_path / "fixed")
        script = fixed / profile["builds"][build]
        script.write_text(re.sub(r"store\.path.*", "registry.save(boxes)", script.read_text()))
        cli("run", finding["manifest"], "--tool", fixed / BOXCTL.name, "--build", build)
    else:
        cli("run", finding["manifest"], "--tool", tool)
