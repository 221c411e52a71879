"""The machines that scenarios run on.

`choice` turns `--host` into a `Backend`, which opens a clean `Host` for each scenario. Steps and probes know only
`protocol`. They reach a host's files and processes through `client/`, and its containers through `docker/`. A host in
`disposable/` or `vm/` is thrown away whole, while one in `shared/` removes only what the run owns. Either kind writes
down what it owns before it makes it, so that it can be removed even after SIGKILL.
"""
