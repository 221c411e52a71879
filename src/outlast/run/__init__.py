"""The work behind each command, in a form that Python can call.

A campaign is a function that takes typed settings and returns a typed outcome. It prints nothing, and tells a
`Listener` of its progress. It raises `Invalid` for a bad request and `Inconclusive` if it cannot go on.
"""
