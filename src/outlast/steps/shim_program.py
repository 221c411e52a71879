"""Stands in for a helper program on the host. The `shim` step copies this file there, with SETTINGS filled in."""

import json
import os
import re
import signal
import sys
import time

SETTINGS = "{}"


def main() -> None:
    settings = json.loads(SETTINGS)
    rule = next((rule for rule in settings["rules"] if re.search(rule["args"], " ".join(sys.argv[1:]))), None)
    if rule:
        with open(rule["witness"], "a") as witness:
            os.fsync(witness.fileno())
        if rule["ignore_term"]:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if rule["hold_pipes"] and os.fork() == 0:
            os.setsid()
            linger()
        sys.stdout.write(rule["stdout"])
        sys.stderr.write(rule["stderr"])
        sys.stdout.flush()
        sys.stderr.flush()
        if rule["action"] == "hang":
            linger(rule["held"])
        elif rule["action"] != "pass":
            sys.exit(rule["exit"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(settings["real"], [settings["real"], *sys.argv[1:]])


def linger(marker: str = "/") -> None:
    """Do nothing for as long as `marker` exists."""
    while os.path.exists(marker):
        time.sleep(0.05)


if __name__ == "__main__":
    main()
