"""Plain typed data that the other layers pass around. Nothing here talks to a host.

A `Snapshot` is one look at a host's files, containers and processes. A scenario writes `events`, and its `results` are
read from those. Both are stored in a run's folder, so later releases must still read what these classes write.
"""
