"""Outlast's own Docker client, and the images that it puts on a host.

`engine` wraps the Docker SDK, gives every call a deadline, and answers in the types of `outlast.model`. `images` gets
an image onto a host with no registry. The SDK is slow to load, so steps and probes import none of this.
"""
