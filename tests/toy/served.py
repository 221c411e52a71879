#!/usr/bin/python3 -IS
"""A client and its daemon, which keeps one file for each instance. TRAITS names its bugs."""

import contextlib
import os
import socket
import sys

TRAITS = os.environ.get("TRAITS", "").split()
HOME = os.path.expanduser("~/.toy")
SOCKET = "/run/served.sock"


def save(name, text):
    path = f"{HOME}/{name}"
    with open(path if name in TRAITS else f"{path}.new", "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.rename(file.name, path)
    os.sync()


def serve():
    os.makedirs(HOME, exist_ok=True)
    if not os.path.exists(f"{HOME}/format"):
        save("format", "one")
    with open(f"{HOME}/format") as file:
        if file.read() != "one":
            sys.exit("the format is unknown")
    with contextlib.suppress(FileNotFoundError):
        os.remove(SOCKET)
    listener = socket.create_server(SOCKET, family=socket.AF_UNIX)
    print(f"process {os.getpid()} is ready to serve on {SOCKET}", flush=True)
    while True:
        with listener.accept()[0] as client, contextlib.suppress(OSError, TypeError):
            client.sendall(answer(*client.recv(999).decode().split()).encode())


def answer(verb, name, value="nothing"):
    if verb in ("create", "put"):
        save(name, value)
    elif verb == "destroy":
        os.remove(f"{HOME}/{name}")
        os.sync()
        return "gone"
    with open(f"{HOME}/{name}") as file:
        return file.read()


def ask(words):
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.settimeout(3)
        try:
            daemon.connect(SOCKET)
            daemon.sendall(" ".join(words).encode())
            said = daemon.recv(999).decode()
        except OSError:
            said = "fine" if "hopeful" in TRAITS and words[0] == "status" else ""
    print("fine" if said and words[0] == "status" else said)
    sys.exit(not said)


serve() if sys.argv[1] == "serve" else ask(sys.argv[1:])
