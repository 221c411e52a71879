"""What YAML or a command line would take literally is read as it was meant, or refused with the right spelling."""

import shlex

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import BOXCTL, write

from outlast.errors import Invalid
from outlast.files import inventory, lists, placeholders, reader, types
from outlast.files.catalogue import CatalogueFile
from outlast.files.document import Place
from outlast.files.manifest import Manifest
from outlast.player.loading import vocabulary_for
from outlast.player.scenario import load_profile
from outlast.sweep import scripts

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def profile(path, text):
    verbs = "" if "verbs:" in text else "verbs: {status: show}\n"
    registry = "" if "registry:" in text else "registry: none\n"
    return load_profile(write(path, f"version: 1\ncommand: t\n{verbs}{registry}{text}")).file


def listing(path, text):
    top = Place.of_file(write(path, f"version: 1\ntool: t\nscenarios:\n- manifest: m\n  {text}"))
    return top.validate(CatalogueFile, top.data).scenarios[0]


def runner(path, text):
    return inventory.load(write(path, f"version: 1\nrunners:\n r:\n  ssh: h\n  {text}")).runners["r"]


def probe(path, text):
    head = "version: 1\nvars: {two: 'a, b', piped: a | b}\nphases:\n- name: p\n  do: [tool: status]\n  expect:\n  - "
    manifest = Manifest.load(write(path, head + text.replace("\n", "\n      ")), vocabulary_for())
    manifest.check(load_profile(BOXCTL), {})
    return manifest.phases[0].expect[0].options({**manifest.file.vars, "name": "n", "home": "/h"})


@pytest.mark.parametrize(
    ("load", "text", "advice"),
    [
        (listing, "suites: pr, nightly", ":5: suites: 'pr, nightly' would be one value; write [pr, nightly]"),
        (listing, "suites: 'pr,nightly'", "write [pr, nightly]"),
        (listing, "suites: pr nightly", "write [pr, nightly]"),
        (listing, "suites:\n  - pr,nightly", "write [pr, nightly]"),
        (listing, "paths: src/**; *.c", 'write [src/**, "*.c"]'),
        (listing, "needs: gpu, network", "write [gpu, network]"),
        (listing, "fails-at: a b/c, d/e", "write [a b/c, d/e]"),
        (listing, "vars: {a: x, y}", "'y' has no value"),
        (runner, "labels: lab, big", "write [lab, big]"),
        (runner, "allow: reboot, fill-disk", "write [reboot, fill-disk]"),
        (runner, "power-cut: pdu off && pdu on", "`&&` would be an argument"),
        (profile, "state: ~/.a, ~/.b", "write [~/.a, ~/.b]"),
        (profile, "state: ~/.a ~/.b", "would be one path"),
        (profile, "ignore: ~/${{ name }}, ~/b", 'write ["~/${{ name }}", ~/b]'),
        (profile, "secrets: A,B", "write [A, B]"),
        (profile, "helpers: a, b", "write [a, b]"),
        (profile, "images: a:1, b:2", 'write ["a:1", "b:2"]'),
        (profile, "registry:\n file: r\n ignore: pid, seen", "write [pid, seen]"),
        (profile, "registry: {file: r, ignore: pid, seen }", "'seen' has no value: inside {...} a comma starts"),
        (profile, "env: {NO_PROXY: a,b}", "'b' has no value"),
        (profile, "verbs: {create, start: up}", "'create' has no value"),
        (profile, "env: [A=1, B=2]", "write {A: ..., B: ...}"),
        (profile, "containers:\n labels: app=x, tier=y", "write {app: ..., tier: ...}"),
        (profile, "containers: {labels: {id: '{{ name }}'}}", "write ${{ name }}"),
        (profile, "containers: {names: box-$name}", "write ${{ name }}"),
        (profile, "registry: {file: r, entry: 'boxes.\"{{name}}\"'}", "write ${{ name }}"),
        (profile, "env: {DATA: $HOME/data}", "write ${{ home }}"),
        (profile, "setup: make && make install", "list the commands under a verb's `commands`"),
        (profile, "verbs:\n a: |\n  up x\n  save", "these lines would be one command"),
        (probe, "output:\nlacks: error, warning", 'write [error, warning] for a list, or "error, warning" if'),
        (probe, "output:\nlacks: ${{ name }},x", "would be one value"),
        (probe, "output:\nlacks-match: ^a, ^b", 'write ["^a", "^b"]'),
        (probe, "output: {json: {a: x, y}}", "'y' has no value"),
        (probe, "unchanged: files, volumes", "write [files, volumes]"),
        (probe, "command:\nrun: x\nexit: 0, 1", "write [0, 1]"),
        (probe, "file: {path: '~/{{ two }}', state: absent}", "write ${{ two }}"),
        (probe, "container: {name: '{{ two }}', state: absent}", "write ${{ two }}"),
        (probe, "command: {shell: 'test -e {{ name }}'}", "write ${{ name }}"),
        (probe, "command: ps | grep x", "`|` would be an argument"),
        (probe, "command: ${{ piped }}", "its `|` would be an argument"),
        (probe, "command: {verb: status, args: '> out'}", "`>` would be an argument"),
    ],
)
def test_a_slip_is_refused_with_the_right_spelling(tmp_path, load, text, advice):
    with pytest.raises(Invalid) as caught:
        load(tmp_path / "a.yaml", text)
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    ("load", "text", "field", "value"),
    [
        (listing, "suites: pr", "suites", ["pr"]),
        (listing, "suites: [slow ones, 'a, b']", "suites", ["slow ones", "a, b"]),
        (profile, "state: ~/My Tool/data", "state", ["~/My Tool/data"]),
        (profile, "state: ['~/a, b']", "state", ["~/a, b"]),
        (profile, "env: {A: 'a,b', B: , C: null}", "env", {"A": "a,b", "B": None, "C": None}),
        (profile, "env: {D: ls $HOME}", "env", {"D": "ls $HOME"}),
        (probe, "output: Hello, world", "contains", ["Hello, world"]),
        (probe, "output:\nlacks: 'sorry, no'", "lacks", ["sorry, no"]),
        (probe, "output:\nlacks: ${{ two }}", "lacks", ["a, b"]),
        (probe, "output:\nlacks: '{{ name }}'", "lacks", ["{{ name }}"]),
        (probe, "output:\nlacks-match: a{1,3}", "lacks_match", ["a{1,3}"]),
        (probe, "unchanged:\nignore: ${{ two }}", "ignore", ["a, b"]),
        (probe, "command: echo ${{ piped }}", "run", ["echo", "a | b"]),
    ],
)
def test_what_is_meant_has_a_spelling(tmp_path, load, text, field, value):
    assert getattr(load(tmp_path / "a.yaml", text), field) == value


def test_a_manifest_that_the_sweep_writes_keeps_its_commas(tmp_path):
    typed = reader.read(write(tmp_path / "typed.yaml", "title: Crash, then look\nlacks: 'sorry, no'"))
    again = reader.read(write(tmp_path / "again.yaml", scripts.to_yaml(typed, [])))
    assert again["title"] == "Crash, then look"
    assert lists.of_unwanted_texts(again["lacks"]) == ["sorry, no"]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        *[(f"up a {sign} b", f"`{sign}` would be") for sign in ("|", "||", "&&", "&", ";", ">", ">>", "<", "2>")],
        ("up ${{ name }}; save", "`;` would be"),
        ("up ${{ name }}|tail", "`|` would be"),
        ("up 2>&1", "`2>&` would be"),
        ("up $(id -u)", "`$(` would be"),
        ("up `id`", "would be an argument"),
        *[(f"up {slip}", "write ${{ name }}") for slip in ("{{ name }}", "'{{name}}'", "${name}", "$NAME", "{name}")],
        ('up "box-$name"', "write ${{ name }}"),
        ("up --port {{ port }}", "write ${{ port }}"),
        ('up --dir="$HOME/x"', "write ${{ home }}"),
        ("up\xa0a", "no-break space"),
        ("up \u2013now", "en dash"),
        ("up \u201ca b\u201d", "left double quotation mark"),
        ("rm ~/.t/*.lock", "`*` matches no file"),
        (["up", "{{ name }}"], "write ${{ name }}"),
        (["up", "${name}"], "write ${{ name }}"),
    ],
)
def test_a_command_line_that_needs_a_shell_is_refused(line, advice):
    with pytest.raises(ValueError) as caught:
        types.checked_arguments(line)
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ps --format '{{.State}}' {{.A}}", ["ps", "--format", "{{.State}}", "{{.A}}"]),
        ("ps --format={{ json . }}", ["ps", "--format={{ json . }}"]),
        ('{{ index .L "a" | lower }}', ['{{ index .L "a" | lower }}']),
        ("{{range $k := .A}}{{$k}}{{end}}", ["{{range $k := .A}}{{$k}}{{end}}"]),
        ('"{{$k}}"', ["{{$k}}"]),
        ("a '|' \"&&\" \\; '$name' \"\\$x\" '~/*'", ["a", "|", "&&", ";", "$name", "$x", "${{ home }}/*"]),
        ('sh -c "$HOME/x" "echo $A | b"', ["sh", "-c", "$HOME/x", "echo $A | b"]),
        ("http://h/?a=1&b=2 py>=3 ^a$ name=*", ["http://h/?a=1&b=2", "py>=3", "^a$", "name=*"]),
        ("up \\\nx\n--now\n", ["up", "x", "--now"]),
        ("up \\{\\{name}}", ["up", "{{name}}"]),
        (["find", "-exec", "x", ";", "|", "$OTHER"], ["find", "-exec", "x", ";", "|", "$OTHER"]),
        (["sh", "-c", "$HOME/x"], ["sh", "-c", "$HOME/x"]),
    ],
)
def test_templates_and_quoted_operators_are_arguments(line, words):
    assert types.checked_arguments(line) == words


pieces = st.sampled_from([*"ab'\"\\ $`;*\n#()&|<>", "{{.A}}", "{{ json . }}", "$name"])


@seeded
@given(st.lists(st.lists(pieces, max_size=5).map("".join), max_size=4))
def test_whatever_is_quoted_is_passed_on(words):
    assume(not any("${{" in word for word in words))
    assert types.checked_arguments(shlex.join(words)) == words


@seeded
@given(st.lists(pieces, max_size=6).map("".join))
def test_a_placeholders_value_is_never_refused(value):
    assert types.checked_arguments(placeholders.fill("up ${{ v }}", {"v": value})) == ["up", value]
