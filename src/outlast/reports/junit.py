"""Renders `junit.xml`. An inconclusive or cancelled scenario is an error, and a known failure is a skip."""

from __future__ import annotations

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from outlast.model.results import Result, Results
from outlast.model.verdicts import Verdict
from outlast.redact import plain
from outlast.reports import text

# This is the element inside a test case that has the verdict. A case that passed is empty.
TAGS: dict[Verdict, str] = {
    "failed": "failure",
    "inconclusive": "error",
    "cancelled": "error",
    "skipped": "skipped",
    "known-failure": "skipped",
}


def render(results: Results) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="outlast", time=f"{results.duration_s:.3f}")
    for result in results.counted:
        suite.append(_scenario_case(result))
    has_red_case = _count(suite, "failure") > 0 or _count(suite, "error") > 0
    if results.verdict != "passed" and not has_red_case:
        suite.append(_run_case(results))
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(_count(suite, "failure")))
    suite.set("errors", str(_count(suite, "error")))
    suite.set("skipped", str(_count(suite, "skipped")))
    # The notes stand apart from the cases, because some readers take any element inside a case for a problem.
    notes = [f"{plain(result.name)}: {line}" for result in results.counted for line in text.note_lines(result)]
    if notes:
        SubElement(suite, "system-out").text = "\n".join(notes)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True)


def _scenario_case(result: Result) -> Element:
    case = Element("testcase", classname=plain(result.host), name=plain(result.name), time=f"{result.duration_s:.3f}")
    if result.verdict in TAGS:
        detail = SubElement(case, TAGS[result.verdict], type=result.verdict, message=plain(result.summary))
        detail.text = text.explain(result)
    return case


def _run_case(results: Results) -> Element:
    """An error for the run as a whole. Without it, a red run in which no scenario is red would read as green."""
    case = Element("testcase", classname="outlast", name="the run")
    message = "; ".join([results.tally, *results.problems])
    SubElement(case, "error", type=results.verdict, message=plain(message))
    return case


def _count(suite: Element, tag: str) -> int:
    return len(suite.findall(f"testcase/{tag}"))
