"""The commands that only look: `doctor`, `logs` and `validate`."""
