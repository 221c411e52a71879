"""Stands in for a helper program on the host. `Shims` copies this file there, with SETTINGS filled in."""

import json
import os
import re
import signal
import sys
import time
from typing import Any

SETTINGS = "{}"


def main() -> None:
    settings = json.loads(SETTINGS)
    arguments = sys.argv[1:]
    is_the_tools_call = settings["helper_variable"] not in os.environ
    for rule in settings["rules"]:
        if (is_the_tools_call or rule["in_helpers"]) and re.search(rule["args"], " ".join(arguments)):
            misbehave(rule, [settings["real"], *arguments])
            break
    # Python ignores these signals, and the real program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(settings["real"], [settings["real"], *arguments])


def misbehave(rule: dict[str, Any], real: list[str]) -> None:
    """If this returns, the real program is run."""
    with open(rule["witness"], "w") as witness:
        os.fsync(witness.fileno())
    if rule["ignore_term"]:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if rule["hold_pipes"] and os.fork() == 0:
        os.setsid()
        while True:
            signal.pause()
    if rule["run_first"]:
        import subprocess  # It is slow to load, and most calls never need it.

        rule["exit"] = subprocess.call(real, stdout=subprocess.DEVNULL)
    print(rule["stdout"], end="", flush=True)
    print(rule["stderr"], end="", flush=True, file=sys.stderr)
    if rule["action"] == "kill":
        os.killpg(0, signal.SIGKILL)
    if rule["action"] == "exit":
        sys.exit(rule["exit"])
    while rule["action"] == "hang" and os.path.exists(rule["held"]):
        time.sleep(0.05)


if __name__ == "__main__":
    main()
