"""The benchmark ranks only what its figures can tell apart."""

import pytest
import ranking
from ranking import CONTROL, FLOOR, OURS

# The machine's speed swings by far more than the contenders differ.
SPEEDS = [10, 14, 9, 20, 11, 16, 10, 13]
JITTER = [1.02, 0.98, 1.01, 0.99, 0.97, 1.03, 1.0, 1.0]


def times(rival, control=1.0, rounds=8):
    def scaled(factor, jitter):
        return [speed * factor * noise for speed, noise in zip(SPEEDS, jitter, strict=True)][:rounds]

    return {
        FLOOR: SPEEDS[:rounds],
        CONTROL: scaled(control, JITTER),
        OURS: scaled(1.1, JITTER),
        "rival": scaled(rival, JITTER[::-1]),
    }


@pytest.mark.parametrize(("rival", "place"), [(1.2, "ahead"), (1.0, "behind"), (1.105, "too close to call")])
def test_a_place_needs_an_interval_that_leaves_out_a_tie(rival, place):
    assert ranking.our_place(times(rival), "rival").startswith(place)


@pytest.mark.parametrize(
    ("noisy", "place"),
    [
        (times(1.15, control=1.06), "too close to call"),
        (times(1.15, control=0.94), "too close to call"),
        (times(2, control=1.06), "ahead"),
        (times(2, rounds=5), "not ranked in under 6 rounds"),
    ],
)
def test_a_lead_has_to_be_larger_than_the_noise(noisy, place, capsys):
    ranking.print_table("Stories", noisy)
    assert f"| {place}" in capsys.readouterr().out.splitlines()[-1]


def test_every_round_has_each_contender_once_and_the_floor_twice_in_a_changing_order():
    taken = []
    contenders = {name: lambda name=name: taken.append(name) or 1.0 for name in (FLOOR, OURS, "rival")}
    measured = ranking.take_turns(contenders, rounds=30)
    counted = taken[len(contenders) :]
    rounds = [tuple(counted[start : start + 4]) for start in range(0, len(counted), 4)]
    assert all(sorted(turns) == sorted([FLOOR, FLOOR, OURS, "rival"]) for turns in rounds)
    assert len(set(rounds)) > 1
    assert {name: len(seconds) for name, seconds in measured.items()} == dict.fromkeys([*contenders, CONTROL], 30)
