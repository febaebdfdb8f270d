"""JUnit XML: one test per cell. What neither passes nor blocks is skipped."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scorecard.common.errors import InputError
from scorecard.reports import Document, View, phrases
from scorecard.reports.escaping import plain


def render(document: Document, view: View) -> str:
    if "counts" not in document:
        raise InputError("JUnit reports verdicts, so it goes with `check`. Choose another format.")
    suite = Element("testsuite", name="scorecard")
    for row in document["cells"] + [row for row in document["pooled"] if row["verdict"]]:
        names = {
            "classname": plain(row["capability"]),
            "name": plain(row.get("domain", row["name"])),
        }
        case = SubElement(suite, "testcase", names)
        if row["verdict"] != "pass":
            faults = [
                f"{n} {phrases.movement(m)}: {m['reason']}" for n, m in phrases.faulty_metrics(row)
            ]
            message = plain("; ".join([phrases.words(row["verdict"]), *faults]))
            SubElement(case, "failure" if row["blocks"] else "skipped", message=message)
    if not document["passed"] and not document["blocking"]:
        case = SubElement(suite, "testcase", classname="scorecard", name="gate")
        SubElement(case, "failure", message=" ".join(phrases.headline(document)))
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        suite.set(attribute, str(len(list(suite.iter(tag)))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'
