"""A correct tool passes its sweep whatever its files are called, and whatever becomes of a worker."""

import json
import shlex

import psutil
from support import until, write

TIN = """
#!/bin/sh
set -e; d=$HOME/.tin; mkdir -p $d
case $1 in
create) mkdir -p $d/$2; for file in @FILES@; do echo text > "$d/$2/$file"; done
        echo '{"size": 1}' > $d/$2.new; mv $d/$2.new $d/$2.json ;;
status) test -s $d/$2.json ;;
destroy) rm -rf $d/$2.json $d/$2.new $d/$2 ;;
esac
"""


def sweep_of(tmp_path, files):
    write(tmp_path / "tin", TIN.replace("@FILES@", files)).chmod(0o755)
    verbs = {verb: f"{verb} ${{{{ name }}}}" for verb in ("create", "status", "destroy")}
    keys = {"version": 1, "command": "./tin", "verbs": verbs, "state": "~/.tin", "registry": "~/.tin/${{ name }}.json"}
    return "sweep", "destroy", "--tool", write(tmp_path / "t.yaml", json.dumps(keys)), "--fault", "kill"


def test_a_files_name_is_never_read_as_a_template_a_variable_or_a_pattern(cli, tmp_path):
    names = ["{{ name }} ${{ values.id }} ${{ home }}", "$name ${home} $(x) `y`", "[id] *?, #a: b\\c'\""]
    cli(*sweep_of(tmp_path, shlex.join(names) + r""" "$(printf 'caf\351')" "$(printf 'two\nlines')" """))
    points = [row["point"] for row in json.loads((cli.latest / "sweep.json").read_text())["grid"]]
    assert all(any(word in point for point in points) for word in ("values.id", "$(x)", "#a", "caf", "lines"))


def test_a_job_whose_worker_is_killed_is_played_again_and_the_reports_agree(cli, tmp_path):
    running = cli.start(*sweep_of(tmp_path, "plain"), "-n", "1")
    until(lambda: list(cli.reports.glob("*/scenarios/*destroy-kill*/events.jsonl")))
    # The older workers are waiting with the tour's hosts.
    max(psutil.Process(running.pid).children(), key=psutil.Process.create_time).kill()
    said, _ = running.communicate(timeout=300)
    assert (running.returncode, cli.results["verdict"]) == (0, "passed"), said
    assert [one["verdict"] for one in cli.results["scenarios"] if one["retried"]] == ["inconclusive"]


def test_a_digest_of_the_time_is_noise_however_quick_the_tool_is(cli, tmp_path):
    """Git's commits have one. If both runs of the baseline fell in one second, it would look steady."""
    _, _, *options = sweep_of(tmp_path, "plain")
    tool = tmp_path / "tin"
    tool.write_text(tool.read_text().replace("echo text", "date +%s | sha256sum"))
    cli("sweep", "create", *options)
    assert cli.results["verdict"] == "passed"
