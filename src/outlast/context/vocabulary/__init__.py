"""What steps and probes are built from.

A step or probe is one function with a decorator from `registration`, and a class of options that derives from those
in `options`. `probing` runs a probe, once or over time. The other modules have what both steps and probes need, since
neither of those packages may import the other.
"""
