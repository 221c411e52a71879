"""`outlast init`: drafting a profile, and writing a suite and its workflows around it."""
