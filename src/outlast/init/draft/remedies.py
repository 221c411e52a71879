"""What to try, or to advise, when one of the commands fails."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
from collections.abc import Iterator

from outlast.context.command import CANNOT_RUN
from outlast.init.draft.recipe import Recipe
from outlast.init.draft.trial import CommandFailed

WANTS_ACCOUNT = re.compile(
    r"\b(as|not|be|non-?) ?(the )?root\b|root (user|is not)|SUDO|superuser|ordinary (user|account)|rootless"
    r"|XDG_RUNTIME_DIR|connect to (user scope )?bus",
    re.IGNORECASE,
)
WANTS_IMAGE = re.compile(r"unable to find image|no such image|pull access denied|pulling|manifest unknown", re.I)
WANTS_NETWORK = re.compile(
    r"network is unreachable|resolve|name resolution|name or service not known|dial udp|no route to host"
    r"|\bENOTFOUND|ENETUNREACH|EAI_AGAIN|bad address",
    re.IGNORECASE,
)
WANTS_DAEMON = re.compile(
    r"connection refused|refused connection|ECONNREFUSED|\.sock(et)?\b"
    r"|(could not|cannot|can't|failed to|unable to) connect"
    r"|(daemon|server|service)\b.*\b(running|started)|dial (unix|tcp (127\.|localhost|\[::1))",
    re.IGNORECASE,
)
WANTS_TERMINAL = re.compile(r"\b(tty|terminal)\b", re.IGNORECASE)


def other_ways(recipe: Recipe, failure: CommandFailed) -> Iterator[Recipe]:
    """Yield the changes to the recipe that may let the commands work, and that take nothing from the person."""
    tool = os.path.basename(recipe.executable)
    # This finds a hint such as: start it with `tool daemon start`.
    hint = re.search(rf"""[`'"]{re.escape(tool)} ((?:[\w-]+ )*start(?: [\w-]+)*)[`'"]""", failure.output)
    if hint and not recipe.commands.boot:
        reason = f"Without this the tool failed, and its message said to run `{tool} {hint[1]}`."
        yield recipe.with_boot([f"{shlex.quote(recipe.executable)} {hint[1]}"], reason)
    if WANTS_TERMINAL.search(failure.output):
        yield dataclasses.replace(recipe, on_a_terminal=True)
    if not failure.command.timed_out and not os.path.ismount(".") and os.getcwd() != "/tmp" and os.listdir("."):
        yield dataclasses.replace(recipe, in_current_folder=True)


def advice(recipe: Recipe, failure: CommandFailed, has_network: bool) -> list[str]:
    output = failure.output
    remedies = []
    if failure.verb in ("put", "get") and failure.command.code not in CANNOT_RUN:
        return [f"It ran on an instance that works, so correct --{failure.verb}."]
    if WANTS_ACCOUNT.search(output) and not recipe.commands.user:
        remedies.append("It may want an ordinary account, and it ran as root: pass --user dev.")
    if WANTS_IMAGE.search(output):
        remedies.append("It may lack an image: pass --image NAME to copy one from your engine, or --image FILE.tar.")
    # On a host with no network, a name that cannot be resolved and a missing route are the signs of that.
    lacks_network = WANTS_NETWORK.search(output)
    if WANTS_DAEMON.search(output) and not lacks_network and not remedies:
        is_given = recipe.commands.boot
        remedies.append(f"It may find no daemon: {'check' if is_given else 'pass'} --boot CMD, which starts that.")
    if (WANTS_IMAGE.search(output) or lacks_network) and not has_network:
        remedies.append("It may need a network, and the host has none: pass --allow network.")
    if failure.command.code in CANNOT_RUN:
        remedies.append("A program is missing on the host: give its path, or install it there with --setup CMD.")
    if failure.command.timed_out:
        remedies.append("A command must return, and ask nothing. Move a long download or build to --setup CMD.")
    who = recipe.commands.user or "root"
    return remedies or [
        f"It ran on a new host, as {who} and in an empty HOME, and its output names nothing that the host lacks. "
        "Whatever has to be done before it goes in --setup CMD."
    ]
