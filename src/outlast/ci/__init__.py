"""Outlast in continuous integration: `plan`, `gate` and `compare`, and the workflows that run them."""
