"""Running scenarios, in a form that Python can call.

`scenarios.run` and `prove.prove` take typed settings and return a typed outcome. They print nothing, and tell a
`Listener` of their progress. They raise `Invalid` for a bad request and `Inconclusive` if they cannot go on.

Each hands lists of jobs to `Sessions`, which saves them in the run's folder and has `Workers` play the manifests.
For a Python scenario it starts pytest, in which `plugin/` plays the job. Results come back only through event logs.
"""
