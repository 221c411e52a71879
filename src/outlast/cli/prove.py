"""`outlast prove`."""

from __future__ import annotations

import argparse

from outlast.cli.listener import TerminalListener
from outlast.cli.settings import execution_from, selection_from, settings_from
from outlast.files import reader
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import tables
from outlast.run.prove import ProveOutcome, ProveSettings, prove


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(
        arguments, ProveSettings, selection=selection_from(arguments), execution=execution_from(arguments)
    )
    outcome = prove(settings, TerminalListener())
    _print(outcome)
    return EXIT_CODES[outcome.verdict]


def _print(outcome: ProveOutcome) -> None:
    proofs = outcome.proofs
    unproved = [proof for proof in proofs if proof.outcome != "proved"]
    if proofs:
        heads = ("SCENARIO", "BROKEN BUILD", "ITS VERDICT", "AT", "GOOD BUILD", "PROOF")
        rows = [(proof.id, proof.build or "", proof.broken, proof.at, proof.good, proof.outcome) for proof in proofs]
        print(tables.table(heads, rows))
    if unproved:
        reasons = [(proof.id, proof.build or "", proof.why) for proof in unproved]
        print("\n" + tables.table(("SCENARIO", "BROKEN BUILD", "WHY NOT"), reasons))
    if outcome.never_red:
        print("\nnever seen red:")
        for scenario_id in outcome.never_red:
            print(f"  {scenario_id}")
    cut_short = "cancelled: " if outcome.verdict == "cancelled" else ""
    print(f"\n{cut_short}{len(proofs) - len(unproved)} of {len(proofs)} proved")
    print(f"report: {reader.shown(outcome.folder / 'report.html')}")
