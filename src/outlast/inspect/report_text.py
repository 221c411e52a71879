"""The text of a bug report, for the tool's maintainer. All that came from the tool is set as code, and stays text."""

from __future__ import annotations

import platform
from importlib.metadata import version

from outlast.model.sweeps import ReportedFinding
from outlast.reports import markdown, text

LONGEST_EVIDENCE = 1500
SCRIPT = "reproduce.sh"
ONLY_NAMED = "Only files that the profile or the manifest names are packed. The profile's `files` can name more."


def of(finding: ReportedFinding, command: str, packed: list[str], left_out: list[str]) -> str:
    """`command` reproduces it with Outlast."""
    versions = [f"{tool.name}: {tool.version or 'unknown'}" for tool in finding.tools]
    kernel = finding.kernel or f"{platform.system()} {platform.release()}"
    versions += [f"{kernel} on {platform.machine()}"]
    sections = {
        "Steps": _block(*(f"{number}. {step}" for number, step in enumerate(finding.steps, 1))),
        "What happens": _what_happens(finding),
        "Logs": "\n\n".join(
            f"The end of {markdown.code(name)}:\n\n{_block(log)}" for name, log in finding.logs.items()
        ),
        "Cause": _cause(finding),
        "Where it happens": _where(finding),
        "To reproduce it by hand": _by_hand(finding),
        "Versions": _block(*versions),
        "To reproduce it with Outlast": (
            f"Outlast {version('outlast')} has found this, as {markdown.code(finding.id)}. "
            f"Run this in the folder of this file. It works on a disposable host.\n\n{_block(command)}\n\n"
            f"{ONLY_NAMED}\n\n{_block(*packed)}"
        ),
        "Left out": f"The command may need these.\n\n{_block(*left_out)}" if left_out else "",
    }
    title = f"# {markdown.with_code(finding.title or finding.harm)}"
    return "\n\n".join([title, *(f"## {head}\n\n{body}" for head, body in sections.items() if body)]) + "\n"


def _what_happens(finding: ReportedFinding) -> str:
    summary = markdown.with_code(finding.summary or finding.sentence)
    if failing := finding.failing:
        return f"{summary}\n\n{_block(f'$ {failing.line}', failing.tail, f'({failing.ending})')}"
    return f"{summary}\n\n{_block(finding.observed)}" if finding.observed else summary


def _cause(finding: ReportedFinding) -> str:
    if finding.cause is None:
        return "It is not known."
    return f"{markdown.with_code(finding.plain_cause or finding.cause.sentence)}\n\n{finding.cause.remedy}"


def _where(finding: ReportedFinding) -> str:
    lines = [
        f"- {name} with its default options: {'it happens' if holds else 'it does not happen'}."
        for name, holds in finding.holds_on.items()
    ]
    if finding.holds_on.get("ext4") is False:
        lines.append("- ext4 with `noauto_da_alloc`, which does not flush a file that is replaced: it happens.")
    return "\n".join(lines)


def _by_hand(finding: ReportedFinding) -> str:
    if not finding.script:
        return ""
    how = f"This is `{SCRIPT}`. On a new host its last command has failed, and has worked without the damage."
    return f"{how}\n\n{markdown.fenced(finding.script.strip())}"


def _block(*lines: str | None) -> str:
    return markdown.fenced("\n".join(text.shortened(line, LONGEST_EVIDENCE) for line in lines if line))
