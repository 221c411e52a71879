"""The built-in probes. Importing a module registers its probes."""

from outlast.probes import commands, containers, files, network, one_of, registry, secrets, state, volumes

__all__ = ["commands", "containers", "files", "network", "one_of", "registry", "secrets", "state", "volumes"]
