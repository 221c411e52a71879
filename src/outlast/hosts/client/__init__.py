"""The harness's end of the channel to a host's agent."""
