"""Reading a tool's registry."""

import pytest

from outlast.runtime import registry


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("a.json", b'\xef\xbb\xbf{"box": "1"}'),
        ("a.yml", b"box: '1'\r\n"),
        ("a.toml", b'box = "1"'),
        ("a.env", b"# a comment\nexport box=1\n"),
        ("no-suffix", b'{"box": "1"}'),
    ],
)
def test_each_format(path, data):
    assert registry.parse(data, path) == {"box": "1"}


@pytest.mark.parametrize(
    ("path", "data", "reason"),
    [
        ("a.json", b" \n", "is empty"),
        ("a.json", b"{}\0\0", "holds NUL bytes"),
        ("a.json", b'{"box": ', "is not valid JSON"),
        ("a.json", b"7", "neither a mapping nor a list"),
        ("a.env", b"half a line", "is not valid ENV"),
    ],
)
def test_damage_is_named(path, data, reason):
    with pytest.raises(registry.Unparseable, match=reason):
        registry.parse(data, path)


def test_ignored_fields_are_left_out_of_a_copy():
    entry = {"seen": 1, "a.b": 2, "net": [{"port": 3, "kind": "tcp"}]}
    assert registry.without(entry, ["seen", "a.b", "net.port"]) == {"net": [{"kind": "tcp"}]}
    assert entry["seen"] == 1
    assert registry.without_anywhere({"boxes": {"x": entry}}, ["seen", "net"]) == {"boxes": {"x": {"a.b": 2}}}
