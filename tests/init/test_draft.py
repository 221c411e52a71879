"""`outlast init` with a tool's commands, on tools of several shapes."""

import re
import shlex
from pathlib import Path

import pytest
from support import BOXCTL, ROOT, build, write

from outlast.context.tool import find_here
from outlast.files import reader

NAME = "${{ name }}"
# It keeps its instances in SQLite, sets no label, and comes back only when it is told to.
KENNEL = """
#!/usr/bin/env python3
import os, sqlite3, subprocess, sys, time
verb, name = sys.argv[1:3]
home = os.path.expanduser("~/.local/share/the kennel")
os.makedirs(home, exist_ok=True)
open(f"{home}/kennel.lock", "w").close()
print(time.ctime(), verb, name, file=open(f"{home}/history", "a"))
database = sqlite3.connect(f"{home}/kennel.db", isolation_level=None)
database.execute("CREATE TABLE IF NOT EXISTS dogs (name TEXT, seen REAL, barks INTEGER)")
def docker(*words):
    subprocess.run(["docker", *words], check=True)
if verb == "add":
    open(sys.argv[3]).close()
    database.execute("INSERT INTO dogs VALUES (?, ?, 0)", (name, time.time()))
    docker("run", "--detach", "--init", "--name", f"dog-{name}-{os.getpid()}", "outlast/busybox", "sleep", "4242")
elif verb == "show":
    database.execute("UPDATE dogs SET seen = ?, barks = barks + 1 WHERE name = ?", (time.time(), name))
    docker("ps", "--all", "--filter", f"name={name}")
elif verb == "forget":
    database.execute("DELETE FROM dogs WHERE name = ?", (name,))
"""
SERVICES = """
#!/bin/sh
set -e
unit=~/.config/systemd/user/$2.service
case $1 in
    add)
        mkdir -p "${unit%/*}"
        printf '[Service]\\nExecStart=sleep 4242\\n[Install]\\nWantedBy=default.target\\n' > $unit
        systemctl --user enable --now "$2" ;;
    show) systemctl --user is-active "$2" ;;
    remove) systemctl --user disable --now "$2"; rm "$unit" ;;
esac
"""
# It runs one process for each project folder that its user has made. DELAY and FAULT are put in front of it.
HUTCH = """
set -e
home=~/.hutch/$2
serve() {
    setsid sh -c 'sleep $1; touch /run/$0; while :; do sleep 1; done' "$2" "$DELAY" </dev/null >/dev/null 2>&1 &
    echo "listening on $(shuf -i 2000-60000 -n 1)" > $home/endpoint
    echo "{\\"port\\": $(shuf -i 2000-60000 -n 1), \\"size\\": $1, \\"pid\\": $!}" > $home/entry.json
}
new_key() { od -An -N16 -tx1 /dev/urandom | tr -d ' ' > $home/key; }
case $1 in
    new) test -d ~/projects/$2; mkdir -p $home; new_key; serve 5 "$2" ;;
    start) test -d $home; if [ "$FAULT" ]; then new_key; : > $home/note; serve 1 "$2"; else serve 5 "$2"; fi ;;
    status) test -d $home; test -e /run/$2 ;;
    write) echo "$3" > $home/note ;;
    read) cat $home/note ;;
    drop) rm -r $home ;;
    *) exit 64 ;;
esac
"""
VALUE = "${{ value }}"


def hutch_flags(folder, delay=0, fault=""):
    tool = write(folder / "hutch", f"#!/bin/sh\nDELAY={delay} FAULT={fault}{HUTCH}")
    tool.chmod(0o755)
    words = ["--create", f"mkdir -p ~/projects/{NAME} && ./hutch new {NAME}", "--status", f"./hutch status {NAME}"]
    return ["init", "e2e", "--tool", "hutch", *words, "--destroy", f"./hutch drop {NAME}"]


def flags(program, create, status, destroy):
    lines = {"create": create, "status": status, "destroy": destroy}
    return [word for verb, line in lines.items() for word in (f"--{verb}", f"{shlex.quote(str(program))} {line}")]


def boxctl_flags(program):
    return flags(program, f"create {NAME}", f"{NAME} status", f"destroy {NAME} --yes")


def verdicts(cli):
    return {result["id"].partition("/")[2]: result["verdict"] for result in cli.results["scenarios"]}


def test_boxctls_draft_is_like_its_own_profile_and_catches_the_registry_wipe(cli, tmp_path):
    said = cli("init", "suite", "--tool", "boxctl", *boxctl_flags(BOXCTL.with_name("boxctl")), cwd=tmp_path)
    draft, by_hand = reader.read(tmp_path / "suite/fixtures/boxctl/tool.yaml"), reader.read(BOXCTL)
    for key in ("state", "boot", "autostart"):
        assert draft[key] == by_hand[key]
    assert draft["registry"] == {**by_hand["registry"], "format": "json"}
    assert draft["containers"]["labels"] == by_hand["containers"]["labels"]
    contracts, sweep = (shlex.split(line)[1:] for line in said.splitlines()[-2:])
    assert sweep[:2] == ["sweep", "--tool"]
    cli(contracts[0], "survives-reboot", *contracts[1:], "--exe", build("wipes-registry"), cwd=tmp_path, code=1)
    assert cli.only["failure"]["id"] == "entry"


def test_a_correct_tools_draft_has_its_glue_its_data_and_its_start_and_leaves_no_question(cli, tmp_path):
    data = ["--put", f"./hutch write {NAME} {VALUE}", "--get", f"./hutch read {NAME}"]
    assert "warning" not in cli(*hutch_flags(tmp_path), *data, cwd=tmp_path)
    draft = reader.read(tmp_path / "e2e/fixtures/hutch/tool.yaml")
    glue = {"run": "mkdir -p ${{ home }}/projects/" + NAME, "stand-in": "true"}
    assert draft["verbs"]["create"] == {"commands": [glue, f"new {NAME}"]}
    assert draft["verbs"]["start"] == f"start {NAME}"
    assert draft["data"] == {"put": f"write {NAME} {VALUE}", "get": f"read {NAME}"}
    assert draft["ignore"] == [f"~/.hutch/{NAME}/endpoint"]
    assert "port" in draft["registry"]["ignore"]


def test_what_a_broken_start_loses_is_never_ignored(cli, tmp_path):
    said = cli(*hutch_flags(tmp_path, fault="yes"), "--start", f"./hutch start {NAME}", cwd=tmp_path)
    assert f"replaced the content of ~/.hutch/{NAME}/key" in said
    assert "the entry differs in size" in said
    draft = reader.read(tmp_path / "e2e/fixtures/hutch/tool.yaml")
    assert draft["ignore"] == [f"~/.hutch/{NAME}/endpoint"]
    assert "size" not in draft["registry"]["ignore"]


@pytest.mark.full
def test_data_that_a_start_loses_is_drafted_with_a_warning(cli, tmp_path):
    data = ["--put", f"./hutch write {NAME} {VALUE}", "--get", f"./hutch read {NAME}"]
    assert "--get did not print the value any more" in cli(*hutch_flags(tmp_path, fault="yes"), *data, cwd=tmp_path)


@pytest.mark.parametrize(
    ("put", "get", "message"),
    [
        (f"true {VALUE}", f"./hutch status {NAME}", "--get does not print the value"),
        pytest.param(f"./hutch wrote {NAME} {VALUE}", "true", "correct --put", marks=pytest.mark.full),
        pytest.param(f"true {VALUE}", f"echo {VALUE}", "a value that was never put in", marks=pytest.mark.full),
        pytest.param(f"echo {VALUE} > shared", "cat shared", "no instance's own", marks=pytest.mark.full),
    ],
)
def test_put_and_get_that_could_not_show_a_loss_are_refused(cli, tmp_path, put, get, message):
    assert message in cli(*hutch_flags(tmp_path), "--put", put, "--get", get, cwd=tmp_path, code=3)
    assert not (tmp_path / "e2e").exists()


@pytest.mark.full
def test_a_slow_tool_is_waited_for_and_gets_a_longer_start_limit(cli, tmp_path):
    assert "warning" not in cli(*hutch_flags(tmp_path, delay=42), cwd=tmp_path)
    draft = reader.read(tmp_path / "e2e/fixtures/hutch/tool.yaml")
    assert int(draft["start-limit"].removesuffix("s")) > 120


@pytest.mark.full
def test_a_database_a_history_and_names_with_spaces_and_a_fault_that_is_not_hidden(cli, tmp_path):
    project = tmp_path / "my project"
    write(project / "the kennel", KENNEL).chmod(0o755)
    write(project / "breeds.txt", "any")
    words = flags("./the kennel", f"add {NAME} breeds.txt", f"show {NAME}", f"forget {NAME}")
    words += ["--destroy", f"docker rm --force $(docker ps -aq --filter name={NAME})"]
    assert "with --start" in cli("init", "e2e", "--tool", "kennel", *words, cwd=project)
    draft = reader.read(project / "e2e/fixtures/kennel/tool.yaml")
    home = "~/.local/share/the kennel"
    assert draft["command"] == "../../../the kennel"
    assert (draft["state"], draft["ignore"]) == ([home], [f"{home}/history", f"{home}/kennel.lock"])
    query = 'SELECT * FROM "dogs" WHERE "name" = :name'
    assert draft["registry"] == {"file": f"{home}/kennel.db", "format": "sqlite", "query": query, "ignore": ["seen"]}
    assert draft["containers"] == {"names": f"dog-{NAME}-*"}
    assert draft["autostart"] == "false"
    cli("run", "kennel/status-changes-nothing", cwd=project / "e2e", code=1)
    assert cli.only["failure"]["probe"] == "unchanged"


@pytest.mark.parametrize(
    ("script", "remedy"),
    [
        ('echo "do not run me as root" >&2; exit 1', "--user"),
        ("docker run alpine:3.20 true", "--allow network"),
        ("echo ModuleNotFoundError >&2; exit 1", "before it goes in --setup CMD"),
        pytest.param("true", "tells a working instance from one that was never made", marks=pytest.mark.full),
    ],
)
def test_a_tool_that_cannot_be_drafted_gets_a_remedy_and_nothing_is_written(cli, tmp_path, script, remedy):
    tool = write(tmp_path / "bin/tool", f"#!/bin/sh\ntouch {tmp_path}-ran\n{script}")
    tool.chmod(0o755)
    assert remedy in cli("init", tmp_path / "new", "--tool", "t", *flags(tool, NAME, NAME, NAME), cwd="/", code=3)
    assert not (tmp_path / "new").exists()
    assert not tmp_path.with_name(f"{tmp_path.name}-ran").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--create", f"t {NAME}"], "give --status and --destroy too"),
        (flags("true", "a", NAME, NAME), "--create must have ${{ name }}"),
        (flags("true", f"{NAME} 'open", "b", "c"), "no closing quotation"),
        (flags("true", NAME, "${{ nmae }}", "c"), "--status has a placeholder"),
        (flags("no-such-tool", NAME, NAME, NAME), "is not on PATH"),
        ([*flags("true", NAME, NAME, NAME), "--put", f"true {VALUE}"], "give --put and --get together"),
        ([*flags("true", NAME, NAME, NAME), "--put", "true", "--get", "true"], "--put must have ${{ value }}"),
        (flags("true", NAME, VALUE, NAME), "--status has a placeholder"),
        ([*flags("true", NAME, NAME, NAME), "--host", "local"], "on a disposable host"),
        ([*flags("true", NAME, NAME, NAME), "--user", "No One"], "user"),
    ],
)
def test_mistakes_in_the_flags(cli, tmp_path, words, message):
    assert message in cli("init", tmp_path / "new", "--tool", "t", *words, code=2)
    assert not (tmp_path / "new").exists()


@pytest.mark.full
def test_a_user_service_that_does_not_linger_is_drafted_as_a_fault(cli, tmp_path):
    tool = write(tmp_path / "services", SERVICES)
    tool.chmod(0o755)
    words = ["init", "--tool", "services", *flags(tool, f"add {NAME}", f"show {NAME}", f"remove {NAME}")]
    assert "pass --user" in cli(*words, cwd=tmp_path, code=3)
    assert "did not come back" in cli(*words, "--user", "dev", cwd=tmp_path)
    cli("run", "services/survives-logout", cwd=tmp_path, code=1)
    assert cli.only["failure"]["id"] == "recovers"


@pytest.mark.full
def test_boxctls_draft_passes_the_contracts_and_that_of_a_broken_build_hides_nothing(cli, tmp_path):
    cli("init", "good", "--tool", "boxctl", *boxctl_flags(BOXCTL.with_name("boxctl")), cwd=tmp_path)
    cli("run", "--suite", "contracts", "-n", "2", cwd=tmp_path / "good")
    assert len(verdicts(cli)) == 13
    broken = build("status-writes")
    cli("init", "bad", "--tool", "boxctl", "--create", f"{broken} gateway start", *boxctl_flags(broken), cwd=tmp_path)
    cli("run", "boxctl/status-changes-nothing", cwd=tmp_path / "bad", code=1)
    assert cli.only["failure"]["probe"] == "unchanged"


@pytest.mark.full
def test_composes_draft_gives_the_verdicts_of_its_own_profile(cli, tmp_path):
    project = f"--file {ROOT}/fixtures/compose/compose.yaml --project-name {NAME}"
    words = flags(find_here("docker-compose"), f"{project} up --detach", f"{project} ps", f"{project} down --volumes")
    cli("init", "--tool", "compose", *words, cwd=tmp_path)
    cli("run", "--suite", "contracts", "-n", "2", cwd=tmp_path, code=1)
    assert [name for name, verdict in verdicts(cli).items() if verdict != "passed"] == ["status-with-engine-hung"]


def postgres(program):
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}")))


@pytest.mark.full
def test_postgresql_on_its_default_port_is_drafted_as_single_and_survives_a_reboot(cli, tmp_path):
    control = f"{postgres('pg_ctl')} -D {NAME}"
    start = f"{control} -o '-k /tmp' -l {NAME}.log start"
    commands = ["--create", f"{control} initdb", "--create", start, "--status", f"{control} status", "--start", start]
    commands += ["--destroy", f"{control} stop", "--destroy", f"rm -rf {NAME} {NAME}.log"]
    said = cli("init", "--tool", "pg", "--user", "dev", *commands, cwd=tmp_path)
    assert "the draft has `single: true`" in said
    assert reader.read(tmp_path / "fixtures/pg/tool.yaml")["single"] == "true"
    # The draft has no `data`, and every start rewrites this binary file.
    said = cli("run", "survives-reboot", "--tool", "pg", cwd=tmp_path, code=3)
    assert "pg_control was replaced" in said
    question = re.search(r"question-\w+", said)[0]
    cli("accept", question, "--by-design", "--reason", "A checkpoint rewrites them", cwd=tmp_path)
    cli("run", "survives-reboot", "--tool", "pg", cwd=tmp_path)


# It has one instance, which no command names, a daemon, and a log with a random name.
LONER = """
#!/bin/sh
set -e
case $1 in
    daemon) mkdir -p ~/.loner; sync ~; touch /run/loner.sock; exit ;;
esac
test -e /run/loner.sock || { echo "unix:///run/loner.sock refused connection" >&2; exit 1; }
cd ~/.loner
case $1 in
    up) date > "$(mktemp out-XXXXXXXX.log)"; echo yes > made.tmp; sync made.tmp; mv made.tmp made; sync . ;;
    show) cat made ;;
    down) rm -f made made.tmp; sync . ;;
esac
"""


def test_a_client_with_no_daemon_is_told_to_give_boot_and_a_lone_instance_needs_no_name_and_no_waiver(cli, tmp_path):
    tool = write(tmp_path / "loner", LONER)
    tool.chmod(0o755)
    words = ["init", "e2e", "--tool", "loner", "--create", f"{tool} up", "--status", f"{tool} show"]
    words += ["--destroy", f"{tool} down"]
    said = cli(*words, cwd=tmp_path, code=3)
    assert ("--boot CMD" in said, "--allow network" in said) == (True, False)
    cli(*words, "--boot", f"{tool} daemon", cwd=tmp_path)
    profile = reader.read(tmp_path / "e2e/fixtures/loner/tool.yaml")
    assert (profile["single"], profile["ignore"]) == ("true", ["~/.loner/out-*.log"])
    with (tmp_path / "e2e/scenarios/loner.yaml").open("a") as catalogue:
        catalogue.write("  - {manifest: survives-reboot, id: again}\n")
    cli(
        "run",
        "again",
        "survives-power-cut",
        "destroy-leaves-nothing",
        "full-disk",
        "--tool",
        "loner",
        cwd=tmp_path / "e2e",
    )
    cli("sweep", "destroy", "--tool", "loner", "--fault", "power-cut", cwd=tmp_path / "e2e")


SSH_BLOCK = r'printf "# Start $2\nHost $2\n  Port 22\n# End $2\n" >> config', r"/^# Start $2\$/,/^# End $2\$/d"
CSV_LINE = 'echo "$$,$2,small" >> config', "/,$2,/d"
XML_ELEMENT = (
    r"""test -e config || printf '<all>\n</all>\n' > config; sed -i "1a <one name='$2'/>" config""",
    "/'$2'/d",
)
GIT_SECTION = r'printf "[$2]\n\tbare = false\n" >> config', r"/^\[$2\]/,+1d"


@pytest.mark.parametrize(
    ("lines", "form"),
    [
        (SSH_BLOCK, "text"),
        pytest.param(CSV_LINE, "text", marks=pytest.mark.full),
        pytest.param(XML_ELEMENT, "xml", marks=pytest.mark.full),
        pytest.param(GIT_SECTION, "ini", marks=pytest.mark.full),
    ],
)
def test_a_shared_file_is_drafted_in_its_format_and_a_numbered_one_is_passed_over(cli, tmp_path, lines, form):
    add, drop = lines
    numbered = r'echo "{\"name\": \"$2\"}" > $2.1.base.json'
    cases = f'add) {add}; {numbered} ;; show) grep -q $2 config ;; drop) sed -i "{drop}" config; rm $2.* ;; *) false'
    program = write(tmp_path / "hosts", f"#!/bin/sh\nset -e; mkdir -p .hosts; cd .hosts; case $1 in {cases} ;; esac")
    program.chmod(0o755)
    cli("init", "e2e", "--tool", "hosts", *flags(program, f"add {NAME}", f"show {NAME}", f"drop {NAME}"), cwd=tmp_path)
    registry = reader.read(tmp_path / "e2e/fixtures/hosts/tool.yaml")["registry"]
    assert (registry["file"], registry["format"]) == ("~/.hosts/config", form)
    cli("run", "destroy-leaves-nothing", "--tool", "hosts", cwd=tmp_path / "e2e")


def test_a_daemon_that_stays_in_the_foreground_is_drafted_with_its_words(cli, tmp_path):
    program = ROOT / "tests/toy/served.py"
    words = flags(program, f"create {NAME}", f"status {NAME}", f"destroy {NAME}")
    cli("init", "e2e", "--tool", "served", *words, "--boot", f"{program} serve", cwd=tmp_path)
    draft = reader.read(tmp_path / "e2e/fixtures/served/tool.yaml")
    assert (draft["boot"], draft["autostart"]) == ([{"args": "serve", "ready": "ready to serve"}], "true")
    listed = (tmp_path / "e2e/scenarios/served.yaml").read_text()
    assert ("status-with-daemon-down" in listed, "engine" in listed) == (True, False)


def test_a_tool_that_keeps_its_instances_only_in_a_folder_for_caches_has_that_for_its_state(cli, tmp_path):
    cases = "add) echo made > $2.txt ;; show) test -e $2.txt ;; drop) rm $2.txt ;; *) false"
    script = f"#!/bin/sh\nset -e; mkdir -p .cache/kept; cd .cache/kept; case $1 in {cases} ;; esac"
    program = write(tmp_path / "kept", script.replace("$2.txt", "$(echo $2 | md5sum | cut -c1-32)"))
    program.chmod(0o755)
    cli("init", "e2e", "--tool", "kept", *flags(program, f"add {NAME}", f"show {NAME}", f"drop {NAME}"), cwd=tmp_path)
    assert reader.read(tmp_path / "e2e/fixtures/kept/tool.yaml")["state"] == ["~/.cache/kept"]


# Each command writes a new log, which names the instance and has no times, in a folder that holds no state.
CHATTY = """
#!/bin/sh
set -e
mkdir -p ~/.chatty ~/LOGS
echo "argv $1 $2" > "$(mktemp ~/LOGS/run-XXXXXXXX.log)"
case $1 in
    up) echo yes > ~/.chatty/$2; echo made > ~/LOGS/$2.log ;;
    show) cat ~/.chatty/$2 ;;
    down) rm -f ~/.chatty/$2 ~/LOGS/$2.log ;;
esac
"""


@pytest.mark.parametrize(
    ("folder", "ignored"), [(".npm/_logs", ["~/.npm"]), (".chatty-runs", ["~/.chatty-runs/run-*.log"])]
)
def test_logs_outside_the_state_are_no_leftovers(cli, tmp_path, folder, ignored):
    tool = write(tmp_path / "chatty", CHATTY.replace("LOGS", folder))
    tool.chmod(0o755)
    cli("init", "e2e", "--tool", "chatty", *flags(tool, f"up {NAME}", f"show {NAME}", f"down {NAME}"), cwd=tmp_path)
    profile = reader.read(tmp_path / "e2e/fixtures/chatty/tool.yaml")
    assert (profile["state"], profile.get("ignore")) == (["~/.chatty"], ignored)
    cli("sweep", "destroy", "--tool", "chatty", "--fault", "kill", cwd=tmp_path / "e2e")


FOLDERS = """#!/bin/sh
case $1 in
    up) mkdir -p ~/.folders/$2; printf '\\0 a placeholder' > ~/.folders/$2/a; printf 'OWN' > ~/.folders/$2/b ;;
    show) test -s ~/.folders/$2/b ;;
    down) rm -rf ~/.folders/$2 ;;
esac
"""


@pytest.mark.parametrize(
    ("own", "registry"),
    [("\\0 the same", "none"), ("\\0 '$2'", {"file": f"~/.folders/{NAME}/b", "format": "opaque"})],
)
def test_bytes_that_every_instance_has_are_not_its_registry(cli, tmp_path, own, registry):
    tool = write(tmp_path / "folders", FOLDERS.replace("OWN", own))
    tool.chmod(0o755)
    cli("init", "e2e", "--tool", "folders", *flags(tool, f"up {NAME}", f"show {NAME}", f"down {NAME}"), cwd=tmp_path)
    assert reader.read(tmp_path / "e2e/fixtures/folders/tool.yaml")["registry"] == registry
