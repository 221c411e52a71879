"""Allure's entry for the run as a whole.

Allure has no verdict but those of its entries, and it gets one only when a scenario ends. Without this entry, a run
that was killed after a pass would read as green.
"""

from __future__ import annotations

import json
import uuid
from pathlib import Path

from outlast.model.results import Results
from outlast.redact import plain
from outlast.reports import atomic

FILE = "outlast-run-result.json"


def update(results: Results, allure_folder: Path) -> None:
    """Write the entry, or remove it if the scenarios' own entries tell how the run went."""
    has_red_entry = any(result.verdict in ("failed", "inconclusive") for result in results.counted)
    if results.verdict == "passed" or (has_red_entry and results.verdict != "cancelled" and not results.problems):
        (allure_folder / FILE).unlink(missing_ok=True)
        return
    entry = {
        "uuid": str(uuid.uuid4()),
        "historyId": "outlast-run",
        "name": "the run",
        "status": "broken",
        "statusDetails": {"message": plain(f"{results.verdict}: " + "; ".join([results.tally, *results.problems]))},
        "start": int(results.start * 1000),
        "stop": int((results.start + results.duration_s) * 1000),
    }
    allure_folder.mkdir(parents=True, exist_ok=True)
    atomic.write({allure_folder / FILE: json.dumps(entry)})
