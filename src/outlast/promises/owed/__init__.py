"""One module for each promise. Each has a `PROMISE`."""
