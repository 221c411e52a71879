"""Planning a CI run, and judging its results."""
