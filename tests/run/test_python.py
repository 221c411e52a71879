"""The commands can be called from Python, with no command line."""

import sys

from support import write

PROGRAM = """
import sys
from pathlib import Path

from outlast.run.listener import Listener
from outlast.run.prove import ProveSettings, prove
from outlast.run.scenarios import RunSettings, run
from outlast.run.settings import Execution, Selection


class Counting(Listener):
    ended = 0

    def scenario_ended(self, result):
        self.ended += 1


selection = Selection(targets=["boxctl/status-help"])
execution = Execution(reports=Path(sys.argv[1]))
listener = Counting()
ran = run(RunSettings(selection=selection, execution=execution, build="help-runs-status"), listener)
proved = prove(ProveSettings(selection=selection, execution=execution))
print(ran.verdict, listener.ended, [proof.outcome for proof in proved.proofs], "outlast.cli" in sys.modules)
"""


def test_run_and_prove_return_their_outcomes_and_print_nothing(cli, tmp_path):
    program = write(tmp_path / "program.py", PROGRAM)
    assert cli.execute([sys.executable, program, cli.reports]) == "failed 1 ['proved'] False\n"
