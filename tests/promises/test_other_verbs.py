"""Other verbs, run before the repair or while a writer is held."""

import pytest
from shell_tools import INSTANCE, NAME, findings, killed, played, script, sentences, tool
from support import ROOT, play, story

TRIPS = script("for each in .toy/*/; do cat $each/config > /dev/null; echo $each; done")
SKIPS = script("for each in .toy/*/; do test ! -e $each/config || echo $each; done")
WARNS = script("code=0; for each in .toy/*/; do test -e $each/config && echo $each || code=1; done; exit $code")
HALF_MADE = {"rename": f"~/.toy/{NAME}/config"}
NEIGHBOUR_ONLY = [{"tool": {"verb": "create", "name": f"{NAME}b"}}]


def rebuild(journal):
    """It keeps a journal, so that it can be resumed."""
    is_anothers = f"test -e {journal} && test $(cat {journal}) != $0"
    work = f"echo $0 | save {journal}; echo made | save .toy/$0/config; rm {journal}"
    return f"! ({is_anothers}) || exit 1; {work}; sync .toy .toy/$0"


@pytest.mark.parametrize(("listing", "verdict"), [(TRIPS, "failed"), (SKIPS, "passed"), (WARNS, "passed")])
def test_a_list_must_still_show_the_neighbour_beside_half_an_instance(tmp_path, listing, verdict):
    fault, asking = [killed("create", **HALF_MADE)], {"ask": "list", "waive": "census"}
    found, message = played(tmp_path, tool(tmp_path, list=listing), fault, asking, NEIGHBOUR_ONLY)
    assert (found, "`list` fails for another instance" in message) == (verdict, verdict == "failed"), message


BESIDE_A_LOCK = {
    "it only has the locked file open": ("exec 9< .toy; sleep 0.3", "failed"),
    "it tries flock": ("exec 9< .toy; flock -n 9", "passed"),
    "it tries fcntl": ("exec 8>> .guard; python3 -c 'import fcntl; fcntl.lockf(8, fcntl.LOCK_EX)'", "passed"),
}


@pytest.mark.parametrize("case", BESIDE_A_LOCK)
def test_a_list_beside_a_writer_may_refuse_only_at_a_lock(tmp_path, case):
    lock, verdict = BESIDE_A_LOCK[case]
    create = "exec 8>> .guard; flock 8; mkdir -p .toy; exec 9< .toy; flock 9; mkdir -p .toy/$0"
    create += "; echo made | save .toy/$0/config"
    profile = tool(tmp_path, create=create, list=script(f"{lock}; {TRIPS['run'][-1]}"))
    race = {"verb": "create", "rival": NAME, "rival-verb": "status", "at": HALF_MADE, "exit": "any", "ask": "list"}
    found, message = played(tmp_path, profile, [{"race": race}], {"waive": "census"}, NEIGHBOUR_ONLY)
    assert (found, "while a verb was held" in message) == (verdict, verdict == "failed"), message


def test_harm_by_a_verb_that_should_only_look_is_seen(tmp_path):
    profile = tool(tmp_path, show="test -e .toy/$0/config || rm -f .toy/*/config")
    fault, asking = [killed("create", **HALF_MADE)], {"ask": "show", "waive": "census"}
    verdict, message = played(tmp_path, profile, fault, asking, NEIGHBOUR_ONLY)
    assert (verdict, "is gone after `show`" in message) == ("failed", True), message


@pytest.mark.parametrize(("cleans", "verdict"), [(".toy/$0 .toy/$0.journal*", "passed"), (".toy/$0", "failed")])
def test_a_destroy_before_the_repair_leaves_nothing(tmp_path, cleans, verdict):
    profile = tool(tmp_path, rebuild=rebuild(".toy/$0.journal"), destroy=f"rm -rf {cleans}")
    found, message = played(tmp_path, profile, [killed("rebuild", **HALF_MADE)], {"before-repair": "destroy"})
    assert (found, "NAME.journal is left behind" in message) == (verdict, verdict == "failed"), message


@pytest.mark.parametrize(("makes", "verdict"), [(".toy/$0", "passed"), (".toy/$0 .toy/$0.cache/made", "failed")])
def test_an_instance_that_a_verb_makes_anew_after_destroy_is_destroyed_again(tmp_path, makes, verdict):
    profile = tool(tmp_path, up=f"mkdir -p {makes}; echo made | save .toy/$0/config", destroy="rm -rf .toy/$0; sync")
    found, message = played(tmp_path, profile, [{"tool": "destroy"}, "power-cut"], {"before-repair": "up"})
    assert (found, "NAME.cache" in message) == (verdict, verdict == "failed"), message


def test_a_verb_may_refuse_on_the_damaged_instance(tmp_path):
    profile = tool(tmp_path, rebuild=rebuild(".toy/$0/journal"), resize="test ! -e .toy/$0/journal")
    early = {"before-repair": ["create", "resize"]}
    assert played(tmp_path, profile, [killed("rebuild", **HALF_MADE)], early) == ("passed", "")


def test_a_sweep_finds_interrupted_work_that_blocks_another_instance(cli, tmp_path):
    words = ["--fault", "kill-then-verbs", "--stop-at-first"]
    cli("sweep", "rebuild", "--tool", tool(tmp_path, rebuild=rebuild(".toy/journal")), *words, code=1)
    assert "Then `rebuild` fails for another instance" in sentences(cli)[0]
    cli("sweep", "rebuild", "--tool", tool(tmp_path, rebuild=rebuild(".toy/$0/journal")), *words)


def test_a_sweep_asks_each_verb_that_changes_nothing(cli, tmp_path):
    cli("sweep", "--tool", tool(tmp_path, list=TRIPS), "--fault", "kill", "--stop-at-first", code=1)
    assert "Then `list` fails for another instance" in sentences(cli)[0]
    cli("run", findings(cli)[0]["manifest"], "--tool", tool(tmp_path, list=SKIPS))


@pytest.mark.full
def test_a_start_that_fails_after_a_stop_is_a_finding(cli, tmp_path):
    create = "docker run --detach --init --name $0 --label toy=$0 outlast/busybox sleep 999"
    keys = {"containers": {"labels": {"toy": NAME}}, "autostart": False}
    profile = tool(tmp_path, keys, create=create, status="docker top $0", destroy="docker rm -f $0", start="false")
    output = cli("sweep", "start", "--tool", profile, "--stop-at-first", code=1)
    assert sentences(cli)[0].startswith("The containers were stopped. Then `start` exited 1")
    assert "was not judged" not in output


@pytest.mark.parametrize(("syncs", "verdict"), [("", "failed"), ("sync .toy/$0/copy .toy/$0", "passed")])
def test_a_copy_that_is_all_that_a_verb_makes_has_to_last(tmp_path, syncs, verdict):
    profile = tool(tmp_path, snapshot=f"cp .toy/$0/config .toy/$0/copy; {syncs}")
    assert played(tmp_path, profile, [{"tool": "snapshot"}, "power-cut"])[0] == verdict


@pytest.mark.parametrize(("maker", "verdict"), [("works", "passed"), ("status", "failed")])
def test_a_file_that_our_own_check_makes_is_not_laid_to_status(tmp_path, maker, verdict):
    verbs = {"works": "true", "status": "true", maker: "touch .toy/$0/cached"}
    profile = tool(tmp_path, {"works": [{"command": {"verb": "works"}}]}, **verbs)
    assert play(ROOT / "manifests/contracts/status-changes-nothing.yaml", tmp_path, profile).verdict == verdict


def test_an_entry_that_comes_back_is_no_lost_data(tmp_path):
    registry = {"registry": {"file": f"~/.toy/{NAME}/config", "format": "opaque"}}
    profile = tool(tmp_path, registry, destroy="rm -rf .toy/$0")
    steps = [{"tool": "destroy"}, {"power-cut": "everything"}]
    result = play(story(tmp_path / "s.yaml", steps, [{"promise": "finished"}], INSTANCE), tmp_path, profile)
    assert (result.failure.message, result.failure.breach.harm) == ("the registry entry of NAME is back", "undone")


@pytest.mark.parametrize(("stays_enabled", "verdict"), [("no", "failed"), ("yes", "passed")])
def test_the_instance_of_a_finished_verb_must_come_back_by_itself(tmp_path, stays_enabled, verdict):
    boot = script("for each in $(ls .toy); do if grep -q yes .toy/$each/enabled; then touch /run/$each; fi; done")
    verbs = {
        "create": "mkdir -p .toy/$0; echo yes | save .toy/$0/enabled; touch /run/$0",
        "status": "test -e /run/$0",
        "start": "touch /run/$0",
        "destroy": "rm -rf .toy/$0 /run/$0",
        "rebuild": f"echo {stays_enabled} | save .toy/$0/enabled",
    }
    profile = tool(tmp_path, {"boot": [boot]}, **verbs)
    found, message = played(tmp_path, profile, [{"tool": "rebuild"}, "reboot"])
    assert (found, "did not come back by itself" in message) == (verdict, verdict == "failed"), message
