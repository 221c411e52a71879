"""Finding a verb's points in its recordings."""

import fnmatch
import random

import pytest

from outlast.context import noise
from outlast.context.noise import NAME
from outlast.faults.points import Point
from outlast.model.events import Recorded
from outlast.sweep.points import MOST_POINTS, count_unplanned, find_points, find_questions
from outlast.sweep.subjects import Subjects


def seen(calls, **more):
    state = {"entry": None, "limits": {}}
    fields = {"instance": "oaaa", "before": state, "after": state, **more}
    return Recorded(message="", home="/h", ignored=[], calls=calls, **fields)


def test_what_differs_between_two_recordings_becomes_a_wildcard():
    def recorded(name, draft, digest):
        calls = ["write /h/s/log", f"write /h/s/.{name}.tmp-{draft}", f"write /h/s/.{name}.tmp-{draft}"]
        calls += [f"POST /containers/{digest}/start", f"POST /containers/{digest[::-1]}/start"]
        return seen(calls, instance=name).model_copy(update={"ignored": ["/h/s/log"]})

    assert find_points(recorded("oaaa", "x1y", "ab12" * 16), recorded("obbb", "x9y", "cd34" * 16)) == [
        Point("write", "~/s/.${{ name }}.tmp-*", 1),
        Point("write", "~/s/.${{ name }}.tmp-*", 2),
        Point("api", "POST /containers/*/start", 1),
        Point("api", "POST /containers/*/start", 2),
    ]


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
    shared_ends = noise._shared_ends
    monkeypatch.setattr(noise, "_shared_ends", lambda *pair: compared.append(pair) or shared_ends(*pair))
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
        general = noise.generalise(subject, index.like(subject))
        assert fnmatch.fnmatchcase(subject, general)
        assert index.places(general)
