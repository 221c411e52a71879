"""The reports. `reading` turns each event log into a result, and the other modules show the results."""
