"""The harness's end of the channel to a host's agent.

`Channel` matches replies to requests, and passes notices to their listeners. `Agent` adds a typed method for each
operation of `outlast.agent.operations`.
"""
