"""`sweep --resume` counts earlier results only while all that the tool has used on the machine is unchanged."""

import json
import os
import shutil
import subprocess

import pytest
from support import git, until, write

from outlast.model import sweeps
from outlast.model.sweeps import Swept
from outlast.player.scenario import load_profile
from outlast.run.listener import Listener
from outlast.run.run_folder import RunFolder
from outlast.run.settings import Execution
from outlast.sweep.builds import Build

# The command is a shim. It runs a link, which leads to a script, which imports from outside the project.
SHIM = '#!/bin/sh\nexec /usr/bin/python3 "$(dirname "$0")/../../links/current/main.py" "$@"\n'
MAIN = """
import os, subprocess, sys
top = os.path.realpath(__file__ + "/../..")
sys.path.append(os.environ["LIBRARY"])
import store
verb, name = (sys.argv + ["", ""])[1:3]
entry = os.path.expanduser(f"~/.tin/{name}")
if verb == "create":
    store.save(entry)
    subprocess.run(["tin-helper"], check=True)
    subprocess.Popen(["sh", "-c", f"cd /; . {top}/daemon/code.sh"], start_new_session=True).wait()
if verb == "status":
    sys.exit(not os.path.exists(entry))
if verb == "destroy":
    if os.path.exists(entry + ".old"):
        import on_error
    elif os.path.exists(entry):
        os.rename(entry, entry + ".old")
    else:
        sys.exit()
    os.unlink(entry + ".old")
"""
STORE = """
import os
def save(entry):
    os.makedirs(os.path.dirname(entry), exist_ok=True)
    print('{"size": 1}', file=open(entry, "w"))
"""
SWEEP = ("sweep", "destroy", "--tool", "tin", "--fault", "kill")


@pytest.fixture
def project(tmp_path, monkeypatch):
    top = tmp_path / "machine/project"
    verbs = {verb: verb + " ${{ name }}" for verb in ("create", "status", "destroy")}
    profile = {"version": 1, "command": "./tin", "verbs": verbs, "state": "~/.tin"}
    profile["registry"] = {"file": "~/.tin/${{ name }}", "format": "json"}
    profile |= {"env": {"LIBRARY": str(top.parent / "library")}}
    write(top / "fixtures/tin/tool.yaml", json.dumps(profile))
    write(top / "fixtures/tin/tin", SHIM).chmod(0o755)
    for release in ("v1", "v2"):
        write(top / release / "main.py", MAIN)
    write(top / "v1/on_error.py", "")
    write(top / "daemon/code.sh", "true")
    write(top / "links/README", "")
    (top / "links/current").symlink_to("../v1")
    write(top.parent / "library/store.py", STORE)
    subprocess.run(["/usr/bin/python3", "-m", "compileall", "-q", top.parent / "library"], check=True)
    write(top.parent / "late/tin-helper", "#!/bin/sh").chmod(0o755)
    (top.parent / "early").mkdir()
    monkeypatch.setenv("PATH", f"{top.parent}/early:{top.parent}/late:{os.environ['PATH']}")
    write(top / "target/unread.bin", "")
    os.truncate(top / "target/unread.bin", 50 << 30)
    git(top, "init", "--quiet")
    return top


def report_of(cli):
    return sweeps.load(cli.latest / "sweep.json")


def kills_played(cli):
    return [folder.name for folder in (cli.latest / "scenarios").iterdir() if "kill" in folder.name]


def sweep(cli, project, *flags, code=0):
    return cli(*SWEEP, *flags, cwd=project, code=code, env={"PATH": os.environ["PATH"]})


def why_not_counted(earlier, project):
    run = RunFolder(Execution(host="isolated", reports=project / "reports"), Listener())
    return Build(run, load_profile(project / "fixtures/tin/tool.yaml"), Swept(), None).go_on_from(earlier)


def test_a_change_to_anything_that_was_used_makes_another_build(cli, project):
    sweep(cli, project)
    earlier = report_of(cli)
    assert why_not_counted(earlier, project) is None

    used = ["fixtures/tin/tin", "fixtures/tin/tool.yaml", "v1/main.py", "v1/on_error.py", "daemon/code.sh"]
    for path in (project / name for name in [*used, "../library/store.py", "../late/tin-helper"]):
        text = path.read_text()
        path.write_text(f"{text}\n# another\n")
        assert f"{path.name} has changed" in why_not_counted(earlier, project)
        path.write_text(text)
    for path in (project / name for name in ["../early/tin-helper", "v1/store.py"]):
        path.touch()
        assert f"{path.name} is new" in why_not_counted(earlier, project)
        path.unlink()
    assert any("libc.so" in path for path in earlier.identity.files)

    write(project / "v2/main.py", "unread")
    write(project / "target/more.bin", "unread")
    write(project / "manifests/accepted.yaml", "unread")
    assert why_not_counted(earlier, project) is None

    write(project / "v2/main.py", MAIN)
    write(project / "v2/on_error.py", "")
    (project / "links/current").unlink()
    (project / "links/current").symlink_to("../v2")
    assert "links/current has changed" in sweep(cli, project, "--resume", "latest")
    assert kills_played(cli)


def test_a_fresh_checkout_elsewhere_resumes_and_keeps_what_only_the_first_sweep_read(cli, project):
    sweep(cli, project)
    first = cli.latest.resolve()
    other = project.with_name("other")
    shutil.copytree(project, other, symlinks=True, copy_function=shutil.copy, ignore=shutil.ignore_patterns("target"))
    shutil.rmtree(project)
    assert "no result of the earlier sweep" not in sweep(cli, other, "--resume", first)
    assert not kills_played(cli)
    said = cli("compare", first, cli.latest.resolve())
    assert "tin: only a part was swept (destroy with kill)" in said

    write(other / "v1/on_error.py", "changed = True")
    assert "on_error.py has changed" in why_not_counted(report_of(cli), other)


def test_a_sweep_during_which_the_tool_changes_is_no_pass_even_if_the_change_is_undone(cli, project):
    process = cli.start(*SWEEP, cwd=project, env={"PATH": os.environ["PATH"]})
    until(lambda: list(cli.latest.glob("scenarios/*")))
    write(project.parent / "late/tin-helper", "#!/bin/sh\n# another")
    write(project.parent / "late/tin-helper", "#!/bin/sh")
    process.communicate(timeout=120)
    assert process.returncode == 3
    assert "tin-helper changed during the sweep" in why_not_counted(report_of(cli), project)
