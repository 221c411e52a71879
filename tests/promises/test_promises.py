"""Each promise on a correct tool and on one that breaks it. A test gives the tool more lines for some of its verbs."""

import json
import re

import pytest
from support import play, write

from outlast.context import checks, event_log
from outlast.judge import promises
from outlast.player import baselines, recorder, returns, trials
from outlast.player.baselines import RUNS_APART_S
from outlast.reports import text

HEAD = """
#!/bin/sh
set -e
N=$2; mkdir -p ~/.hutch; cd ~/.hutch
save() { cat > draft.tmp; sync draft.tmp; mv draft.tmp "$1"; sync . ..; }
key() { echo "key k$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')"; }
entry() { echo "{\\"size\\": \\"${1-small}\\", \\"phase\\": \\"${2-up}\\"}" | save $N.json; }
box() { docker run -d --init --network none --name $N -l hutch=$N -v $N:/data "$@" outlast/busybox sleep 999; }
inside() { docker exec $N sh -c "cd /data; $1"; }
"""
# An instance is a few files, and is up while a file under /run says so.
FILES = {
    "create": "key | save $N.key; echo quota 10 | save $N.quota; entry; touch /run/hutch-$N",
    "status": "cat $N.json; test -e /run/hutch-$N",
    "start": "test -s $N.json; touch /run/hutch-$N",
    "change": "test -s $N.json",
    "destroy": "rm -f $N.* /run/hutch-$N; sync .",
}
BOXES = {
    "create": "docker volume create --label hutch=$N $N; box $FLAGS; inside 'echo rows > db; sync db .'; entry",
    "status": "test $(docker inspect -f '{{.State.Running}}' $N) = true",
    "start": "docker start $N || box $FLAGS",
    "change": "test -s $N.json",
    "destroy": "docker rm -f $N; docker volume rm -f $N; rm -f $N.*; sync .",
}
IN_A_FILE = {
    "put": {"run": ["sh", "-c", "echo ${{ value }} >> .hutch/${{ name }}.1.db; sync .hutch/*.db"]},
    "get": {"run": ["sh", "-c", "cat .hutch/${{ name }}.*.db"]},
}
SQL = "python3 -c 'import os, sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2]); os._exit(0)' $N.db"
WITH_A_DATABASE = f"{SQL} 'pragma journal_mode=wal; create table t(n); pragma wal_checkpoint; insert into t values(1)'"
SERVE = 'import os, socket, time; s = os.path.exists("deaf") or socket.create_server(("", 8123)); time.sleep(99)'
LISTEN = f"setsid python3 -c '{SERVE}' >/dev/null 2>&1 &"

REBOOT = ["reboot"]
CUT_AFTER = [{"tool": "change"}, {"power-cut": "everything"}]
KILLED = [{"tool": {"verb": "change", "interrupt": {"by": "KILL", "write": "~/.hutch/*"}}}]
KILLED_LATE = [{"tool": {"verb": "change", "interrupt": {"by": "KILL", "rename": "~/.hutch/*", "nth": 2}}}]
DESTROY = [{"tool": "destroy"}]
TESTED = set()


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(returns, "STAY_UP_S", 0)
    monkeypatch.setattr(baselines, "RUNS_APART_S", 0)
    monkeypatch.setattr(trials, "LOOK_EVERY_S", 0.05)
    for module, name in ((trials, "GRACE_S"), (trials, "LONG_GRACE_S"), (recorder, "READING_S")):
        monkeypatch.setattr(module, name, 0.01)


@pytest.fixture
def judged(tmp_path):
    def judge(steps, base=FILES, profile=None, neighbour=False, asked=None, earlier=(), **lines):
        bodies = {
            verb: f"{lines.get(f'before_{verb}', ':')}\n{body}\n{lines.get(verb, '')}" for verb, body in base.items()
        }
        script = "".join(f"{verb})\n{body}\n;;\n" for verb, body in bodies.items())
        write(tmp_path / "hutch", f"{HEAD}case $1 in\n{script}esac").chmod(0o755)
        keys = {"version": 1, "command": "./hutch", "verbs": {verb: verb + " ${{ name }}" for verb in base}}
        keys |= {"state": "~/.hutch", "registry": "~/.hutch/${{ name }}.json"}
        keys |= {"containers": {"labels": {"hutch": "${{ name }}"}}} if "box" in base["create"] else {}
        names = ["${{ name }}b"] * neighbour + ["${{ name }}"]
        made = [
            step
            for name in names
            for step in ({"tool": {"verb": "create", "name": name}}, {"put-data": {"name": name}})
        ]
        probe = {"promises": {"within": 1, **(asked or {})}}
        phases = [{"name": "made", "do": made}, {"name": "story", "do": steps, "expect": [probe]}]
        phases[1:1] = [{"name": "earlier", "do": list(earlier)}] if earlier else []
        manifest = write(tmp_path / "story.yaml", json.dumps({"version": 1, "phases": phases}))
        return play(manifest, tmp_path / "run", write(tmp_path / "tool.yaml", json.dumps(keys | (profile or {}))))

    return judge


def case(title, gives, steps, **keys):
    """`gives` is "passed", or a promise and a subject as `id/subject`, with a `?` in front for a question."""
    TESTED.add(gives.partition("/")[0])
    return pytest.param(gives, steps, keys, id=title)


def without(base, verb):
    return {name: body for name, body in base.items() if name != verb}


GROW = "echo quota 20 | save $N.quota"
NOTES = "key | save $N.notes"
CONVERT = "old=$(grep key $N.notes || key); printf 'converted\\n%s\\n' \"$old\""
CASES = [
    case("a reboot", "passed", REBOOT, neighbour=True),
    # Data.
    case("start deletes a key", "data/~/.hutch/NAME.key", REBOOT, start="rm $N.key"),
    case("start moves a key aside", "?data/~/.hutch/NAME.key", REBOOT, start="mv $N.key $N.bad; key | save $N.key"),
    case("start replaces a key", "?data/~/.hutch/NAME.key", REBOOT, start="key | save $N.key"),
    case(
        "a waiver settles it",
        "passed",
        REBOOT,
        start="key | save $N.key",
        profile={"sweep": {"waive": {"data/*.key": "new"}}},
    ),
    case(
        "start appends, rotates a log and compacts",
        "passed",
        REBOOT,
        create="echo made > $N.log",
        start="echo more >> $N.quota; gzip $N.log; { echo packed; cat $N.key; } > $N.pack; rm $N.key",
    ),
    case(
        "data that has moved is read back",
        "passed",
        REBOOT,
        profile={"data": IN_A_FILE},
        start="test ! -e $N.1.db || mv $N.1.db $N.2.db",
    ),
    case(
        "data that is read back excuses no other file",
        "?data/~/.hutch/NAME.key",
        REBOOT,
        profile={"data": IN_A_FILE},
        start="key | save $N.key",
    ),
    case(
        "a cut empties what our own check has written",
        "passed",
        [{"tool": {"verb": "create", "name": "${{ name }}c"}}, {"put-data": {"name": "${{ name }}c"}}, "power-cut"],
        profile={
            "works": [{"command": {"shell": "cd .hutch; test -e ${{ name }}.seen || date +%N > ${{ name }}.seen"}}]
        },
        asked={"waive": ["census", "destroy"]},
    ),
    case(
        "start deletes a binary key, and the data is read back",
        "?data/~/.hutch/NAME.key",
        REBOOT,
        profile={"data": IN_A_FILE},
        create=r"printf 'a\0b' | save $N.key",
        start="rm -f $N.key",
    ),
    case(
        "start drops a binary cache that the profile ignores",
        "passed",
        REBOOT,
        profile={"data": IN_A_FILE, "ignore": ["~/.hutch/*.init"]},
        create=r"printf 'a\0b' | save $N.init",
        start="rm -f $N.init",
    ),
    case(
        "start deletes a key, although the data is read back",
        "data/~/.hutch/NAME.key",
        REBOOT,
        profile={"data": IN_A_FILE},
        start="rm $N.key",
    ),
    case(
        "start writes a blank database",
        "data/the data of NAME",
        REBOOT,
        profile={"data": IN_A_FILE},
        start="echo blank > $N.1.db",
    ),
    case(
        "a put is not synced",
        "data/the data of NAME",
        ["put-data", "power-cut"],
        profile={"data": IN_A_FILE | {"put": {"run": ["sh", "-c", "echo ${{ value }} >> .hutch/${{ name }}.1.db"]}}},
    ),
    case(
        "start folds a WAL in",
        "passed",
        REBOOT,
        create=WITH_A_DATABASE,
        start=f"{SQL} 'pragma wal_checkpoint(truncate)'",
    ),
    case(
        "start deletes a WAL",
        "data/~/.hutch/NAME.db",
        REBOOT,
        base=FILES | {"status": "cat $N.json"},
        create=WITH_A_DATABASE,
        start="rm -f $N.db-wal $N.db-shm",
    ),
    case(
        "a rerun hides a loss",
        "data/~/.hutch/NAME.notes",
        KILLED,
        create=NOTES,
        change=f"{CONVERT} > $N.notes; sync $N.notes",
    ),
    case("a file is converted safely", "passed", KILLED, create=NOTES, change=f"{CONVERT} | save $N.notes"),
    case("a container is made anew on its volume", "passed", REBOOT, base=BOXES, profile={"env": {"FLAGS": "--rm"}}),
    case(
        "its volume is made anew too",
        "data/the data in the volume NAME",
        REBOOT,
        base=BOXES,
        profile={"env": {"FLAGS": "--rm"}},
        before_start="docker volume rm $N",
    ),
    # The entry and the limits.
    case(
        "status records that it is stopped",
        "passed",
        REBOOT,
        before_status="test -e /run/hutch-$N || ! test -e $N.json || entry small down",
        start="entry",
    ),
    case(
        "status changes a field",
        "entry/the field size of the entry of NAME",
        REBOOT,
        before_status="test -e /run/hutch-$N || ! test -e $N.json || entry tiny",
    ),
    case("start changes a field", "?entry/the field phase of the entry of NAME", REBOOT, start="entry small again"),
    case(
        "start drops the limits",
        "limits/the limits of the container NAME",
        REBOOT,
        base=BOXES,
        profile={"env": {"FLAGS": "--rm -m 64m"}},
        before_start="FLAGS=--rm",
    ),
    # A verb's job.
    case("a synced change lasts", "passed", CUT_AFTER, change=f"rm -f $N.key; {GROW}"),
    case("a cut undoes a number", "finished/~/.hutch/NAME.quota", CUT_AFTER, change="echo quota 20 1<> $N.quota"),
    case("a cut brings a key back", "finished/~/.hutch/NAME.key", CUT_AFTER, change="rm -f $N.key"),
    case(
        "a cut empties a file in a volume",
        "finished/doc in the volume NAME",
        [{"tool": "change"}, "power-cut"],
        base=BOXES,
        change="echo text > $(docker volume inspect -f '{{.Mountpoint}}' $N)/doc",
    ),
    case(
        "stop hides a refusal",
        "result/the state of the container NAME",
        [{"break-api": "POST /containers/*/stop"}, {"tool": "change"}],
        base=BOXES,
        change="docker stop $N || true",
    ),
    case(
        "a rerun finishes what a record of intent began",
        "passed",
        KILLED_LATE,
        status="! grep busy $N.json",
        change=f"entry small busy; {GROW}; entry",
    ),
    case(
        "a rerun skips the job",
        "census/~/.hutch/NAME.quota",
        KILLED_LATE,
        change=f"test ! -e $N.begun || exit 0; : | save $N.begun; {GROW}; rm $N.begun",
    ),
    case(
        "destroy is no way out",
        "rerun/the verb",
        KILLED_LATE,
        change=f"test ! -e $N.begun; : | save $N.begun; {GROW}; rm $N.begun",
    ),
    case(
        "a rerun leaves it broken",
        "works/the instance",
        KILLED_LATE,
        status="test ! -e /run/bad",
        change=f"test ! -e $N.begun || touch /run/bad; : | save $N.begun; {GROW}; rm $N.begun",
    ),
    # Coming back.
    case("start does not bring it back", "recovers/the instance", REBOOT, start="rm /run/hutch-$N"),
    case("nothing is there to bring it back", "?recovers/the instance", REBOOT, base=without(FILES, "start")),
    case(
        "a service is back without its listener",
        "census/the listener tcp 0.0.0.0:*",
        REBOOT,
        create=f"{LISTEN} sleep 1",
        start=f"touch deaf; {LISTEN}",
    ),
    case("status calls a dead instance healthy", "status/its claim", REBOOT, base=BOXES | {"status": "echo running"}),
    case(
        "a verb fails after a reboot",
        "works/`change`",
        REBOOT,
        asked={"then": "change"},
        create="touch /run/$N",
        change="test -e /run/$N",
    ),
    # Destroy.
    case(
        "destroy leaves nothing but a history and a trash",
        "passed",
        DESTROY,
        neighbour=True,
        before_status="rm -rf trash-*",
        create='echo "$(date) made $N" >> events; echo Host $N >> hosts',
        destroy='mkdir trash-$N; sed -i "/ $N\\$/d" hosts',
    ),
    case(
        "destroy takes the neighbour's key",
        "neighbour/~/.hutch/NAME.key",
        DESTROY,
        neighbour=True,
        destroy="rm $N*.key",
    ),
    case(
        "destroy takes the neighbour's line",
        "neighbour/~/.hutch/hosts",
        DESTROY,
        neighbour=True,
        create="echo Host $N >> hosts",
        destroy="sed -i /$N/d hosts",
    ),
    case("destroy leaves a line", "destroy/a line in ~/.hutch/hosts", DESTROY, create="echo Host $N >> hosts"),
    case(
        "destroy leaves a cron file",
        "destroy//etc/cron.d/NAME",
        DESTROY,
        create="mkdir -p /etc/cron.d; echo job > /etc/cron.d/$N",
    ),
    case(
        "destroy leaves an image",
        "destroy/the image hutch/NAME:latest",
        DESTROY,
        base=BOXES,
        create="docker tag outlast/busybox hutch/$N",
    ),
]


@pytest.mark.parametrize(("gives", "steps", "keys"), CASES)
def test_story(judged, gives, steps, keys):
    result = judged(steps, **keys)
    breach = result.failure and result.failure.breach
    mark = "?" if result.verdict == "inconclusive" else ""
    assert (f"{mark}{breach.promise}/{breach.subject}" if breach else result.verdict) == gives, text.explain(result)


def test_every_promise_has_a_story_that_breaks_it():
    assert promises.BY_ID.keys() <= TESTED


def test_a_question_has_the_lines_that_settle_it(judged):
    message = judged(REBOOT, start="key | save $N.key").failure.message
    assert re.search(r"`outlast accept question-\w+ --by-design --reason TEXT`", message)
    assert "waives `data/changes to ~/.hutch/NAME.key`" in message


SERVICE = "setsid sh -c '{}' $N >/dev/null 2>&1 &"


@pytest.mark.parametrize(
    ("later_life", "said"),
    [
        ("touch /run/hutch-$0; sleep 0.7; rm /run/hutch-$0", "it came up, and then went down again"),
        ("sleep 2; touch /run/hutch-$0; sleep 99", None),
    ],
)
def test_an_instance_must_stay_up_and_may_be_slow(judged, monkeypatch, later_life, said):
    """With no `within`, the wait lasts for as long as `start-limit` while the service lives."""
    monkeypatch.setattr(returns, "STAY_UP_S", 2)
    monkeypatch.setattr(returns.health, "START_LIMIT_S", 1)
    result = judged(REBOOT, base=FILES | {"start": SERVICE.format(later_life)}, asked={"within": 60})
    assert result.verdict == ("failed" if said else "passed"), text.explain(result)
    assert not said or said in result.failure.message


def test_a_crash_loop_does_not_pass(judged, monkeypatch):
    monkeypatch.setattr(returns, "STAY_UP_S", 5)
    service = "sh -c 'test ! -e /booted || { sleep 1; exit 1; }; touch /booted; sleep 999'"
    create = f"docker run -d --init --restart always --name $N -l hutch=$N outlast/busybox {service}; entry"
    result = judged(REBOOT, base=BOXES | {"create": create}, profile={"autostart": True}, asked={"within": 20})
    assert (result.verdict, result.failure.at) == ("failed", "story/recovers"), text.explain(result)


TESTED |= {"order", "settings"}  # Their stories take more than `case` can give.


def contest(rival, **hold):
    return [{"race": {"verb": "change", "rival-verb": rival, "same-instance": True, "exit": "any", "at": hold}}]


@pytest.mark.parametrize("has_a_lock", [False, True])
def test_two_verbs_on_one_instance_must_end_as_in_some_order(judged, has_a_lock):
    lock = "exec 9<.; flock 9" if has_a_lock else ":"
    lines = {"before_change": lock, "before_destroy": lock, "change": "entry large"}
    result = judged(contest("destroy", write="~/.hutch/*"), neighbour=True, **lines)
    assert result.verdict == ("passed" if has_a_lock else "failed"), text.explain(result)
    assert has_a_lock or (result.failure.at, result.failure.breach.subject) == ("story/order", "`change` and `destroy`")


def test_a_verb_that_loses_the_race_may_say_so(judged):
    change = "entry large; test -e $N.key || { rm $N.json; exit 1; }"
    assert judged(contest("destroy", write="~/.hutch/*"), change=change).verdict == "passed"


@pytest.mark.parametrize(
    ("start", "verdict"), [("entry", "passed"), ("mv $N.json $N.aside; entry; rm $N.aside", "failed")]
)
def test_a_start_that_is_struck_after_a_reboot_may_lose_nothing(judged, tmp_path, start, verdict):
    struck = {"tool": {"verb": "start", "interrupt": {"by": "KILL", "write": "~/.hutch/*"}}}
    result = judged([struck], earlier=REBOOT, asked={"since": "made"}, start=start)
    assert result.verdict == verdict, text.explain(result)
    assert not (tmp_path / "run/baselines").exists()


@pytest.mark.parametrize(("again", "verdict"), [("docker start $N", "passed"), ("docker rm $N; box", "failed")])
def test_an_instance_keeps_the_settings_that_it_was_given(judged, again, verdict):
    given = [{"tool": {"verb": "change", "args": "blue"}}]
    tool = BOXES | {"change": "docker rm -f $N; box -e COLOUR=$3", "start": again}
    result = judged(["kill-container"], base=tool, earlier=given, asked={"waive": "destroy"})
    assert result.verdict == verdict, text.explain(result)
    assert verdict == "passed" or result.failure.breach.subject == "the setting blue"


def test_one_baseline_serves_every_story_of_a_run(judged, tmp_path):
    for _ in range(2):
        assert judged(KILLED, change=GROW).verdict == "passed"
    assert len(list(tmp_path.glob("run/baselines/*/events.jsonl"))) == 2


def test_the_runs_of_a_baseline_fall_in_different_seconds_however_quick_the_tool_is(judged, monkeypatch, tmp_path):
    monkeypatch.setattr(baselines, "RUNS_APART_S", RUNS_APART_S)
    assert judged(KILLED, change="date +%s | sha256sum | save $N.stamp").verdict == "passed"
    logs = tmp_path.glob("run/baselines/*/events.jsonl")
    first, second = sorted(json.loads(log.read_text().splitlines()[0])["time"] for log in logs)
    assert second - first >= 1


def test_a_verb_that_fails_in_the_baseline_is_not_judged(judged):
    result = judged(KILLED, change=f"{GROW}; exit 1")
    assert result.verdict == "inconclusive"
    assert "`change` with no fault, is missing: `hutch change" in result.failure.message


def test_a_new_entry_that_records_how_it_came_about_gets_a_question(judged):
    first = '{\\"first\\": true}'
    create = (
        f'if test -e $N.key; then test -e $N.json || entry; else key | save $N.key; echo "{first}" | save $N.json; fi'
    )
    killed = {"verb": "create", "name": "${{ name }}c", "interrupt": {"by": "KILL", "rename": "~/.hutch/*.json"}}
    result = judged([{"tool": killed}], base=FILES | {"create": f"{create}; touch /run/hutch-$N"})
    assert result.verdict == "inconclusive", text.explain(result)
    assert "add first to `registry.ignore`" in result.failure.message


def statuses_run(result, tmp_path):
    return (tmp_path / "run" / result.folder / "events.jsonl").read_text().count("/hutch status ")


def test_a_command_that_hangs_is_not_tried_again(judged, monkeypatch, tmp_path):
    for module in (checks, recorder):
        monkeypatch.setattr(module, "HANG_S", 1)
    tool = without(FILES, "start")
    asked = {"within": 60, "waive": "destroy"}
    result = judged(REBOOT, tool, {"autostart": True}, asked=asked, before_status="test -e /run/hutch-$N || sleep 99")
    assert (result.failure.at, result.failure.breach.subject) == ("story/status", "its answer")
    logged = event_log.read(tmp_path / "run" / result.folder)
    assert sum(each.event == "command-end" and "ended at its limit" in each.message for each in logged) == 1


def test_an_instance_that_nothing_is_going_to_start_is_asked_about_at_once(judged, tmp_path):
    result = judged(REBOOT, without(FILES, "start"), neighbour=True, asked={"within": 60, "waive": "destroy"})
    assert [each.waivers for each in result.settlements] == [["recovers"]]
    assert statuses_run(result, tmp_path) == 2 + 3  # Each is seen to work, and is then looked at once.


def test_a_word_that_has_the_placeholder_in_it_does_not_name_the_instance(judged):
    result = judged(DESTROY, neighbour=True, create="echo HOSTNAME=hutch > common")
    assert result.verdict == "passed", text.explain(result)


def test_a_neighbours_process_is_no_sign_of_life(judged, monkeypatch):
    monkeypatch.setattr(returns.health, "START_LIMIT_S", 1)
    # The instance's own name may end in `b` too, so the neighbour is the one whose name is another's with `b` added.
    start = f"if test -e ${{N%b}}.json -a ${{N%b}} != $N; then {SERVICE.format('touch /run/hutch-$0; sleep 99')}\nfi"
    result = judged(REBOOT, FILES | {"start": start}, neighbour=True, asked={"within": 60})
    assert "NAME does not work after 1s" in result.failure.message


def test_one_record_waits_out_the_start_limit_once(judged, monkeypatch):
    monkeypatch.setattr(returns, "SHORT_WAIT_S", 0)
    result = judged(REBOOT, FILES | {"start": SERVICE.format("sleep 99")}, neighbour=True, asked={"within": 2})
    assert re.findall(r"does not work(?: after 2s)?", " ".join(each.message for each in result.settlements)) == [
        "does not work after 2s",
        "does not work",
    ], text.explain(result)


def test_a_start_that_drops_the_entry_when_docker_fails_and_then_makes_a_blank_one_has_lost_it(judged):
    start = "test -e $N.json || entry blank; docker start $N || { rm $N.json; exit 1; }"
    steps = [{"break-api": {"id": "no", "call": "POST /containers/*/start"}}]
    steps += [{"tool": {"id": "verb", "verb": "start", "exit": "any"}}, {"lift": "no"}]
    result = judged(steps, BOXES | {"start": start}, earlier=[{"stop-container": {"grace": 1}}])
    assert (result.verdict, result.failure.breach.subject) == ("failed", "the field size of the entry of NAME")


def test_a_racing_verb_that_fails_and_undoes_the_others_work_is_to_blame(judged):
    unless_overtaken = 'test "$old" = "$(cat $N.json)" || { rm $N.key; exit 1; }'
    change = f"old=$(cat $N.json); echo x > $N.tmp; rm -f $N.tmp; {unless_overtaken}; entry large"
    result = judged(contest("change", write="~/.hutch/*"), change=change, status="test -s $N.key")
    assert (result.verdict, result.failure.at) == ("failed", "story/order"), text.explain(result)


def test_a_clean_reboot_is_played_when_the_verdict_hangs_on_it(judged):
    """The key is replaced only after a crash, which leaves the mark that a clean shutdown would not."""
    keys = {"create": "touch /tmp/$N", "start": "test ! -e /tmp/$N || key | save $N.key"}
    result = judged([{"power-cut": {"lose": "nothing", "keep": "/tmp"}}], **keys)
    assert (result.verdict, result.failure.breach.subject) == ("failed", "~/.hutch/NAME.key"), text.explain(result)
