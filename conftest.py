"""Loads Outlast, which in turn loads the steps, probes and pytest fixtures under fixtures/ and probes/."""

pytest_plugins = ["outlast.plugin"]
