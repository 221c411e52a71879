"""The commands that run no scenario.

`validate` reads a suite's files, and `logs` reads a run's folder. `doctor` really starts each kind of host, and has
`runner_checks` examine the set-up of a runner.
"""
