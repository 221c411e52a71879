"""A disposable host's limits on processes and memory. The subjects are bounded, and only just pass a low limit."""

import pytest
from support import TOY, play, story


@pytest.mark.parametrize(
    ("variable", "limit", "script"),
    [
        ("OUTLAST_HOST_PROCESSES", "150", "for i in $(seq 200); do sleep 20 & done >/dev/null 2>&1"),
        ("OUTLAST_HOST_MEMORY", "400m", "head -c 600M /dev/zero | tail > /dev/null"),
    ],
)
def test_a_host_that_meets_its_limit_says_how_to_raise_it(tmp_path, monkeypatch, variable, limit, script):
    monkeypatch.setenv(variable, limit)
    result = play(story(tmp_path / "m.yaml", [{"shell": script}]), tmp_path, TOY)
    assert result.verdict == "inconclusive"
    assert f"{variable} raises" in result.summary
