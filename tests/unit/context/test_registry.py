"""Reading a tool's registry."""

import sqlite3

import pytest

from outlast.context.registry import fields
from outlast.context.registry.reader import RegistryReader
from outlast.errors import Inconclusive
from outlast.files.profile import Registry
from outlast.model.registry import Damaged, Entry, Missing
from outlast.probes.matching import mismatch


class OneFile:
    """Stands where the agent would, with one file and no journal beside it."""

    def __init__(self, path, data):
        self.read = {path: data}.get


def states(path, *versions, entry=None, **keys):
    """What one scenario reads as the file goes through these versions."""
    reader = RegistryReader(Registry.model_validate({"file": path, **keys}))
    files = (reader.fetch(OneFile(path, data), path, []) for data in versions)
    return [reader.state(file, path, "a", entry) for file in files]


@pytest.mark.parametrize(
    ("path", "data", "content"),
    [
        ("r.json", b'\xef\xbb\xbf{"a": "1"}', {"a": "1"}),
        ("r.json", '{"a": "1"}'.encode("utf-16"), {"a": "1"}),
        ("r.jsonl", b'{"a": 1}\r\n\n', [{"a": 1}]),
        ("r.jsonc", b'{"a": "//x,}", /* b */ "c": [1,], // d\n}', {"a": "//x,}", "c": [1]}),
        ("r.toml", b"a = 2026-01-02", {"a": "2026-01-02"}),
        ("r.env", b"# note\nexport A='x y' # why\nB=\"$A\"\n", {"A": "x y", "B": "$A"}),
        (
            "r.ini",
            b"Top=1\n[DEFAULT]\nk=v\n; note\n[a]\nKey = 5%\n",
            {"Top": "1", "DEFAULT": {"k": "v"}, "a": {"Key": "5%"}},
        ),
        ("r.yml", b"a: [1.10, 1.5, 0600, no, 80, true, ~]", {"a": ["1.10", 1.5, "0600", "no", 80, True, None]}),
        ("r.yml", b"2026-01-02: x\n1: y\nnull: z", {"2026-01-02": "x", "1": "y", "null": "z"}),
        ("r.yml", b"a: !Up {pid: 3}\nb: !Down\nc: !!str 1", {"a": {"!": "!Up", "pid": 3}, "b": "!Down", "c": "1"}),
        ("r.yml", b"a: 1\n---\na: 2\n---\n", [{"a": 1}, {"a": 2}]),
        ("r", b'{"a": 1}\n{"a": 2}\n', [{"a": 1}, {"a": 2}]),
        ("r", b'[a]\nk = "v"', {"a": {"k": "v"}}),
        ("r", b"[a]\nk = v", {"a": {"k": "v"}}),
        ("r.ini", b"[a]\rk = v ; w\r", {"a": {"k": "v ; w"}}),
        ("r", b"A=x y", {"A": "x y"}),
        ("r", b"a:\n  - x=y", {"a": ["x=y"]}),
    ],
)
def test_each_format(path, data, content):
    assert states(path, data) == [Entry(content)]


@pytest.mark.parametrize(
    ("path", "whole", "damaged", "reason"),
    [
        ("r.json", b'{"a": 1}', b" \n", "is empty"),
        ("r.json", b'{"a": 1}', b"{}\0\0\0\0\0", "NUL bytes|not UTF-8"),
        ("r.json", b"{}", b'{"a": ', "is not valid JSON"),
        ("r.json", b'{"a": 1}', b"7", "neither a mapping nor a list"),
        ("r.jsonl", b"{}\n", b'{}\n{"a', "is not valid JSONL"),
        ("r.env", b"A=1", b"A=1\nHAL", "is not valid ENV"),
        ("r", b'[{"env": "K=V"}]', b'[{"env":"K=V"},{"na', "is not valid JSON"),
        ("r", b'{"a": 1}', b"A=1", "is not valid JSON"),
    ],
)
def test_a_file_that_was_read_before_is_damaged(path, whole, damaged, reason):
    _, state = states(path, whole, damaged)
    assert isinstance(state, Damaged)
    assert any(words in state.reason for words in reason.split("|"))


@pytest.mark.parametrize(("path", "data"), [("r.json", b"// x\n{}"), ("r", b'[{"env":"K=V"},{"na'), ("r", b"\x89\0a")])
def test_a_file_that_was_never_read_names_the_key_to_set(path, data):
    with pytest.raises(Inconclusive, match=r"set `registry\.format`"):
        states(path, data)


def test_an_empty_file_is_damage_unless_it_may_be_empty():
    assert states("r.json", b"") == [Damaged("is empty")]
    empty, zeros = states("r.json", b"", bytes(8), entry="contains(names, 'a')", **{"may-be-empty": True})
    assert (empty, type(zeros)) == (Missing(has_file=True), Damaged)


def test_null_is_an_empty_list():
    assert states("r.json", b"null\n", entry="[?name=='a']") == [Missing(has_file=True)]
    assert Entry({"ports": None}).same_as(Entry({"ports": []}))
    assert not Entry({"up": True}).same_as(Entry({"up": 1}))


def test_a_query_for_several_documents_also_finds_a_single_one():
    one, two = states("r.yaml", b"name: a", b"name: b\n---\nname: a", entry="[?name=='a'] | [0]")
    assert one == two == Entry({"name": "a"})


def test_a_yaml_number_equals_only_its_own_spelling():
    (state,) = states("r.yaml", b"v: 1.1")
    assert mismatch({"v": "1.1"}, state.value) is None
    assert mismatch({"v": "1.10"}, state.value)


ALIASES = b"a0: &a0 x\n" + b"".join(b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 9) for n in range(9))
LONG_ALIASES = b"a: &a " + b"x" * 100_000 + b"\nb: [" + b"*a," * 5000 + b"]"


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("r.yaml", ALIASES),
        ("r.yaml", LONG_ALIASES),
        ("r.yaml", b"[" * 10**5),
        ("r.json", b"[" * 10**5),
        ("r.json", b"[" * 50 + b"]" * 50),
    ],
    ids=["aliases", "long aliases", "deep YAML", "very deep JSON", "deep JSON"],
)
def test_a_file_past_a_limit_is_not_the_tools_fault(path, data):
    with pytest.raises(Inconclusive, match="more than"):
        states(path, b"{}", data)


def test_sqlite():
    with sqlite3.connect(":memory:") as database:
        database.executescript("create table t(n, k); insert into t values ('a', x'ff'), ('b', 1), ('a', 2)")
    data = database.serialize()
    whole, torn = states("r.db", data, data[:-2000], query="select k from t where n = :name")
    assert (whole, type(torn)) == (Entry([{"k": "ff"}, {"k": 2}]), Damaged)
    assert states("r.db", data, query="select k from t where n = 'c'") == [Missing(has_file=True)]
    for query in ("select k from misspelt", "delete from t", "attach 'other' as other"):
        with pytest.raises(Inconclusive, match=r"set `registry\.query`"):
            states("r.db", data, query=query)


def test_ignored_fields_are_left_out_of_a_copy():
    entry = {"seen": 1, "a.b": 2, "net": [{"port": 3, "kind": "tcp"}]}
    assert fields.without(entry, ["seen", "a.b", "net.port"]) == {"net": [{"kind": "tcp"}]}
    assert entry["seen"] == 1
    assert fields.without_anywhere({"boxes": {"x": entry}}, ["seen", "net"]) == {"boxes": {"x": {"a.b": 2}}}
