"""Outlast's own Docker client, and the images that it puts on a host."""
