"""The built-in steps. Importing a module registers its steps."""

from outlast.steps import commands, containers, engine, files, host, record, shim, waiting

__all__ = ["commands", "containers", "engine", "files", "host", "record", "shim", "waiting"]
