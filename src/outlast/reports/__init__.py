"""The reports of a run.

`reading` turns each event log into a result, and every other module shows only results, so the reports agree. `folder`
writes them all. They say "cancelled" from the start of a run until its end, so a run that is killed is never green.
"""
