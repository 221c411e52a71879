"""Work that takes one or more pytest sessions, or judges their results. It can be called from Python."""
