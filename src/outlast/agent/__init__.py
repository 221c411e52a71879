"""The program that runs on every host: standard library only, Python 3.10 and newer, relative imports only."""
