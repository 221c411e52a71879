"""`outlast compare`. It reports; the gate decides."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from outlast.campaigns.ci import gathering, trend
from outlast.cli.tables import print_table
from outlast.errors import Invalid
from outlast.reports import markdown


def main(arguments: argparse.Namespace) -> int:
    current, earlier = gathering.gather(arguments.results), gathering.gather(arguments.previous)
    if current.unreadable or not current.runs:
        raise Invalid("\n".join(current.unreadable) or f"there are no results at {', '.join(current.absent)}")
    for problem in earlier.unreadable:
        print(f"outlast: left out: {problem}", file=sys.stderr)
    tonight = list(current.runs.values())
    before = [run for run in earlier.runs.values() if run not in tonight]
    news = trend.compare(tonight, before)
    rows = [
        [kind, name, words.partition("\n")[0][:200]] for kind, found in news.items() for name, words in found.items()
    ]
    tally = ", ".join(f"{len(found)} {kind}" for kind, found in news.items() if found) or "no change"
    tally += "" if before else " (there are no earlier results)"
    if arguments.summary:
        table = markdown.table(("News", "Scenario", ""), ((kind, *map(markdown.code, rest)) for kind, *rest in rows))
        blocks = [f"## Outlast: since the last run\n\n{tally.capitalize()}.", *table]
        markdown.append(Path(arguments.summary), markdown.fit(blocks, markdown.SUMMARY_LIMIT))
    if arguments.json:
        print(json.dumps(news, indent=1))
        return 0
    if rows:
        print_table(("NEWS", "SCENARIO", "DETAIL"), rows)
    print(tally)
    return 0
