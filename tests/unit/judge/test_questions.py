"""A question is asked once, and its waiver fits the next run."""

import dataclasses

from by_hand import record, verdict

from outlast.judge import questions
from outlast.judge.judging import judge
from outlast.model.records import Baseline


def renewed(*paths):
    before = {path: f"key {number}a2b3c4d5e" for number, path in enumerate(paths)}
    return record(before, before, {path: f"key {number}f9e8d7c6b" for number, path in enumerate(paths)})


def test_all_files_are_one_question_whose_waivers_settle_a_run_with_other_random_names():
    found = judge(renewed("~/NAME/3fa9c1d7/key", "~/cache[1]"), Baseline())
    assert {questions.topic_of(breach) for breach in found} == {questions.FILES}
    waivers = tuple(questions.together(breach.waiver for breach in found))
    assert verdict(dataclasses.replace(renewed("~/NAME/b77e0a41/key", "~/cache[1]"), waivers=waivers)) == []
    assert verdict(dataclasses.replace(renewed("~/NAME/b77e0a41/other"), waivers=waivers))


def test_like_places_are_put_together():
    many = [f"data/changes to ~/db/{folder}/{name}" for folder in "ab" for name in "wxyz"]
    few = ["data/changes to ~/db/key", "entry/the field size of the entry of NAME"]
    assert questions.together([*many, *few]) == ["data/changes to ~/db/a/*", "data/changes to ~/db/b/*", *few]


def test_the_home_folder_is_never_one_place():
    waivers = [f"data/changes to ~/{name}" for name in "abcde"]
    assert questions.together(waivers) == waivers
