"""JUnit XML. The class is the domain, and a skipped test is unscored."""

from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from scorecard.common.errors import InputError
from scorecard.reading.harnesses.log import Log, refuse_truncated
from scorecard.reading.records import Record
from scorecard.reading.source import NotResultsError


def read(path: Path, name: str) -> Log:
    records: list[Record] = []
    suites: list[tuple[str | None, int]] = []
    seen = Counter[tuple[str | None, str | None]]()
    try:
        for event, element in ElementTree.iterparse(path, ("start", "end")):
            if element.tag in ("testsuites", "testsuite") and event == "start":
                suites.append((element.get("name"), len(records)))
            elif not suites:
                raise NotResultsError(
                    f"{name} is XML, but not JUnit's. Give a table or a harness's log."
                )
            elif element.tag in ("testsuites", "testsuite"):
                stated, found = element.get("tests", ""), len(records) - suites.pop()[1]
                refuse_truncated(name, found, int(stated) if stated.isdecimal() else None, "tests")
            elif element.tag == "testcase" and event == "end":
                domain, test = element.get("classname") or suites[-1][0], element.get("name")
                seen[domain, test] += 1
                turn = f" #{seen[domain, test]}" * (seen[domain, test] > 1)
                records.append({"id": f"{test}{turn}", "domain": domain} | _outcome(element))
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is not whole XML ({error}). Run the tests again.") from None
    return Log(name, records, {}, {})


def _outcome(case: ElementTree.Element) -> Record:
    tags = {child.tag for child in case}
    skipped = "skipped" in tags or case.get("status") in ("notrun", "disabled", "skipped")
    properties = {each.get("name"): each.get("value") for each in case.iter("property")}
    correct = False if tags & {"failure", "error"} else None if skipped else True
    return {
        "correct": correct,
        "time": case.get("time"),
        "properties": {str(k): v for k, v in properties.items()},
    }
