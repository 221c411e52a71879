"""Nothing that `sweep` or `init` writes holds a secret, and what they write still works."""

import base64
import json
import signal
import tarfile

import pytest
from support import story, until, write

from outlast.files import reader

NAME = "${{ name }}"
TOKEN = "DeclaredQzxWvuTsrPonMlk"
ANOTHER_TOKEN = "another-Jih9GfeDcb"
# The token is a key and a file's name. `rotate` changes only the password, and prints it before it saves it.
VAULT = """
#!/bin/sh
set -e
mkdir -p ~/.vault; cd ~/.vault
save() { cat > "$1.tmp"; sync "$1.tmp"; mv "$1.tmp" "$1"; test "$BUG" = "$2" || sync . ..; }
entry() { printf '{"db_password": "%s", "pin_pass": "tiny", "sessions": {"%s": "open"}}' "$1" "$API_TOKEN"; }
test -n "$API_TOKEN"
case $1 in
    create)
        test "${4-$API_TOKEN}" = "$API_TOKEN"
        echo "connect with UndeclaredFirst"
        entry UndeclaredFirst | save "$2.json" never
        echo granted > "$2-$API_TOKEN.grant"; test "$BUG" = create || sync "$2-$API_TOKEN.grant" . ;;
    rotate) echo "now it is UndeclaredSecond"; entry UndeclaredSecond | save "$2.json" rotate ;;
    status) test -s "$2.json" ;;
    destroy) rm -f "$2".* "$2"-*; sync . ;;
esac
"""


def vault(tmp_path, bug):
    write(tmp_path / "vault", VAULT).chmod(0o755)
    verbs = {verb: f"{verb} {NAME}" for verb in ("create", "status", "destroy", "rotate")}
    profile = {"version": 1, "command": "./vault", "verbs": verbs, "state": "~/.vault", "secrets": ["API_TOKEN"]}
    profile |= {"registry": {"file": f"~/.vault/{NAME}.json"}, "env": {"BUG": bug}}
    return write(tmp_path / f"{bug}.yaml", json.dumps(profile))


def leaks(folder, said):
    texts = {"the terminal": said.encode()}
    texts |= {str(path): bytes(path) + (path.read_bytes() if path.is_file() else b"") for path in folder.rglob("*")}
    secrets = [TOKEN.encode(), base64.b64encode(TOKEN.encode()), b"UndeclaredFirst", b"UndeclaredSecond", b"tiny"]
    return [(name, secret) for name, text in texts.items() for secret in secrets if secret in text]


def test_a_recording_and_a_failure_hold_no_secret_and_masks_match_only_secrets(cli, tmp_path):
    fields = {"db_password": "[redacted]", 'sessions."[redacted]"': "open"}
    census = {"of": "files", "matching": f"~/.vault/{NAME}-[[]redacted].grant", "least": 1}
    phases = [
        {"name": "made", "do": [{"record": "create"}], "expect": [{"registry-entry": {"fields": fields}}]},
        {"name": "new", "do": [{"record": "rotate"}], "expect": [{"registry-entry": {"changed": "db_password"}}]},
        {"name": "file", "expect": [{"census": census}]},
        {"name": "same", "do": [{"tool": "rotate"}], "expect": [{"registry-entry": {"changed": "db_password"}}]},
    ]
    manifest = write(tmp_path / "m.yaml", json.dumps({"version": 1, "phases": phases}))
    profile, env = vault(tmp_path, "none"), {"API_TOKEN": TOKEN}
    said = cli("run", manifest, "--tool", profile, env=env, code=1)
    assert (cli.only["failure"]["phase"], "still has its old db_password" in said) == ("same", True)
    said += cli("logs", "--json", "--level", "debug")
    cli("logs", "--export", tmp_path / "logs.tar.gz")
    with tarfile.open(tmp_path / "logs.tar.gz") as archive:
        said += "".join(f"{one.name}{archive.extractfile(one).read()}" for one in archive if one.isfile())
    assert "connect with [redacted]" in said
    assert "vault: it holds a secret" in said  # The passwords are written in the tool's script.
    assert leaks(cli.reports, said) == []
    assert not any(b"case $1 in" in path.read_bytes() for path in cli.reports.rglob("*") if path.is_file())

    emptied = {"write-file": {"path": f"~/.vault/{NAME}.json", "content": '{"db_password": ""}'}}
    manifest = story(tmp_path / "emptied.yaml", [emptied], [{"registry-entry": {"fields": fields}}])
    assert 'db_password = ""' in cli("run", manifest, "--tool", profile, env=env, code=1)


@pytest.mark.full
@pytest.mark.parametrize(("verb", "subject"), [("create", "[redacted].grant"), ("rotate", "db_password")])
def test_a_guard_has_no_secret_and_works_with_another(cli, tmp_path, verb, subject):
    broken, fixed = vault(tmp_path, verb), vault(tmp_path, "none")
    said = cli("sweep", verb, "--tool", broken, "--fault", "power-cut-all", env={"API_TOKEN": TOKEN}, code=1)
    assert leaks(cli.reports, said) == []
    guard = next(path for path in sorted(cli.latest.glob("found/*.yaml")) if subject in path.read_text())
    cli("run", guard, "--tool", broken, env={"API_TOKEN": ANOTHER_TOKEN}, code=1)
    cli("run", guard, "--tool", fixed, env={"API_TOKEN": ANOTHER_TOKEN})


@pytest.mark.parametrize("is_declared", [pytest.param(True, marks=pytest.mark.full), False])
def test_init_drafts_a_variable_for_a_typed_token(cli, tmp_path, is_declared):
    write(tmp_path / "vault", VAULT).chmod(0o755)
    prefix = "" if is_declared else f"API_TOKEN={TOKEN} "
    words = ["--create", f"{prefix}./vault create {NAME} --as {TOKEN}", *["--secret", "API_TOKEN"] * is_declared]
    words += ["--status", f"./vault status {NAME}", "--destroy", f"./vault destroy {NAME}"]
    said = cli("init", "e2e", "--tool", "vault", *words, cwd=tmp_path, env={"API_TOKEN": TOKEN} if is_declared else {})
    assert leaks(tmp_path / "e2e", said) == []
    assert "export API_TOKEN" in said
    assert reader.read(tmp_path / "e2e/fixtures/vault/tool.yaml")["secrets"] == ["API_TOKEN"]
    cli("run", "vault/status-changes-nothing", cwd=tmp_path / "e2e", env={"API_TOKEN": ANOTHER_TOKEN})


def test_init_does_not_print_a_token_that_a_failing_command_prints(cli, tmp_path):
    tool = write(tmp_path / "bin/tool", '#!/bin/sh\necho "refused $3"; exit 1')
    tool.chmod(0o755)
    words = ["--create", f"{tool} {NAME} --password tiny", "--status", "true", "--destroy", "true"]
    said = cli("init", tmp_path / "new", "--tool", "t", *words, cwd="/", code=3)
    assert "refused [redacted]" in said
    assert "tiny" not in said


@pytest.mark.parametrize(("number", "awaited"), [(signal.SIGINT, "tool.yaml"), (signal.SIGTERM, "001.out.txt")])
def test_an_interrupted_init_leaves_nothing(cli, tmp_path, number, awaited):
    """The first signal comes while the host starts, and the second while the tool runs."""
    tool = write(tmp_path / "bin/tool", "#!/bin/sh\necho started; sleep 4242")
    tool.chmod(0o755)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    words = [word for verb in ("create", "status", "destroy") for word in (f"--{verb}", f"{tool} {NAME}")]
    process = cli.start("init", tmp_path / "new", "--tool", "t", *words, env={"TMPDIR": str(scratch)})
    try:
        tokens = until(lambda: list(scratch.rglob(awaited)) and cli.tokens())
    finally:
        process.send_signal(number)
        said, _ = process.communicate(timeout=120)
    assert process.returncode == 130, said
    assert (cli.left_behind(tokens), list(scratch.iterdir()), (tmp_path / "new").exists()) == ([], [], False)
