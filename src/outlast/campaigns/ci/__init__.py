"""The parts of the campaigns plan, gate and compare."""
