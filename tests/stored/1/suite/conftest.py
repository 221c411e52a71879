pytest_plugins = ["outlast.plugin"]
