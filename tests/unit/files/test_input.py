"""Files as people save them, and files that are wrong: a file, a line and a cause, before anything starts."""

import codecs

import pytest
from support import BOXCTL, STORY, TOY, story, write

from outlast.errors import Invalid
from outlast.files import reader
from outlast.player import selection
from outlast.player.scenario import Scenario, load_catalogue, load_profile

GOOD = STORY.read_text()


def refusal(action):
    with pytest.raises(Invalid) as caught:
        action()
    return str(caught.value)


SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "document marks": lambda text: f"---\n{text}...\n".encode(),
    "a stray separator": lambda text: f"{text}---\n".encode(),
    "trailing space": lambda text: text.replace("\n", "  \n").rstrip().encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(tmp_path, how):
    text = GOOD.replace("onboard", "начало 起動")
    (tmp_path / "мой file.yml").write_bytes(SAVED[how](text))
    assert reader.read(tmp_path / "мой file.yml") == reader.read(write(tmp_path / "clean.yaml", text))
    assert [one.id for one in selection.select([str(tmp_path / "мой file.yml")], str(BOXCTL))] == ["boxctl/мой file"]


def test_scalars_mean_what_was_typed_and_anchors_work(tmp_path):
    text = "on: [no, on, 22:22, 0600, 1.10, 2026-01-01, ~, 'null', null]\na: &x {k: 1, j: 2}\nb: {<<: *x, j: 3}"
    assert reader.read(write(tmp_path / "a.yaml", text)) == {
        "on": ["no", "on", "22:22", "0600", "1.10", "2026-01-01", "~", "null", None],
        "a": {"k": "1", "j": "2"},
        "b": {"k": "1", "j": "3"},
    }


BOMB = "version: 1\na0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)
)
STOP = "      - stop-container\n"
WRONG = [
    (GOOD.replace("expect:", "expcet:"), 14, "unknown key 'expcet'; did you mean 'expect'?"),
    (GOOD.replace("version", "verison"), 1, "did you mean 'version'?"),
    (
        GOOD.replace("stop-container", "stop-contaner"),
        12,
        "unknown step 'stop-contaner'; did you mean 'stop-container'?",
    ),
    (GOOD.replace("cli-installed", "cli-instaled"), 15, "did you mean 'cli-installed'?"),
    (GOOD.replace("tool: create", "tool: craete"), 6, "unknown verb 'craete'; did you mean 'create'?"),
    (GOOD.replace("within", "withn"), 13, "did you mean 'within'?"),
    (GOOD.replace("container: running", "container: runing"), 9, "did you mean 'running'?"),
    (GOOD.replace("container: running", "container: {role: agnet}"), 9, "did you mean 'agent'?"),
    (GOOD.replace("30s", "soon"), 13, "'soon' is not a duration"),
    (GOOD.replace("exit: any", "exit: non-zero"), 13, "did you mean 'nonzero'?"),
    (GOOD.replace("exit: any", "exit: "), 13, "'exit' has no value"),
    (GOOD.replace("exit: any", "name: ${{ name }}"), 13, "a placeholder must be quoted"),
    (GOOD.replace("exit: any", "name: '${{ nmae }}'"), 13, "unknown placeholder 'nmae'; did you mean 'name'?"),
    (GOOD.replace("exit: any", "name: '${{ a + b }}'"), 13, "there are no expressions"),
    (GOOD.replace("exit: any", "background: true"), 13, "take effect at a `wait`"),
    (GOOD.replace("exit: any", "interrupt: {by: KILL}"), 13, "exactly one event"),
    (GOOD.replace("stop-container", "registry-entry"), 12, "is a probe: put it under"),
    (GOOD.replace("stop-container", "lift: nothing"), 12, "unknown fault 'nothing'"),
    (GOOD.replace("stop-container", "wait"), 12, "no background command"),
    (GOOD.replace("stop-container", "break-api: POST /v1.41/containers"), 12, "with no version"),
    (GOOD.replace(STOP, "      - stop-container:\n        role: agent\n"), 13, "indent 'role' under"),
    (GOOD.replace("cli-installed", "output"), 15, "this checks nothing"),
    (GOOD.replace("cli-installed", "output: {matches: (}"), 15, "not a valid regular expression"),
    (GOOD.replace("cli-installed", "output: {matches: ready|}"), 15, "this check cannot fail"),
    (GOOD.replace("cli-installed", "file: {path: ~/*.tmp, state: absent}"), 15, "`*` and `?` match nothing"),
    (GOOD.replace("cli-installed", "file: {path: $HOME/lock, state: absent}"), 15, "$HOME is not expanded"),
    (GOOD.replace("cli-installed", "secrets: {paths: ~root/logs}"), 15, "~root is not expanded"),
    (GOOD.replace("cli-installed", "container: {state: running, since: onboard}"), 15, "`since` has no effect"),
    (GOOD.replace("cli-installed", "unchanged: {since: onbord}"), 15, "did you mean 'onboard'?"),
    (GOOD.replace("cli-installed", "one-of: [[cli-installed], [contaner]]"), 15, "did you mean 'container'?"),
    (GOOD.replace("simulated reboot\n    do", "onboard\n    do"), 10, "two phases are named"),
    (GOOD.replace("expect:", "require:"), 3, "the manifest checks nothing"),
    (GOOD + "    expect: [cli-installed]\n", 18, "duplicate key 'expect'; it is also on line 14"),
    (GOOD.replace(STOP, "\t- stop-container\n"), 12, "a tab in the indentation"),
    (GOOD + "---\n" + GOOD, 18, "a second YAML document"),
    (GOOD.replace("version: 1", "version: 2"), 1, "upgrade Outlast"),
    (GOOD.replace("onboard", "on\x07board"), 4, "U+0007 is not allowed"),
    (GOOD.replace("onboard", "!!python/object x"), 4, "is not supported"),
    (GOOD.replace("title: ", "title:\xa0"), 3, "a no-break space"),
    (f"```yaml\n{GOOD}```\n", 1, "a Markdown fence"),
    (GOOD.replace("tool: create", "tool: CREATE"), 6, "unknown verb 'CREATE'; did you mean 'create'?"),
    ("", 1, "the file is empty"),
    ("# only a remark\n", 1, "the file is empty"),
    ("- a list\n", 1, "expected a mapping"),
    ("version: 1\nphases: &loop [*loop]\n", 2, "no complete anchor"),
    ("version: 1\nphases: " + "[" * 100, 2, "nested more than 40 deep"),
    (BOMB, 7, "more than 200,000 values"),
    ("#" * 3_000_000, 1, "larger than the limit of 2 MiB"),
]


@pytest.mark.parametrize(("text", "line", "cause"), WRONG, ids=[cause for _, _, cause in WRONG])
def test_a_wrong_manifest(tmp_path, text, line, cause):
    path = tmp_path / "wrong.yaml"
    path.write_text(text)
    said = refusal(lambda: selection.select([str(path)], str(BOXCTL)))
    assert said.startswith(f"{path}:{line}: ")
    assert cause in said


def test_text_in_another_encoding_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_bytes(GOOD.replace("onboard", "démarrage").encode("cp1252"))
    assert "a.yaml:4: this is not UTF-8" in refusal(lambda: reader.read(tmp_path / "a.yaml"))


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("command:", "comand:", ":2: unknown key 'comand'; did you mean 'command'?"),
        ("status ${{ name }}", "status ${{ nmae }}", ":10: unknown placeholder 'nmae'"),
        ('toys."${{ name }}"', "toys..a", "is not valid JMESPath"),
        ("args: args", "args: it's", "cannot split this into arguments"),
        ("[~/.toy]", "[~/.toy/*.json]", ":14: state: this is one path"),
        ("file: ~/", "file: ${XDG_STATE_HOME}/", "${XDG_STATE_HOME} is not expanded"),
        ("[helper]", "[nowhere]", "the helper nowhere is not there"),
    ],
)
def test_a_wrong_profile(tmp_path, right, wrong, cause):
    (tmp_path / "helper").touch()
    path = write(tmp_path / "tool.yaml", TOY.read_text().replace(right, wrong))
    assert cause in refusal(lambda: load_profile(path))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{manifest: stroy}", "did you mean 'story'?"),
        ("{manifest: twice}", "'twice' is ambiguous"),
        ("story, story", "the id 'boxctl/story' is already in use"),
        ("{manifest: story, catches: {wipes-registy: main/cli-installed}}", "did you mean 'wipes-registry'?"),
        ("{manifest: story, catches: {no-fsync: mian/file}}", "did you mean 'main'?"),
        ("{manifest: story, catches: {no-fsync: main/file}}", "'main/file' is ambiguous"),
        ("{manifest: story, known-failure: {at: main/port, reason: r}}", "unknown step or probe 'port'"),
        ("{manifest: story, vars: {unused: 1}}", "unknown variable 'unused'"),
        ("{test: 'test_none.py::test_it'}", "there is no Python test"),
    ],
)
def test_a_wrong_catalogue(tmp_path, entry, cause):
    for name in ("story", "twice", "boxctl/twice"):
        story(tmp_path / f"manifests/{name}.yaml", [], ["cli-installed", {"file": "a"}, {"file": "b"}])
    path = write(tmp_path / "scenarios/a.yaml", f"version: 1\ntool: {BOXCTL}\nscenarios: [{entry}]")
    said = refusal(lambda: selection.check(load_catalogue(path).scenarios))
    assert said.startswith(f"{path}:3: ")
    assert cause in said


def test_the_command_line_exits_2_before_anything_starts(cli, tmp_path):
    wrong = write(tmp_path / "wrong.yaml", GOOD.replace("tool: create", "tool: craete"))
    for words, cause in [
        (("run", STORY, wrong, "--tool", "boxctl"), "wrong.yaml:6: tool: unknown verb 'craete'"),
        (("validate", wrong, "--tool", "boxctl"), "wrong.yaml:6: "),
        (("run", "boxctl/post-rebot-recovery"), "did you mean 'boxctl/post-reboot-recovery'?"),
        (("run", "--tool", "boxtcl"), "did you mean 'boxctl'?"),
        (("run", "--host", "isolate"), "did you mean 'isolated'?"),
        (("run", "--suite", "pr", "--exe", "/bin/true"), "add --tool"),
        (("run", "--tool", "boxctl", "--exe", "/no/such"), "not an executable file"),
        (("run", wrong), "name the tool with --tool"),
        (("run", "missing.yaml"), "no such file"),
    ]:
        assert cause in cli(*words, code=2)
    assert "wrong.yaml:6: " in cli.pytest(wrong, "-p", "outlast.plugin", "--tool", BOXCTL, code=2)
    assert not cli.reports.exists()
    assert cli("validate").startswith("valid: ")


def test_a_broken_probe_file_is_named_with_its_line(cli, tmp_path):
    write(tmp_path / "probes/bad.py", "import outlast\n\nundefined_name\n")
    story(tmp_path / "manifests/a.yaml", [])
    assert "probes/bad.py:3: NameError" in cli("validate", code=2, cwd=tmp_path)


def test_needs_follow_from_the_steps(tmp_path):
    do = ["reboot", {"tool": {"verb": "create", "interrupt": {"by": "power-cut", "write": "*"}}}, {"break-api": "*"}]
    needs = Scenario.unlisted(story(tmp_path / "a.yaml", do), TOY).needs
    assert needs == {"api-proxy", "power-cut", "reboot", "tracing"}
