"""A red run explains itself, in every report, with no secret and with the tool's output as text."""

import base64
import json
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import tarfile
import time
import urllib.parse
from xml.etree import ElementTree

import pytest
from support import ROOT, TOY, assert_reports_agree, copy_suite, story, until, write

SECRET = 'p@ss/w0rd "quoted" +é&<tail>'
SHAPED = "ghp_" + "a1B2" * 9
HOSTILE = r"""printf '<script>document.title="owned"</script><img src="http://127.0.0.1:9/x">\n'
printf '::error::injected\n  ::stop-commands::x\n##[error]old\n```\n# heading | [link](http://x.invalid) @someone\n'
printf '\033]0;title\007\033[2J\033[31mred\000\001\377\376]]>\r::warning::after a return\n'
"""
LEAKY = """
echo "$TOY_TOKEN"; printf %s "$TOY_TOKEN" | base64; printf 'user:%s' "$TOY_TOKEN" | base64 -w 20
python3 -c 'import json, os, urllib.parse as u; t = os.environ["TOY_TOKEN"]
print(json.dumps(t), u.quote(t), u.quote_plus(t))'
printf %s "$TOY_TOKEN" | head -c 9; sleep 0.2; printf '%s\\n' "$TOY_TOKEN" | tail -c +10
echo "$TOY_TOKEN" >> ~/.toy/toys.json; echo ghp_$(printf a1B2%.0s 1 2 3 4 5 6 7 8 9)
docker run --name talker -e TOY_TOKEN --network none outlast/busybox sh -c 'echo "$TOY_TOKEN"' >&2
sh -c 'sleep 4242; :' "$TOY_TOKEN" >/dev/null 2>&1 &
"""


def test_a_failure_on_the_terminal(cli):
    said = cli("run", "boxctl/post-reboot-recovery", "--build", "wipes-registry", code=1)
    for part in (
        "ok   phase onboard",
        "manifests/post-reboot-recovery.yaml:16: simulated reboot/registry-entry: the registry entry of",
        '  expected: {"created"',
        "  observed: (no entry)",
        "was first changed by `tool: {verb: status, exit: any, within: 30s}`, in the phase 'simulated reboot'",
        "| ~ file ~/.boxctl/boxes.json",
        "| removed a stale registry entry",
    ):
        assert part in said
    assert "tool: create" not in said
    assert "\x1b" not in said
    evidence = {name.rpartition(".txt")[0].split(".")[-1] for name in cli.only["attachments"]}
    assert evidence == {"processes", "engine-events", "inspect", "logs"}
    assert " die (exit 0)" in (cli.latest / cli.only["folder"] / "engine-events.txt").read_text()
    cli(*shlex.split(re.search("rerun: outlast (.*)", said)[1]), code=1)
    assert cli.only["build"] == "wipes-registry"


@pytest.fixture
def mixed(cli, tmp_path):
    """A run under xdist with every verdict, hostile output and leaked secrets."""
    home = tmp_path / "suite"
    shutil.copytree(TOY.parent, home / "fixtures/toy")
    story(home / "manifests/green.yaml", [{"shell": HOSTILE}])
    story(home / "manifests/hostile.yaml", [{"shell": HOSTILE}], [{"output": "absent"}])
    story(home / "manifests/leaky.yaml", [{"shell": LEAKY}], [{"secrets": {}}, "registry-entry"], [{"tool": "create"}])
    story(home / "manifests/unsure.yaml", ["stop-container"])
    write(
        home / "scenarios/test_it.py",
        "from os import environ\ndef test_it(scenario):\n    print(environ)\n    assert environ['TOY_TOKEN'] == ''",
    )
    entries = "green, hostile, leaky, unsure, {manifest: green, id: gpu, needs: gpu}, {test: 'test_it.py::test_it'}"
    known = "{at: main/output, matches: lacks, reason: '<b>so</b>'}"
    entries += f", {{manifest: hostile, id: known, suites: pr, known-failure: {known}}}"
    write(home / "scenarios/toy.yaml", f"version: 1\ntool: toy\nscenarios: [{entries}]")
    return cli("run", "-n", "2", code=1, cwd=home, env={"TOY_TOKEN": SECRET})


def test_reports(cli, mixed, tmp_path):
    verdicts = ["passed", "failed", "failed", "inconclusive", "skipped", "failed", "known-failure"]
    assert [one["verdict"] for one in cli.results["scenarios"]] == verdicts
    assert_reports_agree(cli)
    check_secrets(cli, mixed)
    check_text_stays_text(cli, mixed)
    check_allure(cli.latest / "allure-results")
    check_page(cli.latest / "report.html", tmp_path)
    check_logs(cli, tmp_path)


def check_secrets(cli, said):
    assert "TOY_TOKEN is in the stdout of" in said
    forms = [SECRET, SECRET[:9], "w0rd", json.dumps(SECRET)[1:-1], urllib.parse.quote(SECRET), SHAPED]
    forms += [
        base64.b64encode(SECRET.encode()).decode()[:24],
        base64.b64encode(f"user:{SECRET}".encode()).decode()[20:40],
    ]
    written = {path: path.read_text() for path in cli.reports.rglob("*") if path.is_file()}
    assert sum("[redacted]" in content for content in written.values()) > 8
    for path, content in {**written, "terminal": said}.items():
        assert not [form for form in forms if form in content], path


def check_text_stays_text(cli, said):
    summary = (cli.latest / "summary.md").read_text()
    for content in (said, summary, cli("logs", "--level", "debug")):
        assert "injected" in content
        assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f]", content)
    outside_code = re.sub(r"`[^`\n]*`", "", re.sub(r"(?ms)^(`{3,})text$.*?^\1$", "", summary))
    assert not re.search("<|@someone|heading|injected", outside_code)
    failure = ElementTree.parse(cli.latest / "junit.xml").find(".//testcase[@name='toy/hostile']/failure")
    assert "<script>" in failure.text


def check_allure(folder):
    entries = {
        entry["name"]: entry for path in folder.glob("*-result.json") for entry in [json.loads(path.read_text())]
    }
    leaky = entries["toy/leaky"]
    assert [step["name"] for step in leaky["steps"]] == ["phase: given", "phase: main"]
    assert [step["status"] for step in leaky["steps"][1]["steps"]] == ["passed", "failed", "failed"]
    assert {"talker.logs.txt", "processes.txt", "state diff"} <= {one["name"] for one in leaky["attachments"]}
    assert all((folder / one["source"]).is_file() for one in leaky["attachments"])
    assert {"name": "tag", "value": "pr"} in entries["toy/known"]["labels"]
    assert "toy 1.2.3" in (folder / "environment.properties").read_text()
    categories = json.loads((folder / "categories.json").read_text())
    for entry in (entry for entry in entries.values() if entry["status"] != "passed"):
        assert (
            sum(bool(re.fullmatch(one["messageRegex"], entry["statusDetails"]["message"])) for one in categories) == 1
        )


def check_page(page, tmp_path):
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    flags += [
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/chromium",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    argv = ["unshare", "--net", "chromium", *flags, "--dump-dom", page.as_uri()]
    dom = subprocess.run(argv, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>Outlast: failed</title>" in dom
    assert "&lt;script&gt;document.title" in dom
    tags = set(re.findall(r"<(\w+)", dom))
    assert not tags & {"script", "img", "iframe", "object"}
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'<[^<>]* (?:href|src)="([^"]*)"', dom))
    assert dom.index("3 failed, 1 inconclusive") < dom.index('id="grid"') < dom.index("Timelines")


def check_logs(cli, tmp_path):
    errors = [
        json.loads(line) for line in cli("logs", "--json", "--level", "error", "--scenario", "leaky").splitlines()
    ]
    assert {(event["scenario"], event["level"], event["version"]) for event in errors} == {("toy/leaky", "error", 1)}
    found = cli("logs", "--run", cli.latest.name, "--scenario", "toy/green", "--grep", "AFTER A RETURN")
    assert "toy/green stdout: " in found
    assert "did you mean 'toy/leaky'" in cli("logs", "--scenario", "toy/leeky", code=2)
    cli("logs", "--export", tmp_path / "bug.tar.gz", "--scenario", "leaky")
    with tarfile.open(tmp_path / "bug.tar.gz") as archive:
        names = archive.getnames()
    assert {"results.json", "events.jsonl", "talker.logs.txt"} <= {name.rpartition("/")[2] for name in names}
    assert not [name for name in names if "hostile" in name]
    assert "already there" in cli("logs", "--export", tmp_path / "bug.tar.gz", code=2)


def test_a_killed_run_has_its_story_and_ci_gets_a_heartbeat(cli, tmp_path):
    manifest = story(tmp_path / "s.yaml", [{"shell": "echo the last words; sleep 4242"}])
    run = cli.start("run", manifest, "--tool", TOY, env={"OUTLAST_HEARTBEAT": "2"})
    next(line for line in run.stdout if re.match(r"\.\.\. 0 of 1 done; running: toy/s \(main, \d+s\)", line))
    until(lambda: "stdout: the last words" in cli("logs", "--level", "debug"))
    run.kill()
    run.communicate()
    assert "stdout: the last words" in cli("logs", "--level", "debug")
    cli("clean")


def test_trouble_with_evidence_does_not_replace_the_failure(cli, tmp_path):
    script = "docker run --name mute --log-driver none --network none outlast/busybox true"
    cli("run", story(tmp_path / "s.yaml", [{"shell": script}], [{"file": "nothing"}]), "--tool", TOY, code=1)
    assert cli.only["failure"]["probe"] == "file"
    assert "could not gather evidence on mute" in cli.only["notes"][0]


@pytest.mark.full
def test_a_flood_of_output_keeps_its_head_and_tail_and_little_else(cli, tmp_path):
    script = "echo the head; yes 0123456789012345678901234567890123456789 | head -c 100M; echo; echo the tail"
    manifest = story(tmp_path / "s.yaml", [{"shell": {"script": script, "timeout": "10m"}}], [{"output": "absent"}])
    cli("run", manifest, "--tool", TOY, env={"TOY_TOKEN": SECRET}, code=3)
    assert "was cut" in cli.only["failure"]["message"]
    assert sum(path.stat().st_size for path in cli.latest.rglob("*")) < 5_000_000
    kept = (cli.latest / cli.only["folder"] / "001.out.txt").read_text()
    assert re.fullmatch(r"(?s)the head\n.*bytes cut.*\nthe tail\n", kept)


def test_old_runs_are_pruned(cli):
    old = [cli.reports / f"2001010{day}-000000-abcdef" for day in (1, 2, 3)]
    for folder in (*old, cli.reports / "mine", cli.reports / "20010104-000000-abcdef"):
        folder.mkdir(parents=True)
    for folder in (*old, cli.reports / "mine"):
        os.utime(folder, (0, 0))
    cli("run", "--suite", "none", code=3, env={"OUTLAST_KEEP_RUNS": "3"})
    assert [folder.exists() for folder in old] == [False, False, True]
    cli("run", "--suite", "none", code=3, env={"OUTLAST_KEEP_RUNS": "1"})
    kept = {path.name for path in cli.reports.iterdir()}
    assert {"mine", "20010104-000000-abcdef"} <= kept
    assert old[2].name not in kept
    assert "OUTLAST_KEEP_RUNS" in cli("run", "--suite", "none", code=2, env={"OUTLAST_KEEP_RUNS": "many"})


@pytest.mark.parametrize("room", ["4k", "48k"])
def test_a_full_report_disk_gets_one_clear_line(cli, tmp_path, room):
    cli.reports.mkdir()
    mount = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs -o size={room} none {cli.reports} && exec "$@"', "sh"]
    manifest = story(tmp_path / "s.yaml", [{"shell": "seq 100000"}])
    said = cli("run", manifest, "--tool", TOY, code=3, prefix=mount)
    assert re.fullmatch("outlast: cannot write .*No space left on device", said.splitlines()[-1])
    assert not cli.tokens()


class Terminal:
    """`outlast` on a pseudo-terminal."""

    def __init__(self, cli, *words, env=None):
        self.master, slave = pty.openpty()
        argv = ["setsid", "--ctty", "--wait", *cli.argv(*words)]
        env = {**cli.env, "TERM": "xterm", "COLUMNS": "120", **(env or {})}
        self.process = subprocess.Popen(argv, stdin=slave, stdout=slave, stderr=slave, env=env, cwd=ROOT)
        os.close(slave)
        self.screen = ""

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text not in self.screen:
            assert select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0], self.screen
            self.screen += os.read(self.master, 65536).decode(errors="replace")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_live_progress_and_colour(cli, tmp_path, no_color):
    terminal = Terminal(
        cli, "run", story(tmp_path / "s.yaml", [{"shell": "sleep 1"}]), "--tool", TOY, env={"NO_COLOR": no_color}
    )
    terminal.expect("report: ")
    assert terminal.process.wait() == 0
    assert re.search(r"running  toy/s \(main, \ds\)", terminal.screen)
    assert bool(re.search(r"\x1b\[[\d;]*3[1-8][\d;]*m", terminal.screen)) == (not no_color)


def test_shell_on_failure(cli, tmp_path):
    manifest = story(tmp_path / "s.yaml", [{"tool": "create"}], [{"file": "nothing"}])
    terminal = Terminal(cli, "run", manifest, "--tool", TOY, "--shell-on-failure")
    terminal.expect("outlast:~")
    os.write(terminal.master, b'echo "$TOY_MOOD-$($TOOL status $NAME)"; exit\n')
    terminal.expect("calm-running")
    terminal.expect("report: ")
    assert terminal.process.wait() == 1
    assert "needs a terminal" in cli(
        "run", manifest, "--tool", TOY, "--shell-on-failure", code=2, prefix=["setsid", "--wait"]
    )


def test_a_known_failure_gets_its_shell_too(cli, tmp_path):
    home = copy_suite(tmp_path / "suite")
    story(home / "manifests/s.yaml", [{"tool": "create"}], [{"file": "nothing"}])
    entry = {"manifest": "s", "known-failure": {"at": "main/file", "matches": "nothing", "reason": "It is not made"}}
    write(home / "scenarios/more.yaml", json.dumps({"version": 1, "tool": "boxctl", "scenarios": [entry]}))
    terminal = Terminal(cli, "run", home / "scenarios/more.yaml", "--shell-on-failure")
    terminal.expect("outlast:~")
    os.write(terminal.master, b"exit\n")
    terminal.expect("known-failure")
    assert terminal.process.wait() == 0
