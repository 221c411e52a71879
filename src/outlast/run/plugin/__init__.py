"""The parts of the pytest plugin, which `outlast.plugin` loads.

`collecting` makes a pytest function of each job, `running` plays it and turns its verdict into pytest's outcome, and
`reporting` looks after the run's folder. They share one `state`. If a person has started pytest, the plugin also
chooses the jobs and writes the reports. If Outlast has, `Sessions` does both.
"""
