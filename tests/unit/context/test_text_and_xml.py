"""Registries in plain text and in XML, and how `init` finds an entry in a text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from outlast.context.registry.reader import RegistryReader
from outlast.files.profile import Registry
from outlast.init.draft import entries
from outlast.model.registry import Damaged, Entry, Missing
from outlast.model.snapshots import RegistryFile

NAME, OTHER = "o1abcdefgh", "o1abcdefghb"
BLOCK = "(?s)# Start ${{ name }}\n.*?# End ${{ name }}"
LAYOUTS = [
    "# Start {0}\nHost {0}\n  Port {1}\n# End {0}\n",
    "Host {0}\n\tHostName localhost\n\tPort {1}\n\n",
    "{1},{0},running\n",
]


def states(keys, *contents, name=NAME):
    reader = RegistryReader(Registry.model_validate({"file": "~/registry", **keys}))
    query = reader.query_for({"name": name})
    return [reader.state(RegistryFile(data), "/registry", name, query) for data in contents]


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_block_is_one_instances_whatever_stands_beside_it(save):
    own, other = LAYOUTS[0].format(NAME, 22), LAYOUTS[0].format(OTHER, 23)
    texts = [own, other + own, other, own[:-20]]
    assert (
        states({"format": "text", "entry": BLOCK}, *map(save, texts)) == [Entry(own.strip())] * 2 + [Missing(True)] * 2
    )


def test_named_groups_are_fields_and_a_longer_name_is_anothers():
    keys = {"format": "text", "entry": r"^${{ name }}.*,(?P<port>\d+)$"}
    assert states(keys, f"{OTHER},1\n{NAME},2\n".encode()) == [Entry({"port": "2"})]


@pytest.mark.parametrize(("entry", "error"), [(None, "needs an `entry`"), ("(", "not a valid regular expression")])
def test_text_needs_a_regular_expression(entry, error):
    with pytest.raises(ValidationError, match=error):
        Registry.model_validate({"file": "~/a", "format": "text", **({"entry": entry} if entry else {})})


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.sampled_from(LAYOUTS), st.lists(st.integers(1, 65535), min_size=3, max_size=3, unique=True), st.booleans())
def test_a_drafted_expression_has_all_of_its_own_entry_and_nothing_of_another(layout, ports, is_first):
    watched = layout.format("o2firstname", ports[0]) + layout.format("o3othername", ports[1])
    keys = {"format": "text", "entry": next(entries.text_patterns(watched.splitlines(), "o2firstname", "o3othername"))}
    own, other = layout.format(NAME, ports[2]), layout.format(OTHER, ports[0])
    both = own + other if is_first else other + own
    assert states(keys, both.encode(), other.encode()) == [Entry(own.strip()), Missing(True)]


def test_an_element_is_found_whether_or_not_it_is_repeated():
    keys = {"entry": """boxes.box[?"@name"=='${{ name }}'] | [0]"""}
    own, other = (f'<box name="{name}"><port>80</port></box>' for name in (NAME, OTHER))
    texts = [f'<?xml version="1.0"?>\n<boxes>{inner}</boxes>' for inner in (own, other + own, other, "")]
    entry = Entry({"@name": NAME, "port": "80"})
    found = states(keys, *(text.encode() for text in texts), texts[1].encode("utf-16"), texts[1][:-9].encode())
    assert found[:-1] == [entry, entry, Missing(True), Missing(True), entry]
    assert isinstance(found[-1], Damaged)


def test_an_entity_is_not_expanded():
    bomb = b'<!DOCTYPE a [<!ENTITY b "cccc">]><a>&b;</a>'
    assert "cccc" not in str(states({"format": "xml"}, b"<a>1</a>", bomb))
