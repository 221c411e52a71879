"""The parts of the pytest plugin, which `outlast.plugin` loads."""
