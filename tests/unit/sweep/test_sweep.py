"""The sweep's choice of points and faults."""

import fnmatch
import random

import pytest
from support import BOXCTL

from outlast.model.events import Recorded
from outlast.player.scenario import load_profile
from outlast.sweep import census, patterns
from outlast.sweep.cells import CONTRACTS, Cell
from outlast.sweep.order import in_order
from outlast.sweep.patterns import NAME
from outlast.sweep.points import MOST_POINTS, Point, count_unplanned, find_points, find_questions
from outlast.sweep.recording import Recording
from outlast.sweep.subjects import Subjects


def seen(calls, **more):
    state = {"entry": None, "limits": {}}
    fields = {"instance": "oaaa", "before": state, "after": state, **more}
    return Recorded(message="", home="/h", ignored=[], calls=calls, **fields)


def test_what_differs_between_two_recordings_becomes_a_wildcard():
    def recorded(name, draft, digest, port):
        calls = ["write /h/s/log", f"write /h/s/.{name}.tmp-{draft}", f"write /h/s/.{name}.tmp-{draft}"]
        calls += [f"POST /containers/{digest}/start", f"POST /containers/{digest[::-1]}/start"]
        entry = {"name": name, "net": {"port": port, "kind": "tcp"}, "at": "2026-01-01", "seen": port}
        sides = {"before": {"entry": None, "limits": {}}, "after": {"entry": entry, "limits": {}}}
        return Recorded(message="", instance=name, home="/h", ignored=["/h/s/log"], calls=calls, **sides)

    found = Recording.of(recorded("oaaa", "x1y", "ab12" * 16, 1), recorded("obbb", "x9y", "cd34" * 16, 2), ["seen"])
    assert found.points == [
        Point("write", "~/s/.${{ name }}.tmp-*", 1),
        Point("write", "~/s/.${{ name }}.tmp-*", 2),
        Point("api", "POST /containers/*/start", 1),
        Point("api", "POST /containers/*/start", 2),
        Point("end"),
    ]
    assert found.new_entry == {
        "name": "${{ name }}",
        "net.port != `null`": True,
        "net.kind": "tcp",
        "at != `null`": True,
    }


def test_calls_that_are_alike_are_merged():
    calls = ["write /h/s/big"] * 500 + [f"write /h/s/layer/file-{letter}" for letter in "abcdefghijkl"]
    points = [str(point) for point in find_points(seen(calls), seen(calls))]
    assert points[:3] == ["write ~/s/big", "write ~/s/big (number 2)", "write ~/s/big (number 500)"]
    assert points[3:] == [f"write ~/s/layer/file-{letter}" for letter in "abl"]


def test_only_programs_that_a_tool_may_doubt_are_helpers():
    lookups = ["exec git -C oaaa fetch", "exec cat x", "exec /opt/private go", "exec /x/gate up", "exec mine go"]
    recorded = seen([], lookups=[*lookups, "GET /containers/oaaa/json"])
    found = find_questions(recorded, recorded, own={"mine"}, helpers={"gate"})
    assert [str(point) for point in found] == ["helper git fetch", "helper gate up", "GET /containers/${{ name }}/json"]


def test_one_of_each_fault_comes_first_and_then_the_cuts_around_the_registry():
    points = [Point("write", "~/other"), Point("rename", "~/.boxctl/boxes.json"), Point("end")]
    cells = [
        Cell(row=verb, fault=fault, done="", phases=[], point=point, number=number)
        for verb in ("create", "destroy")
        for fault in ("kill", "power-cut")
        for number, point in enumerate(points)
        if fault == "power-cut" or point.kind != "end"
    ]
    first, second, rest = (
        [(cell.row, cell.fault, cell.point.kind) for cell in tier] for tier in in_order(cells, load_profile(BOXCTL))
    )
    assert first == [
        ("create", "power-cut", "end"),
        ("destroy", "power-cut", "end"),
        ("create", "kill", "rename"),
        ("destroy", "kill", "rename"),
    ]
    assert second == [("create", "power-cut", "rename"), ("destroy", "power-cut", "rename")]
    assert {kind for _, _, kind in rest} == {"write"}


def test_the_power_cut_contract_is_among_the_first():
    cells = [Cell(row=CONTRACTS, fault=name, done="", phases=[]) for name in ("survives-reboot", "survives-power-cut")]
    first, second, _ = ([cell.fault for cell in tier] for tier in in_order(cells, load_profile(BOXCTL)))
    assert (first, second) == (["survives-power-cut"], ["survives-reboot"])


def test_the_census_asks_only_for_what_every_reference_run_had():
    def after(name, text, containers):
        state = {"entry": None, "limits": {}, "counts": {"containers": containers}}
        files = {f"/h/s/{name}.rules": text, "/h/s/rules.bak": "older"}
        return seen([], instance=name, after={**state, "files": files})

    found = census.probes([after("oaaa", "base extra 17 oaaa", 2), after("obbb", "base 18 obbb other", 3)])
    assert [probe["census"] for probe in found] == [
        {"id": "number of containers", "of": "containers", "least": 2, "most": 3},
        {"id": "file 1", "of": "files", "matching": "~/s/${{ name }}.rules", "least": 1, "contains": ["base", NAME]},
    ]


def test_a_name_within_a_longer_word_does_not_put_the_placeholder_among_the_words():
    recorded = seen([], after={"entry": None, "limits": {}, "files": {"/h/s/menu": "Title=Noaaa"}})
    (probe,) = census.probes([recorded])
    assert probe["census"]["contains"] == ["Title"]


def test_pid_files_locks_and_drafts_need_not_outlast_a_power_cut():
    paths = ("/h/s/book", "/h/s/service.pid", "/h/s/lock", "/h/s/book.tmp", "/run/s/port")
    recorded = seen([], after={"entry": None, "limits": {}, "files": dict.fromkeys(paths, "first")})
    assert census.lasting_files([recorded]) == [
        {"of": "files", "matching": "~/s/book", "least": 1, "contains": ["first"]}
    ]


def test_a_pid_is_a_wildcard_even_if_both_recordings_have_the_same():
    recorded = seen(["DELETE /containers/old341-oaaa"])
    assert find_points(recorded, recorded) == [Point("api", f"DELETE /containers/old*-{NAME}")]


def many_folders(count, seed):
    """Each folder has a random name and one file. The registry is saved half-way."""
    chance = random.Random(seed)
    calls = [f"write /h/s/cache/{chance.getrandbits(64):x}/file" for _ in range(count)]
    return seen([*calls[: count // 2], "write /h/s/registry", *calls[count // 2 :]])


def test_planning_compares_no_more_pairs_of_calls_in_a_larger_recording(monkeypatch):
    compared = []
    shared_ends = patterns._shared_ends
    monkeypatch.setattr(patterns, "_shared_ends", lambda *pair: compared.append(pair) or shared_ends(*pair))
    find_points(many_folders(4000, seed=1), many_folders(4000, seed=2))
    assert 0 < len(compared) <= 64 * MOST_POINTS


@pytest.mark.parametrize("other_seed", [1, 2])
def test_planning_matches_a_number_of_calls_that_is_linear_in_the_recording(monkeypatch, other_seed):
    matched = []
    real_filter, real_match = fnmatch.filter, fnmatch.fnmatchcase
    monkeypatch.setattr(fnmatch, "filter", lambda names, glob: matched.append(len(names)) or real_filter(names, glob))
    monkeypatch.setattr(fnmatch, "fnmatchcase", lambda name, glob: matched.append(1) or real_match(name, glob))
    find_points(many_folders(4000, seed=1), many_folders(4000, seed=other_seed))
    assert 0 < sum(matched) <= MOST_POINTS * 4000


def test_of_too_many_points_a_rare_one_stays_and_the_rest_are_counted():
    recorded = many_folders(1000, seed=1)
    points = find_points(recorded, recorded)
    assert Point("write", "~/s/registry") in points
    assert (len(points), count_unplanned(recorded)) == (MOST_POINTS, 1001 - MOST_POINTS)
    assert count_unplanned(many_folders(MOST_POINTS - 1, seed=1)) == 0


@pytest.mark.parametrize("seed", range(20))
def test_the_index_of_subjects_agrees_with_a_plain_search(seed):
    chance = random.Random(seed)

    def text(letters):
        return "".join(chance.choices(letters, k=chance.randint(0, 4)))

    subjects = [text("ab/[*é") for _ in range(200)]
    index = Subjects(enumerate(subjects))
    for _ in range(50):
        glob = text(["a", "b", "/", "é", "*", "?", "[[]", "[*]"])
        assert index.places(glob) == [at for at, subject in enumerate(subjects) if fnmatch.fnmatchcase(subject, glob)]
        subject = text("ab/[*é")
        general = patterns.generalise(subject, index.like(subject))
        assert fnmatch.fnmatchcase(subject, general)
        assert index.places(general)
