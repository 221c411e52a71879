"""A draft has no secret: none that was typed into a command, and none that the tool was seen to use."""

import os
import random
import shlex
import subprocess

import jmespath
import pytest

from outlast.cli import main
from outlast.errors import Invalid
from outlast.init import scaffold as init
from outlast.init.draft import Commands
from outlast.init.draft.guess import Guess
from outlast.init.draft.observed_secrets import without_secrets
from outlast.init.draft.typed_secrets import TypedSecrets
from outlast.redact import Redactor

TOKEN = "ghp_" + "Invented0" * 4
DECLARED = "DeclaredQzxWvuTsrPonMlk"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"], "MINE": DECLARED})


def taken_out(*lines, declared=()):
    secrets = TypedSecrets("t", declared)
    return list(secrets.taken_out_of(Commands(create=lines)).create), secrets.values


@pytest.mark.parametrize(
    ("line", "drafted", "values"),
    [
        (f"t up --token {TOKEN}", 't up --token "$T_TOKEN"', {"T_TOKEN": TOKEN}),
        (f"t up {TOKEN} ${{{{ name }}}}", 't up "$T_SECRET" ${{ name }}', {"T_SECRET": TOKEN}),
        ("TOKEN=abc t up", "t up", {"TOKEN": "abc"}),
        ("sudo DB_PASS='a b' t", 'sudo DB_PASS="$DB_PASS" t', {"DB_PASS": "a b"}),
        ("t --db-password=p\\$w | cat", 't --db-password="$T_DB_PASSWORD" | cat', {"T_DB_PASSWORD": "p$w"}),
        ("t db://me:pw@host/${{ name }}", "t db://me:\"$T_SECRET\"'@host/${{name}}'", {"T_SECRET": "pw"}),
        ("curl -u me:pw x", 'curl -u me:"$T_PASSWORD" x', {"T_PASSWORD": "pw"}),
        ("sh -c 't --password pw; t'", "sh -c 't --password '\"$T_PASSWORD\"'; t'", {"T_PASSWORD": "pw"}),
        (
            "t -H 'Authorization: Bearer a1b2c3d4'",
            "t -H 'Authorization: Bearer '\"$T_SECRET\"",
            {"T_SECRET": "a1b2c3d4"},
        ),
        ('t --token "$MINE" --password ${{ name }}', None, {}),
        ("t --token-file key --no-password up --secret ./key --max-tokens 9 --token --force", None, {}),
        ("t 'never closed", None, {}),
    ],
)
def test_a_typed_secret_becomes_a_variable(line, drafted, values):
    assert taken_out(line) == ([drafted or line], values)


def test_a_secret_is_known_wherever_it_stands_once_it_is_declared_or_named():
    lines, values = taken_out(f"t -p{DECLARED} pw1", "t --password pw1", "t --password pw2", declared=("MINE",))
    assert lines == ['t -p"$MINE" "$T_PASSWORD"', 't --password "$T_PASSWORD"', 't --password "$T_PASSWORD_2"']
    assert values == {"MINE": DECLARED, "T_PASSWORD": "pw1", "T_PASSWORD_2": "pw2"}


def test_a_shell_gives_the_tool_the_same_arguments_as_before():
    chance = random.Random(7)
    for _ in range(100):
        password = "Zq" + "".join(chance.choices("ab9 '\"\\$&;|*#=:@`(é", k=chance.randint(1, 12)))
        words = chance.choice([["--password", password], [f"--token={password}"], ["-e", f"DB_PASS={password}"]])
        (line,), values = taken_out(shlex.join(["printf", "%s\\n", *words, "last one"]))
        assert "Zq" not in line
        printed = subprocess.run(["/bin/sh", "-c", line], env=values, capture_output=True, text=True, check=True)
        assert printed.stdout.splitlines() == [*words, "last one"]


def test_a_secret_that_cannot_be_taken_out_is_refused():
    with pytest.raises(Invalid, match="pass --secret VARIABLE"):
        taken_out(f't "$USER:{TOKEN}"')


@pytest.mark.parametrize(
    "words",
    [
        ["--secret", TOKEN],
        ["--secret", f"A={TOKEN}"],
        ["--create", "t", "--token", TOKEN, TOKEN],
        ["--create", f"t ${{{{ name }}}} '{TOKEN}", "--status", "t", "--destroy", "t"],
        ["--ci", "github", "--build-command", f"TOKEN={TOKEN} make"],
    ],
)
def test_a_mistake_is_reported_without_the_secret(tmp_path, capsys, words):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    try:
        code = main(["init", str(tmp_path / "new"), "--tool", "t", *words])
    except SystemExit as stop:
        code = stop.code
    said = "".join(capsys.readouterr())
    assert (code, "Invented" in said, (tmp_path / "new").exists()) == (2, False, False), said


def observed(key, value):
    redactor = Redactor()
    redactor.add("MINE", DECLARED)
    return without_secrets(Guess(key, value, f"`{DECLARED}` changed."), redactor)


def test_what_was_seen_is_drafted_without_the_secret():
    assert observed("state", [f"~/.config/t-{DECLARED}/x"]) == Guess("state", ["~/.config"], "`[redacted]` changed.")
    assert observed("ignore", [f"~/.t/{DECLARED}.log"]).value == ["~/.t/*.log"]
    query = observed("registry", {"file": "~/r", "entry": f'accounts.{DECLARED}."mine"'}).value["entry"]
    assert jmespath.search(query, {"accounts": {"another": {"mine": 1}}}) == 1
    assert jmespath.search(query, {"accounts": {"another": {"other": 1}}}) is None
    left_out = observed("registry", {"file": f"~/{DECLARED}/r"})
    assert left_out.value == "none"
    assert "has a secret in it" in left_out.reason


def test_an_interrupt_while_the_suite_is_written_leaves_only_what_was_there(tmp_path, monkeypatch):
    (tmp_path / ".gitignore").write_text("mine")
    write_bytes = type(tmp_path).write_bytes

    def interrupted(path, content):
        write_bytes(path, content)
        if path.name == "conftest.py":
            raise KeyboardInterrupt

    monkeypatch.setattr(type(tmp_path), "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        init.init(init.InitSettings(folder=tmp_path, tool="t"))
    assert [path.name for path in tmp_path.iterdir()] == [".gitignore"]
