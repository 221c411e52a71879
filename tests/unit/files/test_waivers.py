"""Waivers are added to a profile as people save it, and nothing else in it changes."""

import pytest

from outlast.errors import Invalid
from outlast.files import reader, waivers, yaml_parser

REASON = 'it is "a cache": #1, ü'


@pytest.mark.parametrize(
    "text",
    [
        "version: 1 # one\ncommand: x\n",
        "version: 1\ncommand: x",
        "\ufeffversion: 1\r\ncommand: x\r\n",
        "version: 1\nsweep:\n    skip: {a: b}  # why\ncommand: x\n",
        "version: 1\nsweep:\n  waive:\n    # why\n    works: old\n",
        "version: 1\nsweep: {waive: {works: old}}\n",
        "version: 1\nsweep: {waive: {}}\n",
        '{"version": 1,\n "command": "x"}\n',
    ],
)
def test_lines_are_only_put_in(tmp_path, text):
    path = tmp_path / "tool.yaml"
    path.write_bytes(text.encode())
    new = waivers.added_to(path, {"data/changes to ~/a b/*": REASON, "works": "new"})
    old_works = "old" if "old" in text else "new"
    assert yaml_parser.parse(new.encode())["sweep"]["waive"] == {"data/changes to ~/a b/*": REASON, "works": old_works}
    rest = iter(new)
    assert all(letter in rest for letter in text)
    assert "\r" not in text or "\n" not in new.replace("\r\n", "")


def test_a_profile_that_cannot_be_added_to_gets_the_lines_to_paste(tmp_path):
    path = tmp_path / "tool.yaml"
    path.write_text("version: 1\ncommand: x\n...\n")
    assert reader.read(path)
    with pytest.raises(Invalid, match='by hand:\nsweep:\n  waive:\n    "works": "new"'):
        waivers.added_to(path, {"works": "new"})
