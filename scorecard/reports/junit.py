"""JUnit XML: one test per cell. What neither passes nor blocks is skipped."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scorecard.common.errors import InputError
from scorecard.gate.verdicts import Verdict
from scorecard.reports import View, phrases
from scorecard.reports.cautions import UNHELD
from scorecard.reports.escaping import plain
from scorecard.reports.model import CheckReport, Report
from scorecard.reports.remedies import remedies


def render(report: Report, view: View) -> str:
    if not isinstance(report, CheckReport):
        raise InputError("JUnit reports verdicts, so it goes with `check`. Choose another format.")
    suite = Element("testsuite", name="scorecard")
    if report.unheld:
        case = SubElement(suite, "testcase", classname="scorecard", name="base")
        SubElement(case, "skipped", message=UNHELD)
    for row in (*report.cells, *report.pooled):
        cell, finding = row.cell, row.finding
        if finding.verdict == Verdict.UNGATED:
            continue
        name = plain(cell.domain or cell.name)
        case = SubElement(suite, "testcase", classname=plain(cell.capability), name=name)
        if finding.verdict != Verdict.PASS:
            faults = [
                f"{figure.metric} {phrases.movement(figure)}: {phrases.why(figure)}"
                for figure in phrases.faulty_figures(row)
            ]
            message = plain(
                "; ".join(
                    filter(None, [phrases.words(finding.verdict), *faults, phrases.owners(row)])
                )
            )
            SubElement(case, "failure" if finding.blocks else "skipped", message=message)
    advice = " ".join(each.advice for each in remedies(report)[0])
    if advice and (first := suite.find("testcase/failure")) is not None:
        first.set("message", f"{first.get('message')}. {advice}")
    if not report.passed and not report.decision.blocking:
        case = SubElement(suite, "testcase", classname="scorecard", name="gate")
        SubElement(case, "failure", message=" ".join(phrases.headline(report)))
    return _document(suite)


def of_error(lines: Sequence[str]) -> str:
    """For a check that could not be made."""
    suite = Element("testsuite", name="scorecard")
    case = SubElement(suite, "testcase", classname="scorecard", name="gate")
    SubElement(case, "failure", message=plain(" ".join(lines)))
    return _document(suite)


def _document(suite: Element) -> str:
    # GitLab shows an element's text, and Jenkins its message.
    for said in (*suite.iter("failure"), *suite.iter("skipped")):
        said.text = said.get("message")
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        suite.set(attribute, str(len(list(suite.iter(tag)))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'
