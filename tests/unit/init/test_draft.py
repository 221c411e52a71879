"""The pure parts of drafting a profile."""

import jmespath
import pytest

from outlast.init.draft import Commands, entries
from outlast.init.draft.recipe import Recipe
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
    ("lines", "command", "verb"),
    [
        ([f"t add 'a b' {NAME}"], "t", f"add 'a b' {NAME}"),
        ([f"sudo A=1 t {NAME}"], "t", {"args": NAME, "sudo": True, "env": {"A": "1"}}),
        ([f"mkdir ~/{NAME}", "t up"], "t", {"commands": [{"run": "mkdir ${{ home }}/" + NAME}, "up"]}),
        ([f"yes | t {NAME}"], "t", {"run": ["sh", "-c", 'yes | "${{ tool }}" ' + NAME]}),
        ([f"t 'a|b' {NAME}"], "t", f"'a|b' {NAME}"),
    ],
)
def test_command_lines_become_verbs(lines, command, verb):
    recipe = Recipe(Commands(create=lines, status=["docker ps"], destroy=["t rm"]))
    written = {guess.key: guess.value for guess in recipe.guesses()}
    assert written["command"] == command
    assert written["verbs"] == {"create": verb, "status": {"run": "docker ps"}, "destroy": "rm"}


@pytest.mark.parametrize(
    ("after", "is_kept"),
    [({"a": 1, "b": {"c": 2}, "d": 3}, True), ({"a": 2, "b": {}}, False), ({"a": 1}, False), ([], False)],
)
def test_an_entry_may_gain_but_not_change(after, is_kept):
    assert Entry({"a": 1, "b": {}}).is_kept_in(Entry(after)) == is_kept
