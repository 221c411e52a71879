"""What goes into a bug report's archive, and what must not."""

import base64
import gzip
import json
import tarfile

import pytest
from support import git, story, write

from outlast.player import enclosures, secret_search
from outlast.player.job import Job
from outlast.player.scenario import Scenario
from outlast.redact import Redactor

TOKEN = b"DeclaredQzxWvuTsrPonMlk"
PASSWORD = "UndeclaredHunterPass"
TIN = """
#!/bin/sh
mkdir -p ~/.tin
token=$(printenv API_TOKEN)
case $1 in
create) printf '{"db_password": "%s"}' "$(cat "$(dirname "$0")/login.txt")" > ~/.tin/$2.json ;;
status) test -s ~/.tin/$2.json ;;
destroy) rm -f ~/.tin/$2.json ;;
esac
"""


def tin(root, **keys):
    verbs = {verb: f"{verb} ${{{{ name }}}}" for verb in ("create", "status", "destroy")}
    profile = {"version": 1, "command": "./tin", "verbs": verbs, "state": "~/.tin", "secrets": ["API_TOKEN"]}
    profile |= {"registry": {"file": "~/.tin/${{ name }}.json"}, "start-limit": 2}
    write(root / "fixtures/tin/tin", TIN).chmod(0o755)
    write(root / "fixtures/tin/login.txt", PASSWORD)
    return write(root / "fixtures/tin/tool.yaml", json.dumps(profile | keys))


def knowing_secrets():
    redactor = Redactor()
    redactor.add("API_TOKEN", TOKEN.decode())
    redactor.hide("db_password", PASSWORD)
    redactor.hide("pin_pass", "tiny")
    return redactor


@pytest.mark.parametrize(
    "content",
    [
        b"\x7fELF\0" + TOKEN,
        b"\x7fELF\0" + PASSWORD.encode("utf-16"),
        b"filler\n" * 200_000 + PASSWORD.encode(),
        TOKEN.hex().encode(),
        base64.b64encode(base64.encodebytes(b"log in with " + TOKEN)),
        gzip.compress(TOKEN),
        b"data: " + base64.encodebytes(gzip.compress(TOKEN)),
        b"tiny\n",
        b"pin_pass = tiny",
        b"password: NobodyDeclaredThis",
        b"#!/bin/sh\nDB_PASSWORD=NobodyDeclaredThis",
        b"#!/usr/bin/python3\ntoken = 'NobodyDeclaredThis'",
        b"#!/bin/sh\nlogin ghp_" + b"a1" * 18,
    ],
    ids=lambda content: repr(content[-24:]),
)
def test_a_file_that_may_hold_a_secret_is_refused(content):
    assert secret_search.objection("file", content, knowing_secrets())


@pytest.mark.parametrize(
    "content",
    [
        b"#!/usr/bin/python3\ntoken = os.environ.get('X')\npassword = args.password\nlog_in(token=api_token)",
        b'#!/bin/sh\ncurl -H "Authorization: Bearer $API_TOKEN" --password "${DB_PASSWORD}"',
        b"env: {TOKEN: '${{ canary }}'}\n# It is a tiny tool.",
        b"\x7fELF\0code",
    ],
)
def test_code_that_only_speaks_of_secrets_is_not(content):
    assert secret_search.objection("file", content, knowing_secrets()) is None


def sendable(profile):
    job = Job(Scenario.unlisted(story(profile.parents[3] / "story.yaml", [{"tool": "create"}]), profile))
    checked = enclosures.of(job, knowing_secrets())
    return {each.name for each in checked if each.sha256} - {enclosures.MANIFEST, "tool.yaml"}, checked


def test_only_what_is_named_and_tracked_and_in_the_project_can_be_sent(tmp_path, monkeypatch):
    root, outside = tmp_path / "project", write(tmp_path / "outside.txt", "mine")
    for name in ("app.py", "private/keys", *(f"fixtures/tin/{each}" for each in ("unnamed", "site/page", "site/own"))):
        write(root / name, "text")
    (root / "fixtures/tin/site/out").symlink_to(outside)
    (root / "fixtures/tin/to-ignored").symlink_to("../../private/keys")
    profile = tin(root, files=["../..", "site", "to-ignored", "../../private/keys", "../../../outside.txt"])
    write(root / ".gitignore", "private\nown")
    git(root, "init")
    git(root, "add", "-A")
    write(root / "fixtures/tin/site/untracked", "text")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "another-index"))
    git(root, "add", "--force", "-A")

    names, checked = sendable(profile)
    assert names == {"tin", "site/page"}
    left_out = {each.name for each in checked if each.why_not}
    assert left_out == {"../../", "site/", "to-ignored", "../../private/keys", "../../../outside.txt"}


def test_with_no_repository_only_named_files_of_the_suite_can_be_sent(tmp_path):
    root = tmp_path / "project"
    for name in ("../prod.env", "data/staff.csv", "fixtures/tin/lib/a.sh", "fixtures/tin/unnamed"):
        write(root / name, "text")
    assert sendable(tin(root, files=["lib", "../../data", "../../../prod.env"]))[0] == {"tin", "lib/a.sh"}


def test_a_repository_that_git_cannot_read_tracks_nothing(tmp_path):
    write(tmp_path / "project/.git", "gitdir: gone")
    assert sendable(tin(tmp_path / "project"))[0] == set()


def test_a_resumed_sweep_is_exported_without_its_secrets_by_one_who_does_not_know_them(cli, tmp_path):
    root = tmp_path / "project"
    write(root / f"fixtures/tin/keys/{TOKEN.decode()}.pem", "text")
    write(root / "fixtures/tin/notes.txt", "nothing yet")
    tin(root, files=["login.txt", "keys", "notes.txt"])
    sweep = ("sweep", "--tool", "tin", "--fault", "survives-power-cut")
    cli(*sweep, cwd=root, env={"API_TOKEN": TOKEN.decode()}, code=1)
    cli(*sweep, "--resume", "latest", cwd=root, env={"API_TOKEN": TOKEN.decode()}, code=1)
    write(root / "fixtures/tin/notes.txt", TOKEN.decode())

    said = cli("logs", "--export", tmp_path / "bug.tar.gz", cwd=root)
    assert "packed fixtures/tin/tin\n" in said
    assert "left out fixtures/tin/login.txt: it holds a secret" in said
    assert "left out fixtures/tin/keys/[redacted].pem: it holds a secret" in said
    assert "left out fixtures/tin/notes.txt: it has changed since the run" in said
    everything = gzip.decompress((tmp_path / "bug.tar.gz").read_bytes()) + said.encode()
    assert TOKEN not in everything
    assert PASSWORD.encode() not in everything
    with tarfile.open(tmp_path / "bug.tar.gz") as archive:
        script = next(one for one in archive if one.name.endswith("/fixtures/tin/tin"))
        assert archive.extractfile(script).read() == (root / "fixtures/tin/tin").read_bytes()

    (tmp_path / "small").mkdir()
    no_room = ("prlimit", "--fsize=1000")
    assert "no part of it" in cli("logs", "--export", tmp_path / "small/bug.tar.gz", cwd=root, prefix=no_room, code=3)
    assert list((tmp_path / "small").iterdir()) == []
