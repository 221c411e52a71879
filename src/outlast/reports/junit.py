"""JUnit XML. Inconclusive and cancelled scenarios are errors; a known failure is a skip that says so."""

from __future__ import annotations

from xml.etree import ElementTree

from outlast.model.results import Results
from outlast.redact import plain
from outlast.reports import text

ELEMENTS = {
    "failed": "failure",
    "inconclusive": "error",
    "cancelled": "error",
    "skipped": "skipped",
    "known-failure": "skipped",
}
COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(results: Results) -> str:
    top = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(top, "testsuite", name="outlast", time=f"{results.duration_s:.3f}")
    for result in results.counted:
        names = {"classname": plain(result.host), "name": plain(result.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{result.duration_s:.3f}")
        if result.verdict in ELEMENTS:
            detail = ElementTree.SubElement(case, ELEMENTS[result.verdict], type=result.verdict)
            detail.set("message", plain(result.summary))
            detail.text = text.explain(result)
    if results.verdict != "passed" and not suite.findall("*/failure") + suite.findall("*/error"):
        case = ElementTree.SubElement(suite, "testcase", classname="outlast", name="the run")
        ElementTree.SubElement(
            case, "error", type=results.verdict, message=plain("; ".join([results.tally, *results.problems]))
        )
    suite.set("tests", str(len(suite)))
    for attribute, element in COUNTS.items():
        suite.set(attribute, str(len(suite.findall(f"*/{element}"))))
    ElementTree.indent(top)
    return ElementTree.tostring(top, encoding="unicode", xml_declaration=True)
