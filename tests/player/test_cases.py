"""Steps and probes, tested by small manifests in cases/, each on an isolated host with the toy tool.

A case has `do`, `require` and `expect`, after the steps `given`; or whole `phases`. It must pass unless it says what it
`gives`, such as "failed at tool". A probe whose id starts with a word of STATUSES must have that status, and every
other probe must pass. Each pattern in `says` must be found in the result, and none in `never-says`. A case that does
not pass must have `says`, so that it cannot be red for another reason than its own.
"""

import json
import re
from pathlib import Path

import pytest
from support import TOY, play, toy_with

from outlast.files import reader
from outlast.player.loading import vocabulary_for
from outlast.reports import text

STATUSES = {"fails": "failed", "unsure": "inconclusive", "unasked": "not-run", "moot": "not-applicable"}
KEYS = {"case", "profile", "vars", "phases", "given", "do", "require", "expect", "gives", "says", "never-says"}
FILES = sorted(Path(__file__).with_name("cases").glob("*.yaml"))
CASES = {f"{path.stem}: {case['case']}": case for path in FILES for case in reader.read(path)}


def phases_of(case):
    main = {"name": "main", "expect": ["cli-installed"]} | {
        k: case[k] for k in ("do", "require", "expect") if k in case
    }
    return case.get("phases") or [*([{"name": "given", "do": case["given"]}] if "given" in case else []), main]


def profile_of(case, folder):
    return toy_with(folder, **case["profile"]) if "profile" in case else TOY


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path):
    case = CASES[name]
    manifest = tmp_path / "case.yaml"
    keys = {"contract": {}} if "moot" in json.dumps(case) else {}  # Only there may a probe not apply.
    manifest.write_text(json.dumps({"version": 1, "vars": case.get("vars", {}), **keys, "phases": phases_of(case)}))
    result = play(manifest, tmp_path / "run", profile_of(case, tmp_path))
    told = text.explain(result)
    probe = result.failure and result.failure.probe
    assert result.verdict + (f" at {probe}" if probe else "") == case.get("gives", "passed"), told
    items = [item for phase in result.phases for item in phase.items]
    for item in items:
        marked = re.search(rf"\bid: ({'|'.join(STATUSES)})\b", item.text)
        if marked or item.section != "do":
            assert item.status == (STATUSES[marked[1]] if marked else "passed"), f"{item.text}: {item.message}\n{told}"
    assert sum(item.status != "passed" for item in items if item.section != "do") >= len(
        re.findall(rf'"id": "({"|".join(STATUSES)})', json.dumps(case))
    ), told
    everything = "\n".join([told, *(f"{item.message}\n{item.observed}" for item in items)])
    for pattern in case.get("says", []):
        assert re.search(pattern, everything, re.MULTILINE), everything
    for pattern in case.get("never-says", []):
        assert not re.search(pattern, everything, re.MULTILINE), everything


def test_no_case_is_dead():
    assert len(CASES) == sum(len(reader.read(path)) for path in FILES), "two cases have one name"
    for name, case in CASES.items():
        assert case.keys() <= KEYS, name
        assert "phases" not in case or not case.keys() & {"given", "do", "require", "expect"}, name
        assert all(isinstance(case.get(key, []), list) for key in ("says", "never-says")), name
        assert "gives" not in case or case.get("says"), name


def names_called(case):
    calls = [call for phase in phases_of(case) for key in ("do", "require", "expect") for call in phase.get(key, [])]
    return {call if isinstance(call, str) else next(iter(call)) for call in calls}


def test_every_step_and_probe_has_a_green_case_and_a_red_one():
    green = {name for case in CASES.values() if "gives" not in case for name in names_called(case)}
    red = " ".join(case["gives"] + "." for case in CASES.values() if "gives" in case)
    in_a_guest = {"set-clock", "suspend"}  # tests/vm/test_own_kernel.py has these.
    for name in {*vocabulary_for().known["step"], *vocabulary_for().known["probe"]} - in_a_guest:
        assert name in green, name
        assert f" at {name}." in red, name
