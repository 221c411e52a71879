"""Reports. Each is a reader of the event logs, by way of `results`."""
