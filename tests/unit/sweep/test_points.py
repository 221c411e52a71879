"""Finding a verb's points in its recordings."""

import fnmatch
import itertools
import random

import pytest

from outlast.faults import power_cuts
from outlast.faults.points import Point
from outlast.judge import noise
from outlast.judge.noise import NAME
from outlast.model.events import Recorded
from outlast.model.traces import Traced
from outlast.sweep import classes
from outlast.sweep import points as points_of
from outlast.sweep.points import find_questions
from outlast.sweep.predictions import predict
from outlast.sweep.subjects import Subjects
from outlast.sweep.traces import Trace


def seen(calls, **more):
    state = {"entry": None, "limits": {}}
    fields = {"instance": "oaaa", "before": state, "after": state, **more}
    trace = [call if isinstance(call, Traced) else Traced(call) for call in calls]
    return Recorded(message="", home="/h", ignored=[], trace=trace, **fields)


def find_points(first, second):
    return points_of.find_points(Trace(first), Trace(second))


def classes_in(calls, grain="fine"):
    """How many points each class has."""
    return [
        len(list(run)) for _, run in itertools.groupby(find_points(seen(calls), seen(calls)), lambda p: p.group(grain))
    ]


def test_what_differs_between_two_recordings_becomes_a_wildcard():
    def recorded(name, request, digest):
        calls = ["write /h/s/log", f"write /h/s/.{name}.tmp-{request}", f"write /h/s/.{name}.tmp-{request}"]
        calls += [f"POST /containers/{digest}/start", f"POST /containers/{digest[::-1]}/start"]
        return seen(calls, instance=name).model_copy(update={"ignored": ["/h/s/log"]})

    assert find_points(recorded("oaaa", "x1y", "ab12" * 16), recorded("obbb", "x9y", "cd34" * 16)) == [
        Point("write", "~/s/.${{ name }}.tmp-*", 1),
        Point("write", "~/s/.${{ name }}.tmp-*", 2),
        Point("api", "POST /containers/*/start", 1),
        Point("api", "POST /containers/*/start", 2),
    ]


def test_a_cut_is_tried_once_in_a_run_of_writes_that_it_would_all_lose():
    database, synced = "write /h/s/db", Traced("write /h/s/db", is_synced=True)
    calls = [database, database, database, "fsync /h/s/db", database, "write /h/s/log", database, synced, database]
    points = find_points(seen(calls), seen(calls))
    for cut in power_cuts.FAULTS:
        assert [point.place for point in points if cut.can_differ(point)] == [0, 4, 5, 6, 8]


def test_a_cut_that_undoes_names_tells_points_apart_only_by_syncs_and_a_rival_only_by_what_is_shared():
    calls = ["mkdir /h/s/new", "write /h/s/new/a", "fsync /h/s/new/a", "unlink /h/s/new/a", "write /h/s/new/b"]
    calls += ["write /h/s/old", "write /h/s/old"]
    assert classes_in(calls) == [1, 1, 1, 2, 1]
    assert classes_in(calls, "by_trees") == [1, 4, 1]
    assert classes_in(calls, "by_syncs") == [2, 4]


@pytest.mark.parametrize(
    ("calls", "first_with_a_pid"),
    [
        ("write- POST write- write+ POST", 3),
        ("write- POST write+", 1),
        ("write- rename- POST", 2),  # Nothing has looked at the file since.
        ("write- unlink- POST", 3),
        ("POST POST", 2),
    ],
)
def test_reused_pids_matter_from_the_call_that_may_have_written_one(calls, first_with_a_pid):
    def traced(number, word):
        call = f"POST /x/{'y' * (number + 1)}" if word == "POST" else f"{word[:-1]} /h/s/{'x' * (number + 1)}"
        return Traced(call, follows_a_pid=not word.endswith("-"))

    trace = seen(list(itertools.starmap(traced, enumerate(calls.split()))))
    assert [point.follows_a_pid for point in find_points(trace, trace)].count(False) == first_with_a_pid


TREE = ["mkdir /h/s/new", *(f"write /h/s/new/{number}.dat" for number in range(50))]


@pytest.mark.parametrize(
    ("calls", "sizes"),
    [
        (["write /h/s/old"] * 3, [1, 1, 1]),
        (["write /h/s/a.log"] * 30, [30]),
        ([*["write /h/s/draft"] * 30, Traced("rename /h/s/done", source="/h/s/draft")], [31]),
        ([*["write /h/s/draft"] * 30, "fsync /h/s/draft", Traced("rename /h/s/done", source="/h/s/draft")], [30, 1]),
        (TREE, [1, 50]),
        ([*TREE[:11], "write /h/s/old", *TREE[11:]], [1, 11, 40]),
        ([*TREE[:11], "POST /containers/create", *TREE[11:]], [1, 11, 40]),
        ([*TREE[:11], "unlink /h/s/new/1.dat", *TREE[11:]], [1, 11, 40]),
        ([*TREE[:11], Traced("write /h/s/new/x", "initdb"), *TREE[11:]], [1, 10, 1, 40]),
        ([*(f"unlink /h/s/old/{number}" for number in range(20)), "rmdir /h/s/old"], [21]),
        ([f"unlink /h/s/old/{number}" for number in range(3)], [1, 1, 1]),
    ],
)
def test_points_are_one_class_until_something_happens_that_a_fault_could_tell(calls, sizes):
    assert classes_in(calls) == sizes


def test_a_kill_is_also_tried_in_the_middle_of_a_class_and_after_a_file_that_is_not_like_the_rest():
    calls = [*TREE[:11], "write /h/s/new/installing", *TREE[11:]]
    _, series = classes.series_of(find_points(seen(calls), seen(calls)), None, is_thorough=True)
    assert [series.points[place].pattern.rpartition("/")[2] for place in series.landmarks] == [
        "0.dat",
        "10.dat",
        "24.dat",
        "49.dat",
    ]


def test_a_daemons_calls_are_counted_apart_and_its_log_and_its_work_for_the_neighbour_are_no_points():
    daemons = [Traced(f"write /h/s/{name}", "served", in_daemon=True) for name in ("db", "a.log", "oaaab.db")]
    recorded = seen(["write /h/s/db", *daemons, "fsync /h/s/db"])
    assert find_points(recorded, recorded) == [Point("write", "~/s/db"), Point("write", "~/s/db", in_daemons=True)]


SAVE = ["write /h/s/list.new", "fsync /h/s/list.new", Traced("rename /h/s/list", source="/h/s/list.new"), "fsync /h/s"]
LOCK = "flock /h/s/lock"
MAKE = "POST /containers/create"
EXCHANGE = Traced("rename /h/s/list.new", source="/h/s/list", is_exchange=True)


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([LOCK, *SAVE, MAKE], []),
        ([LOCK, SAVE[0], *SAVE[2:]], [("power-cut", None)]),
        ([LOCK, SAVE[0], SAVE[2], "sync /"], []),
        ([LOCK, *SAVE[:3]], [("power-cut-all", None)]),
        ([LOCK, "truncate /h/s/list", "write /h/s/list", "fsync /h/s/list"], [("kill", 2)]),
        ([*["write /h/s/image"] * 3, "fsync /h/s/image"], [("kill", 1)]),
        ([LOCK, Traced("write /h/s/list.new", is_synced=True), *SAVE[2:]], []),
        ([LOCK, "write /h/s/#1", Traced("link /h/s/note", source="/h/s/#1"), "fsync /h/s"], [("power-cut", None)]),
        (["write /h/s/#1", "fsync /h/s/#1", Traced("link /h/s/note", source="/h/s/#1"), "fsync /h/s"], []),
        ([LOCK, SAVE[0], EXCHANGE, "unlink /h/s/list.new", "fsync /h/s"], [("power-cut", None)]),
        ([LOCK, *SAVE[:2], EXCHANGE, "unlink /h/s/list.new", "fsync /h/s"], []),
        (["create /h/s/ready"], [("power-cut-all", None)]),
        (["create /h/s/ready", "fsync /h/s/ready"], []),
        (["create /h/s/ready", "fsync /h/s"], []),
        (["chmod /h/s/key", "fsync /h/s"], [("power-cut-all", None)]),
        (["create /h/s/disk", "allocate /h/s/disk", "write /h/s/disk", "fsync /h/s/disk"], [("kill", 2)]),
        (SAVE, [("race", 0)]),
        (["flock /h/s/oaaa.lock", *SAVE], [("race", 1)]),
        ([LOCK, MAKE, *SAVE], [("kill-after", 1), ("race", 1)]),
        (["write /h/s/all.lock", *SAVE, "unlink /h/s/all.lock"], [("kill", 5)]),
    ],
)
def test_the_trace_shows_where_a_fault_should_hurt(calls, expected):
    predictions = predict(Trace(seen(calls)), "~/s/list")
    assert [(each.faults[0], each.call and each.call.place) for each in predictions] == expected


def test_what_only_prepares_a_file_is_no_point():
    calls = ["create /h/s/list.new", "chmod /h/s/list.new", "allocate /h/s/list.new", *SAVE]
    calls += ["create /h/s/list.new", "unlink /h/s/list.new", "create /h/s/ready", "chmod /h/s/list"]
    assert list(map(str, find_points(seen(calls), seen(calls)))) == [
        "write ~/s/list.new",
        "rename ~/s/list",
        "create ~/s/list.new (number 2)",
        "unlink ~/s/list.new",
        "create ~/s/ready",
        "chmod ~/s/list",
    ]


def test_an_exchange_counts_as_a_rename_to_either_path():
    recorded = seen([EXCHANGE, SAVE[2]])
    assert find_points(recorded, recorded) == [Point("rename", "~/s/list.new"), Point("rename", "~/s/list", 2)]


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


def test_planning_compares_a_number_of_pairs_of_calls_that_is_linear_in_the_recording(monkeypatch):
    compared = []
    shared_ends = noise._shared_ends
    monkeypatch.setattr(noise, "_shared_ends", lambda *pair: compared.append(pair) or shared_ends(*pair))
    find_points(many_folders(4000, seed=1), many_folders(4000, seed=2))
    assert 0 < len(compared) <= 64 * 4000


@pytest.mark.parametrize("other_seed", [1, 2])
def test_planning_matches_a_pattern_only_with_the_calls_that_have_a_piece_of_it(monkeypatch, other_seed):
    matched = []
    real_filter, real_match = fnmatch.filter, fnmatch.fnmatchcase
    monkeypatch.setattr(fnmatch, "filter", lambda names, glob: matched.append(len(names)) or real_filter(names, glob))
    monkeypatch.setattr(fnmatch, "fnmatchcase", lambda name, glob: matched.append(1) or real_match(name, glob))
    find_points(many_folders(4000, seed=1), many_folders(4000, seed=other_seed))
    assert 0 < sum(matched) <= 400 * 4000  # A plain search would take 4000 * 4000.


@pytest.mark.parametrize("seed", range(20))
def test_the_index_of_subjects_agrees_with_a_plain_search(seed):
    chance = random.Random(seed)

    def text(letters):
        return "".join(chance.choices(letters, k=chance.randint(0, 7)))

    subjects = [text("ab/[*é") for _ in range(200)]
    index = Subjects(enumerate(subjects))
    for _ in range(50):
        glob = text(["a", "b", "/", "é", "*", "?", "[[]", "[*]"])
        assert index.places(glob) == [at for at, subject in enumerate(subjects) if fnmatch.fnmatchcase(subject, glob)]
        subject = text("ab/[*é")
        general = noise.generalise(subject, index.like(subject))
        assert fnmatch.fnmatchcase(subject, general)
        assert index.places(general)
