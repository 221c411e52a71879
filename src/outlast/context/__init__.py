"""What a running step or probe works with: `Context`, and the objects behind it.

There is one `Context` for each scenario. `Tool` is the profile with this scenario's values put in, `Commands` runs and
remembers commands, `Snapshots` looks at the host, and `Faults` has what must be lifted. These hold the tool's text as
it was printed. It is redacted only on its way to a file, by `EventLog` and `Capture`.
"""
