"""What counts as noise, by examples and by seeded properties."""

import fnmatch
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outlast.judge import noise
from outlast.judge.noise import NAME

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
paths = st.lists(st.sampled_from([*"ab1/.-_*?[]é\n", NAME]), max_size=10).map("".join)
docker_ids = st.binary(min_size=32, max_size=32).map(bytes.hex)
moments = st.integers(10**9, 2 * 10**9 - 1).map(time.gmtime)
formats = st.sampled_from(
    ["%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S.25 +0100", "%a %b %d %H:%M:%S %Y", "%a, %d %b %Y %H:%M:%S GMT"]
)


@pytest.mark.parametrize(
    ("text", "others", "pattern"),
    [
        ("a.tmp-x1", ["b", "a.tmp-y2"], "a.tmp-*"),
        (f"box-{NAME}-17.json", [f"box-{NAME}-18.json"], f"box-{NAME}-*.json"),
        ("a[1]", ["b", "a[1]"], "a[[]1]"),
        ("a*", [], "a[*]"),
    ],
)
def test_only_what_differs_becomes_a_wildcard(text, others, pattern):
    assert noise.generalise(text, others) == pattern


@seeded
@given(paths, st.lists(paths, min_size=1, max_size=4))
def test_a_general_pattern_matches_the_text_and_one_of_the_others(text, others):
    pattern = noise.generalise(text, others)
    assert fnmatch.fnmatchcase(text, pattern)
    assert any(fnmatch.fnmatchcase(other, pattern) for other in others)


@seeded
@given(moments, formats)
def test_a_timestamp_is_known_in_any_usual_format(moment, written_as):
    stamp = time.strftime(written_as, moment)
    assert noise.is_time(stamp, now=0)
    assert noise.has_time(f"seen={stamp};")
    assert noise.mask_times(f"seen={stamp};", "", now=0) == "seen=;"


def test_a_number_is_surely_a_time_only_if_it_is_near_now():
    now = time.time()
    assert all(noise.is_time(value, now) for value in [now, int(now), int(now * 1000)])
    assert not any(noise.is_time(value, now) for value in [None, "", 8080, 1234567890, "running since 04:05:06"])


def test_what_may_be_a_time():
    assert all(map(noise.has_time, ["1234567890", "made 2031-02-03", "since 04:05"]))
    assert not any(map(noise.has_time, ["", "8080", "1.2.3", "536870912"]))


@seeded
@given(docker_ids, st.sampled_from([12, 64]), st.sampled_from(["*", "\0", "\\1"]))
def test_a_docker_id_is_masked_long_or_short_and_the_mask_is_taken_literally(docker_id, length, mask):
    call = f"POST /containers/{docker_id[:length]}/start"
    assert noise.has_id(call)
    assert noise.mask_ids(call, mask) == f"POST /containers/{mask}/start"
    assert noise.mask_ids_and_numbers(call, mask) == f"POST /containers/{mask}/start"


@seeded
@given(moments, docker_ids, st.uuids(), st.integers(1, 99999))
def test_two_answers_that_differ_only_in_noise_are_masked_alike(moment, docker_id, uuid, number):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", moment)
    answer = f"ready 1/1, {uuid}, {docker_id[:12]}, pid={number}, up {number} seconds, since {stamp}"
    assert noise.mask_output(answer, "_") == "ready 1/1, _, _, _, up _, since __"


def test_each_mask_leaves_what_is_not_its_own():
    text = "s3/v2/7/state.tmp412"
    assert not noise.has_id(text)
    assert noise.mask_ids(text, "*") == text
    assert noise.mask_pids(text, "*") == "s3/v2/7/state.tmp*"
    assert noise.mask_ids_and_numbers(text, "*") == "s3/v2/*/state.tmp412"


def test_possible_ids_are_long_have_a_digit_and_are_no_dates():
    entry = "{'id': 'vm-k3x9q2w1', 'made': '2031-02-03T04:05:06', 'port': 8080, 'state': 'provisioned'}"
    assert noise.possible_ids(entry) == {"vm-k3x9q2w1"}


def test_a_time_that_two_runs_happen_to_share_is_not_expected_of_a_third():
    assert noise.for_a_later_run("box_1_1798891715", ["box_1_1798891715"]) == "box_1_*"
