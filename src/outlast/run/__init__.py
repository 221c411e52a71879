"""Running scenarios through pytest, in a form that Python can call.

`scenarios.run` and `prove.prove` take typed settings and return a typed outcome. They print nothing, and tell a
`Listener` of their progress. They raise `Invalid` for a bad request and `Inconclusive` if they cannot go on.

Each hands lists of jobs to `Sessions`, which saves them in the run's folder and starts pytest on them. Inside pytest,
`plugin/` plays the jobs. Workers may be other processes, so results come back only through the jobs' event logs.
"""
