"""Registries with repeated keys, continued lines and a shell's quotes. No part of one may get lost in the reading."""

import configparser
import io
import json
import shlex
import sqlite3
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outlast.context.registry import formats
from outlast.context.registry.errors import PastLimit, Unparseable
from outlast.context.registry.reader import RegistryReader
from outlast.files.profile import Registry
from outlast.model.registry import Entry
from outlast.model.snapshots import RegistryFile

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
awkward = st.text(st.sampled_from([*"ab'\"\\ #$`=\n\t;é"]), max_size=8)
keys = st.sampled_from(["A", "B", "C"])


def read(text, form):
    return formats.parse(text.encode(), "registry", form).content


@pytest.mark.parametrize(
    ("form", "text", "content"),
    [
        ("ini", "[C]\nVolume=a:/a\nImage=i\nVolume=b:/b\n", {"C": {"Volume": ["a:/a", "b:/b"], "Image": "i"}}),
        ("ini", "[Peer]\nKey=a\n[Peer]\nKey=b\n", {"Peer": [{"Key": "a"}, {"Key": "b"}]}),
        ("ini", "a=1\n[a]\nk=v\n", {"a": ["1", {"k": "v"}]}),
        ("ini", "[C]\nExec=serve \\\n--port=80 \\\n# why\n  -v\nK=v", {"C": {"Exec": "serve --port=80 -v", "K": "v"}}),
        ("ini", "[C]\nA=x\\\\\nB=y \\\n", {"C": {"A": "x\\\\", "B": "y \\"}}),
        ("ini", "[C]\nA=x\n  y=z\n\nB: 2\n", {"C": {"A": "x\ny=z", "B": "2"}}),
        ("ini", '[remote "o"] ; note\n\turl = u\n\tfetch = f\n', {'remote "o"': {"url": "u", "fetch": "f"}}),
        ("env", "A=1\nB=2\nA=3\n", {"A": ["1", "3"], "B": "2"}),
        ("env", "export A='it'\\''s' # note\r\nB=x y\r\n", {"A": "it's", "B": "x y"}),
        ("env", "A='it'\"'\"'s'\nB=it\\'s\\ here", {"A": "it's", "B": "it's here"}),
        ("env", "A='it\\'s'\nB='end\\''\nC='it\\'s'\n", {"A": "it's", "B": "end'", "C": "it's"}),
        ("env", "A=it's\nB=it's\n", {"A": "it's", "B": "it's"}),
        ("env", "A='C:\\'\nB='x'\n", {"A": "C:\\", "B": "x"}),
        ("env", 'A=-a \\\n-b=1\nB="x \\\ny \\$z"\n', {"A": "-a -b=1", "B": "x y $z"}),
        ("env", 'A="x\\ny"\nB=C:\\dir\nC={"k":"v"}\n', {"A": "x\ny", "B": "C:\\dir", "C": '{"k":"v"}'}),
        ("json", '{"a": [1], "a": [2], "a": 3}', {"a": [[1], [2], 3]}),
        ("jsonl", '{"a": 1, "a": 2}\n', [{"a": [1, 2]}]),
        ("jsonc", '{"a": 1, /* " */ "a": "\\ud83d\\ude00",}', {"a": [1, "\U0001f600"]}),
        ("yaml", "a: 1\nb: {k: x, k: y}\na: 2", {"a": [1, 2], "b": {"k": ["x", "y"]}}),
        ("yaml", "a: &a {k: 1}\nb: {<<: *a, k: 2}", {"a": {"k": 1}, "b": {"k": 2}}),
        (None, "[C]\nPort=80\nPort=81\n", {"C": {"Port": ["80", "81"]}}),
    ],
)
def test_what_is_read(form, text, content):
    assert read(text, form) == content


@pytest.mark.parametrize(
    ("form", "text", "cause"),
    [
        ("ini", "[C]\nA=1\nVolu", "line 3 is neither"),
        ("env", "A=1\nB='it'\\''s", "setting 2 is not"),
        ("jsonc", '{"a": 1,\n// note\n"b', "JSONC: line 3"),
        ("jsonl", '{}\r{}\r{"a', "JSONL: line 3"),
        ("yaml", "a:\n\tb: 1", "YAML: line 2: a tab in the indentation"),
        ("toml", "a = 1\na = 2", "Cannot overwrite a value"),
    ],
)
def test_what_is_refused(form, text, cause):
    with pytest.raises(Unparseable, match=cause):
        read(text, form)


def test_only_plain_json_may_be_very_long_as_jsonc():
    text = json.dumps(["x" * formats.MAX_JSONC_CHARACTERS])
    assert len(read(text, "jsonc")) == 1
    with pytest.raises(PastLimit, match="more than 1,048,576"):
        read(f"// note\n{text}", "jsonc")


def test_columns_of_one_name_are_all_kept():
    database = sqlite3.connect(":memory:")
    database.executescript("create table t(id); insert into t values (1)")
    reader = RegistryReader(Registry.model_validate({"file": "r", "query": "select id, 2 as id from t"}))
    assert reader.entry(RegistryFile(database.serialize()), "r", "a", None) == [{"id": [1, 2]}]
    database.close()


@pytest.mark.parametrize(
    ("path", "text", "query", "entry"),
    [
        ("r.ini", "[S]\nV=1\nV=2\n[T]\n[S]\nV=3\n", "S.V", ["1", "2", "3"]),
        ("r.ini", "[P]\nName=b\n[P]\nName=a\n", "to_array(P)[?Name=='a'] | [0]", {"Name": "a"}),
        ("r.json", '{"boxes": {}, "boxes": {"a": 1}}', "boxes.a", 1),
        ("r.json", '{"boxes": {"a": 1}, "boxes": {}}', "boxes.a", None),
        ("r.yaml", "boxes: {b: 1}\nboxes: {a: 2}", "boxes.a", 2),
    ],
)
def test_a_repeat_on_the_way_to_an_entry_does_not_hide_it(path, text, query, entry):
    reader = RegistryReader(Registry.model_validate(path))
    assert reader.entry(RegistryFile(text.encode()), path, "a", query) == entry


WRITERS = {
    "ini": lambda pairs: "[S]\n" + "".join(f"{key}={value}\n" for key, value in pairs),
    "env": lambda pairs: "".join(f"{key}={value}\n" for key, value in pairs),
    "yaml": lambda pairs: "".join(f"{key}: {value}\n" for key, value in pairs),
    "json": lambda pairs: "{" + ",".join(f'"{key}": {value}' for key, value in pairs) + "}",
    "jsonc": lambda pairs: "{" + "".join(f'"{key}": {value}, // note\n' for key, value in pairs) + "}",
}


@seeded
@given(st.sampled_from(sorted(WRITERS)), st.lists(st.tuples(keys, st.integers(0, 1)), min_size=2, max_size=6))
def test_the_loss_of_any_setting_is_seen(form, pairs):
    whole = Entry(read(WRITERS[form](pairs), form))
    for lost in range(len(pairs)):
        assert not whole.same_as(Entry(read(WRITERS[form](pairs[:lost] + pairs[lost + 1 :]), form)))


QUOTINGS = [shlex.quote, lambda value: "'" + value.replace("'", "'\\''") + "'"]


@seeded
@given(st.dictionaries(keys, awkward, min_size=1), st.sampled_from(QUOTINGS))
def test_what_is_quoted_for_a_shell_is_read_back(variables, quote):
    assert read("".join(f"export {key}={quote(value)}\n" for key, value in variables.items()), "env") == variables


def test_what_a_shell_writes_is_read_back():
    value = 'it\'s "a" $b \\ #c'
    shown = subprocess.run(["/bin/sh", "-c", "export -p"], env={"A": value}, capture_output=True, text=True, check=True)
    assert read(shown.stdout, "env")["A"] == value


ini_values = st.lists(st.text("ab =:[]%'", min_size=1, max_size=6).map(str.strip), max_size=3).map("\n".join)


@seeded
@given(st.dictionaries(keys, st.dictionaries(keys.map(str.lower), ini_values.map(str.strip)), min_size=1))
def test_what_configparser_writes_is_read_back(sections):
    writer, text = configparser.RawConfigParser(), io.StringIO()
    writer.read_dict(sections)
    writer.write(text)
    assert read(text.getvalue(), "ini") == sections


@seeded
@given(st.dictionaries(st.text(max_size=5), st.lists(st.text('/*",]}\\\n\U0001f600') | st.integers(), max_size=3)))
def test_comments_change_nothing_in_jsonc(value):
    assert read(json.dumps(value, indent=1).replace("\n", ' /* " */ // ",\n') + "// end", "jsonc") == value


@pytest.mark.parametrize(
    ("form", "text", "query", "found"),
    [
        ("ini", "[C]\nV=a\nV=b\n", "length(C.V)", 2),
        ("ini", "[C]\nV=b\nV=a\n", "join(',', sort(C.V))", "a,b"),
        ("ini", "[C]\na=1\n[C]\nb=2\n", "keys(C)", ["a", "b"]),
        ("env", "A=1\nA=2\n", "contains(A, '1')", True),
        ("json", '{"a": [1.5, 2.5]}', "max(a)", 2.5),
        ("yaml", "a: [1.5, 2.5]", "max(a)", 2.5),
        ("yaml", "a: {b: 1}", "keys(a)", ["b"]),
    ],
)
def test_the_functions_of_a_query_take_repeats_and_numbers(form, text, query, found):
    reader = RegistryReader(Registry.model_validate({"file": "registry", "format": form}))
    assert reader.entry(RegistryFile(text.encode()), "registry", "name", query) == found
