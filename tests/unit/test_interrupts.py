"""Signals. Each test has a process of its own, because a signal ends the session that receives it."""

import subprocess
import sys

import pytest

COMMAND_THAT_IS_SIGNALLED_TWICE = """
import signal, sys
from outlast import cli
from outlast.cli import schema

def main(arguments):
    try:
        signal.raise_signal(signal.{name})
    finally:
        signal.raise_signal(signal.{name})
        print("cleaned up")

schema.main = main
sys.exit(cli.main(["schema", "manifest"]))
"""

NESTED_BLOCKS = """
import signal
from outlast import interrupts

with interrupts.handled():
    try:
        with interrupts.deferred():
            with interrupts.handled(), interrupts.deferred():
                signal.raise_signal(signal.SIGTERM)
            print("the outer block went on")
    except KeyboardInterrupt:
        print(interrupts.received())
print(interrupts.received(), signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)
"""


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_any_command_with_130_and_a_second_spares_its_cleanup(name):
    done = python(COMMAND_THAT_IS_SIGNALLED_TWICE.format(name=name))
    assert (done.returncode, done.stdout, done.stderr) == (130, "cleaned up\n", "outlast: interrupted\n")


def test_a_signal_waits_for_the_outermost_block():
    assert python(NESTED_BLOCKS).stdout.splitlines() == ["the outer block went on", "True", "False True"]
