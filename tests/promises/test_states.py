"""Which faults leave the same state, so that a sweep may judge it only once."""

import pytest
from support import play, story, toy_with

KILL = {"tool": {"verb": "note", "interrupt": {"by": "KILL", "mkdir": "~/.toy/last"}}}
CUT = {"tool": {"verb": "note", "interrupt": {"by": "power-cut", "lose": "nothing", "mkdir": "~/.toy/last"}}}
RUN = "docker run -d --network none --init --name box"
IDLE = "outlast/busybox sleep 999"


def state_after(tmp_path, script, fault=KILL, create="true"):
    """The verb runs the script, and is then struck. When it is run again, it leaves the script out."""
    note = 'if test -e /var/tmp/once; then rm /var/tmp/once; eval "$SCRIPT"; fi; mkdir -p .toy/last'
    verbs = {
        "create": f"mkdir .toy; echo $(cat /proc/sys/kernel/random/uuid) > .toy/key; touch /var/tmp/once; {create}",
        "note": note,
        "status": "true",
    }
    verbs = {verb: {"run": ["sh", "-ec", text, "${{ name }}"]} for verb, text in verbs.items()}
    folder = tmp_path / str(len(list(tmp_path.iterdir())))
    profile = toy_with(folder, verbs=verbs, containers=None, registry="none", env={"SCRIPT": script})
    manifest = story(folder / "s.yaml", [fault], [{"promise": "rerun"}], given=[{"tool": "create"}])
    result = play(manifest, folder / "run", profile, judged_states=folder / "states")
    assert result.verdict == "passed", result.summary
    return result.state


def test_names_times_and_fresh_ids_make_no_difference(tmp_path):
    script = f"echo $0 $(date -Ins) $(cat /proc/sys/kernel/random/uuid) $$ > .toy/$0; {RUN} -l owner=$0 -v /data {IDLE}"
    assert state_after(tmp_path, script) == state_after(tmp_path, script) is not None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("echo 1 > .toy/ignored.log", "echo 2 > .toy/ignored.log"),
        ("touch /run/busy", "true"),
        ("cp .toy/key .toy/copy", "cat /proc/sys/kernel/random/uuid > .toy/copy"),
        pytest.param("mkdir /etc/toy", "true", marks=pytest.mark.full),
        pytest.param("chmod 600 .toy/key", "chmod 640 .toy/key", marks=pytest.mark.full),
        pytest.param("iptables -N toy", "iptables -L", marks=pytest.mark.full),
        pytest.param(f"{RUN} -e A=1 {IDLE}", f"{RUN} -e A=2 {IDLE}", marks=pytest.mark.full),
        pytest.param(f"{RUN} {IDLE}; docker cp .toy/key box:/", f"{RUN} {IDLE}", marks=pytest.mark.full),
    ],
)
def test_any_other_difference_does(tmp_path, one, other):
    states = {state_after(tmp_path, one), state_after(tmp_path, other)}
    assert len(states - {None}) == 2


def test_a_living_process_keeps_a_state_from_being_shared_unless_the_fault_has_ended_it(tmp_path):
    daemon = "setsid sleep 999 >/dev/null 2>&1 &"
    assert state_after(tmp_path, "true", create=daemon) is None
    assert state_after(tmp_path, "true", CUT, create=daemon)


@pytest.mark.full
def test_so_does_a_container_that_listens(tmp_path):
    wait = "until docker exec box netstat -ltn | grep -q 8080; do sleep 0.1; done"
    assert state_after(tmp_path, f"{RUN} outlast/busybox httpd -f -p 8080; {wait}") is None
