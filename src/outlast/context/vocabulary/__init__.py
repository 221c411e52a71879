"""What steps and probes are built from: the decorators, and the options that several of them share."""
