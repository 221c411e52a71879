"""The checks on text and on JSON-like data that probes share."""

import pytest

from outlast.errors import Failed, Inconclusive
from outlast.probes.matching import TextChecks, mismatch, same


@pytest.mark.parametrize(
    ("expected", "actual", "equal"),
    [
        ("3", 3, True),
        ("true", True, True),
        ("1", True, False),
        ("true", 1, False),
        ("three", 3, False),
        ({"a": ["1"]}, {"a": [1]}, True),
        ({"a": "1"}, {"a": 1, "b": 2}, False),
        (["1"], [1, 2], False),
    ],
)
def test_a_manifests_scalars_equal_what_they_spell(expected, actual, equal):
    assert same(expected, actual) == equal


def test_the_first_field_that_differs_is_named():
    data = {"net": {"port": 80}, "up": True}
    assert mismatch({"net.port": "80", "up": "true"}, data) is None
    assert mismatch({"up": "true", "net.port": "81"}, data) == ("net.port = 81", "net.port = 80")


@pytest.mark.parametrize(
    ("checks", "good", "bad"),
    [
        ({"contains": "a.c"}, "x a.c", "abc"),
        ({"lacks": "a.c"}, "abc", "x a.c"),
        ({"matches": "^b+$"}, "a\nbb", "abb"),
        ({"lacks-match": "^b+$"}, "abb", "a\nbb"),
        ({"equals": "ok"}, " ok\n", "ok ok"),
        ({"empty": True}, " \n", "x"),
        ({"empty": False}, "x", " \n"),
        ({"json": {"a.b": "1"}}, '{"a": {"b": 1}}', '{"a": {"b": 2}}'),
        ({"json": {"a": "1"}}, '{"a": 1}', '{"a": 1'),
    ],
)
def test_each_text_check_passes_and_fails(checks, good, bad):
    TextChecks.model_validate(checks).check_text("it", [good])
    with pytest.raises(Failed):
        TextChecks.model_validate(checks).check_text("it", [bad])


def test_a_cut_text_settles_only_what_the_kept_parts_show():
    parts = ["head", "tail"]
    TextChecks.model_validate({"contains": "tail"}).check_text("it", parts, cut=True)
    with pytest.raises(Failed):
        TextChecks.model_validate({"lacks": "tail"}).check_text("it", parts, cut=True)
    for checks in ({"contains": "middle"}, {"lacks": "middle"}, {"equals": "head\ntail"}):
        with pytest.raises(Inconclusive):
            TextChecks.model_validate(checks).check_text("it", parts, cut=True)
