"""`outlast init`: writing a new suite.

`scaffold` copies what it needs from the bundled suite, or has `draft/` write a profile by watching the tool. It adds
the `schemas` for an editor, and the workflows of `outlast.ci`. It replaces no file, and undoes its writes on an error.
"""
