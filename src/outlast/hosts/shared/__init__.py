"""The hosts that have other work on them: `local`, and runners that are reached by SSH."""
