"""The program that runs on every host.

It uses the host's own Python, so it needs only the standard library of version 3.10, and its imports are relative.
The modules here are the server that every host runs. `machine` is the rest of a disposable host.
"""
