"""Seeded property tests of the loader, placeholders and redaction."""

import base64
import json
import re
import subprocess
import urllib.parse

import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import BOXCTL, STORY

from outlast.context.output import Capture
from outlast.errors import Invalid
from outlast.files import placeholders, reader, types
from outlast.files.manifest import Manifest
from outlast.player.loading import vocabulary_for
from outlast.player.scenario import load_profile
from outlast.redact import Redactor, inert, plain

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
text = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30)
nasty = text | st.lists(st.sampled_from([*"'\"\\ $`;*\n#(){}~&|", "${{ name }}", "$(id)", "-n"]), max_size=8).map(
    "".join
)
data = st.recursive(text, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(text, inner, max_size=4))
secrets = st.text(
    st.characters(min_codepoint=33, max_codepoint=0x24F, exclude_categories=["Cc", "Zs", "Cf"]),
    min_size=12,
    max_size=70,
)


def read(folder, content):
    reader.read.cache_clear()
    path = folder.getbasetemp() / "property.yaml"
    path.write_bytes(content)
    return path


@seeded
@given(value=data, encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), flow=st.booleans())
def test_what_yaml_writes_is_read_back(tmp_path_factory, value, encoding, flow):
    assume("<<" not in json.dumps(value))
    written = yaml.safe_dump({"key": value}, default_flow_style=flow).replace("\n", "\r\n").encode(encoding)
    assert reader.read(read(tmp_path_factory, written)) == {"key": value}


@settings(seeded, max_examples=1000)
@given(
    start=st.integers(0, 480),
    length=st.integers(0, 30),
    junk=st.binary(max_size=6)
    | nasty.map(str.encode)
    | st.sampled_from([b"[]", b"{}", b": ", b"- ", b"null", b"&a", b"*a"]),
)
def test_a_mangled_manifest_loads_or_is_refused_with_a_line(tmp_path_factory, start, length, junk):
    good = STORY.read_bytes()
    path = read(tmp_path_factory, good[:start] + junk + good[start + length :])
    try:
        Manifest.load(path, vocabulary_for()).check(load_profile(BOXCTL), {})
    except Invalid as error:
        assert re.match(rf"{path}:\d+: ", str(error))


@seeded
@given(value=nasty)
def test_a_value_is_one_argument(value):
    line = placeholders.fill("a ${{ v }} 'b ${{v}}' c${{ v }}", {"v": value, "name": "other"})
    assert types.arguments(line) == ["a", value, f"b {value}", f"c{value}"]


@seeded
@given(value=nasty, place=st.sampled_from(["<@>", "'<@>'", '"<@>"', '"$(printf %s "<@>")"', '"<"\'@\'">"']))
def test_a_value_is_never_shell_code(value, place):
    word = place.replace("<@>", "\\<@\\>") if place == "<@>" else place
    script, variables = placeholders.for_shell(f"# it's\nprintf %s {word.replace('@', '${{ v }}')}", {"v": value})
    done = subprocess.run(["/bin/sh", "-ec", script], env=variables, capture_output=True, check=True)
    assert done.stdout == f"<{value}>".encode()


FORMS = [
    lambda secret, _: secret,
    lambda secret, _: json.dumps(secret)[1:-1],
    lambda secret, _: urllib.parse.quote_plus(secret),
    lambda secret, _: urllib.parse.quote(secret),
    lambda secret, _: f"{secret[:5]}\x1b[0m{secret[5:]}",
    lambda secret, pad: base64.b64encode(b"x" * pad + secret.encode()).decode(),
    lambda secret, pad: base64.urlsafe_b64encode(b"x" * pad + secret.encode() + b"y").decode(),
    lambda secret, pad: base64.encodebytes(b"x" * (50 + pad) + secret.encode()).decode(),
]


@settings(seeded, max_examples=500)
@given(
    secret=secrets,
    form=st.sampled_from(FORMS),
    pad=st.integers(0, 2),
    before=st.integers(0, 3000),
    size=st.integers(1, 200),
)
def test_no_secret_gets_through_the_sink_however_it_is_split_or_cut(tmp_path_factory, secret, form, pad, before, size):
    redactor = Redactor()
    redactor.add("it", secret)
    shown = form(secret, pad)
    far_before, near, far_after = "\u2014" * (before // 3), f"\u2014{shown}\u2014".encode(), "\u2014" * 700
    capture = Capture(tmp_path_factory.getbasetemp() / "out.txt", redactor, keep=1500)
    capture.feed(far_before.encode())
    for start in range(0, len(near), size):
        capture.feed(near[start : start + size])
    capture.feed(far_after.encode())
    capture.flush(complete=True)
    assert capture.leaked == {"it"}
    telling = plain(shown).replace("\n", "").rstrip("=")[-14:-4]
    for written in (capture.path.read_text(), capture.tail()):
        assert telling not in written.replace("\n", "")
        assert not redactor.leaks(written.encode())


@seeded
@given(value=st.text() | st.lists(st.sampled_from([*"\x1b[]:#\r\n\x07 0m", "::", "##["])).map("".join))
def test_cleaned_text_has_no_escape_and_no_workflow_command(value):
    assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f\x7f-\x9f]", inert(plain(value)))


def test_the_ends_of_a_shortened_secret_are_redacted():
    redactor = Redactor()
    redactor.add("it", "abcdefghijklmnopqrstuvwxyz0123456789")
    assert redactor.text("assert 'abcdefghijkl...xyz0123456789' == ''") == "assert '[redacted]...[redacted]' == ''"


def test_token_shapes_are_redacted_and_ordinary_text_is_not():
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter22\n-----END OPENSSH PRIVATE KEY-----"
    for leak in (
        *("Authorization: Basic hunter22x", "Bearer hunter22x", "API_KEY=hunter22x", '"password": "hunter22x"'),
        *("https://me:hunter22@example.invalid/", "nvapi-hunter22hunter22hunter", "sk-hunter22hunter22hunter", key),
    ):
        assert "hunter22" not in Redactor().text(leak)
    ordinary = "secrets: hidden; the token is missing; bearer authentication realms; task-0123456789abcdef0123 at http://127.0.0.1:8080/a@b"
    assert Redactor().text(ordinary) == ordinary
