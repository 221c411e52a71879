"""The benchmark's figures belong to the command that it runs."""

import sys

import pytest
from measuring import measure


def test_the_peak_leaves_out_the_memory_of_the_benchmark_itself(tmp_path):
    ballast = b"x" * 100_000_000
    assert measure(["true"], tmp_path).peak_mb < len(ballast) / 1e6 / 2


def test_the_peak_is_that_of_the_largest_process(tmp_path):
    script = f"{sys.executable} -c 'b\"x\" * 200 * 2**20'; exit 3"
    assert 200 <= measure(["sh", "-c", script], tmp_path, codes=[3]).peak_mb < 250


def test_an_unexpected_exit_code_ends_the_benchmark(tmp_path):
    with pytest.raises(SystemExit, match="exited 4:\nbroken"):
        measure(["sh", "-c", "echo broken; exit 4"], tmp_path)
