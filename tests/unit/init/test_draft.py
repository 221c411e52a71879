"""The pure parts of drafting a profile."""

import jmespath
import pytest

from outlast.init.draft import Commands, entries, glue, lines, runtime, starting
from outlast.init.draft.recipe import Recipe
from outlast.judge.entries import changes
from outlast.model.files import FileInfo
from outlast.model.registry import Entry

NAME = "${{ name }}"
MINE = {"name": "mine", "size": 1}
OTHER = {"name": "other", "size": 2}


@pytest.mark.parametrize(
    ("content", "entry"),
    [
        ({"last": "mine", "my boxes": {"mine": MINE, "other": OTHER}}, MINE),
        ({"box-mine": MINE}, MINE),
        ([OTHER, MINE], MINE),
        ({"by id": {"17": OTHER, "18": MINE}}, MINE),
        ({"names": ["other", "mine"]}, "mine"),
        ([{"id": 1}, {"names": ["mine"]}], {"names": ["mine"]}),
        ([{"metadata": {"name": "it's mine"}}], {"metadata": {"name": "it's mine"}}),
    ],
)
def test_some_query_finds_the_entry_and_none_for_a_stranger(content, entry):
    def found(query, name):
        return jmespath.search(query.replace(NAME, name), content)

    queries = [query for query in entries.jmespath_queries(content, "mine") if found(query, "mine") == entry]
    assert queries
    assert found(queries[0], "stranger") is None


@pytest.mark.parametrize(
    ("create", "command", "verb"),
    [
        ([f"t add 'a b' {NAME}"], "t", f"add 'a b' {NAME}"),
        ([f"sudo A=1 t {NAME}"], "t", {"args": NAME, "sudo": True, "env": {"A": "1"}}),
        ([f"mkdir {NAME}", "t up"], "t", {"commands": [{"run": f"mkdir -p {NAME}", "stand-in": True}, "up"]}),
        ([f"rm -rf {NAME} && t up"], "t", {"commands": [{"run": f"rm -rf {NAME}", "stand-in": True}, "up"]}),
        ([f"cd {NAME} && t up"], "t", {"run": ["sh", "-c", f'cd {NAME} && "${{{{ tool }}}}" up']}),
        (["timeout 9 t a", f"t {NAME}"], "t", {"commands": [{"run": "timeout 9 t a", "stand-in": False}, NAME]}),
        ([f"yes | t {NAME}"], "t", {"run": ["sh", "-c", 'yes | "${{ tool }}" ' + NAME]}),
        ([f"t 'a|b' {NAME}"], "t", f"'a|b' {NAME}"),
    ],
)
def test_command_lines_become_verbs(create, command, verb):
    recipe = Recipe(Commands(create=create, status=["docker ps"], destroy=["t rm"]))
    written = {guess.key: guess.value for guess in recipe.guesses()}
    assert written["command"] == command
    assert written["verbs"] == {"create": verb, "status": {"run": "docker ps"}, "destroy": "rm"}


@pytest.mark.parametrize(
    ("after", "is_kept"),
    [({"a": 1, "b": {"c": 2}, "d": 3}, True), ({"a": 2, "b": {}}, False), ({"a": 1}, False), ([], False)],
)
def test_an_entry_may_gain_but_not_change(after, is_kept):
    assert (not changes(Entry({"a": 1, "b": {}}), Entry(after), may_gain=True)) == is_kept


@pytest.mark.parametrize(
    ("verb", "typed", "marks"),
    [
        ("create", ["printf 'a;b' > f 2>&1", "sh -c 'echo 1 > f'", "pg_ctl start"], [True, True, False]),
        ("create", ["mkdir ~/pg_ctl", "docker volume create v", "render x", "pg_ctl start"], [True, True, True, False]),
        ("create", ["echo $(pg_ctl token) > f", "echo `pg_ctl token`", "pg_restore x"], [False, False, False]),
        ("destroy", ["rm -r folder"], [True]),
        ("destroy", ["dropdb x", "rm -r folder"], [False, True]),
        ("start", ["docker start x"], [False]),
        ("start", ["pg_ctl start", "sleep 1"], [False, True]),
        ("works", ["sleep 1", "curl -f localhost"], [True, False]),
        ("get", ["pg_ctl export f", "cat f"], [False, False]),
    ],
)
def test_which_commands_are_glue(verb, typed, marks):
    assert glue.marks(verb, typed, "pg_ctl") == marks


def test_a_script_that_runs_the_tool_is_no_glue(tmp_path):
    (tmp_path / "wraps").write_text("#!/bin/sh\nexec vagrant up")
    (tmp_path / "renders").write_text("#!/bin/sh\necho 1 > Vagrantfile")
    typed = [f"{tmp_path}/renders", f"{tmp_path}/wraps", "vagrant provision"]
    assert glue.marks("create", typed, "vagrant") == [True, False, False]


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        (f"echo 'a && b' > {NAME} 2>&1 && yes | t up", [f"echo 'a && b' > {NAME} 2>&1", "yes | t up"]),
        ("mkdir a && t up || true", None),
        ("A=1 && t up $A", None),
        ("export A=1 && t up", None),
        ("(mkdir a && t up)", None),
    ],
)
def test_a_chain_is_split_only_if_it_then_means_the_same(line, parts):
    assert lines.chained_commands(line) == (parts or [line])


@pytest.mark.parametrize(
    ("status", "destroy", "first"),
    [
        (f"vm box status {NAME}", f"vm box rm {NAME}", f"vm box start {NAME}"),
        (f"sudo pg_ctlcluster 15 {NAME} status", f"pg_dropcluster 15 {NAME}", f"sudo pg_ctlcluster 15 {NAME} start"),
        (f"vm list | grep {NAME}", f"vm rm {NAME}", None),
        (f"vm {NAME}", f"vm rm {NAME}", None),
    ],
)
def test_start_is_guessed_from_status(status, destroy, first):
    assert next(iter(starting.candidates(Commands(status=[status], destroy=[destroy]))), None) == first


@pytest.mark.parametrize(
    ("field", "old", "new", "kind"),
    [
        ("run.port", 4001, 4002, "an address"),
        ("port", 9000, 4002, None),
        ("port", 4001, None, None),
        ("containerId", "0123456789ab", "ba9876543210", "the id of one run"),
        ("id", "0123456789ab", "ba9876543210", None),
        ("session_key", "0123456789ab", "ba9876543210", None),
        ("restart_count", 0, 1, "a count of starts"),
        ("restart", "always", "no", None),
        ("memory", 512, 256, None),
    ],
)
def test_only_a_fact_of_one_run_is_ignored_in_an_entry(field, old, new, kind):
    assert runtime.kind_of_field(field, old, new, "t new --port 9000") == kind


@pytest.mark.parametrize(
    ("name", "old", "new", "is_ignored"),
    [
        ("runtime.json", '{"port": 1}', '{"port": 2}', True),
        ("runtime.json", '{"token": "a"}', '{"token": "b"}', False),
        ("cache.key", "a" * 32, "b" * 32, False),
        ("notes", "mine", "", False),
    ],
)
def test_only_a_file_about_one_run_is_ignored(name, old, new, is_ignored):
    before, after = (FileInfo("file", size=len(text), sha256=text, text=text) for text in (old, new))
    assert runtime.is_runtime_file(f"~/.t/{NAME}/{name}", before, after) == is_ignored
