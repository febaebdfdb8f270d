import re
import shlex
import sys
import time
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from runs import BASELINE, CANDIDATE, HOSTILE, LIMIT, cell

from scorecard.common import progress
from scorecard.reports.terminal import width_of

EXPECTED = """\
BLOCKED by 1 of 2 cells
Baseline: entry 1, under a day old, by tester@example.com: for a test

✗ legal: regressed
  accuracy 0.900 → 0.600   change -0.300, limit 0.05   30 lost, 0 gained
    95% interval -0.399 to -0.201, p 9.3e-10; limit from thresholds.yaml:2
    Chance is an unlikely cause, but only reruns can show how much runs of one
    model differ.

Grid: accuracy and change; evidence L0
  legal   ✗ 0.600 -0.300
  retail  ✓ 0.800 +0.100

Pooled over all domains (a gain here excuses no cell)
                                   domain mean  worst
  accuracy  0.720 → 0.780  +0.060  0.700        0.600 legal

✗ 1 regressed   ✓ 1 pass
To list the items:
  scorecard explain new.csv
Next: Mend the model. Or, if the loss is intended, sign it with your reason:
  scorecard rebase new.csv --accept legal/default --reason 'why it is intended'
"""


def test_the_terminal_report(project):
    project.config(LIMIT)
    project.rebase(BASELINE)
    assert project.check(CANDIDATE, format="text").out == EXPECTED


@pytest.mark.parametrize(
    "name",
    ["legal", "a b/c", "it's [x]*", "-dash", "pooled:default", "back\\", "a::b ##[c", "a\nb"],
)
def test_the_suggested_command_works_once_it_has_a_reason(project, name):
    project.rebase(cell(name, 20, 20) + cell("other", 5, 5))
    text = project.check(cell(name, 4, 20) + cell("other", 5, 5), format="text").out
    command = shlex.split(text[text.index("scorecard rebase") :].replace(" \\\n", ""))
    assert project.run(*command[1:], "--key", project.key).refused("placeholder")
    assert project.run(*command[1:-1], "A real reason", "--key", project.key).code == 0


@pytest.mark.parametrize(("domains", "capabilities"), [(500, 1), (25, 20), (1, 500)])
def test_500_cells_stay_readable_at_80_columns(project, domains, capabilities):
    def run(right):
        return [
            row
            for d in range(domains)
            for c in range(capabilities)
            for row in cell(
                f"{'長い名前' * 9} {d}", right(d + c), 4, capability=f"a long capability {c}"
            )
        ]

    new, old = run(lambda n: 1 if n == 7 else 2 + n % 3), run(lambda n: 3)
    lines = project.check(new, against=old, format="text").out.splitlines()
    assert len(lines) < 95 and max(map(width_of, lines)) <= 80
    assert "\x1b" not in "".join(lines)
    assert "0.750 → 0.250" in next(line for line in lines if "→" in line)
    everything = project.check(new, "--all", against=old, format="text").out
    assert everything.count("✓ ") >= project.check(new, against=old).json["counts"]["pass"]


def test_figures_that_differ_are_not_shown_alike(project):
    text = project.check(
        cell("d", 19_999, 40_000), against=cell("d", 20_000, 40_000), format="text"
    )
    assert "0.50000 → 0.49997" in text.out or "0.50000 → 0.49998" in text.out


def test_no_evidence_is_never_shown_as_zero(project):
    for format in ("text", "markdown"):
        text = project.check(cell("retail", 720, 900), against=BASELINE, format=format).out
        assert "0.900 → no evidence" in text and "0.000" not in text


def test_markdown_goes_to_a_file(project):
    done = project.check(
        CANDIDATE, "--output", "out/report.md", against=BASELINE, format="markdown"
    )
    text = (project.folder / "out/report.md").read_text()
    assert (done.code, done.out) == (1, "")
    assert text.startswith("## ❌ Blocked by 1 of 2 cells")
    assert "| `legal` | `accuracy` | ✗ regressed | 0.900 → 0.600 | -0.300 | 0 |" in text


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_a_hostile_name_stays_text(project, format):
    project.rebase(cell(HOSTILE, 5, 5), "--reason", HOSTILE)
    outputs = [
        project.check(cell(HOSTILE, 4, 5), format=format),
        project.run("log", "--format", format),
    ]
    outputs += [
        project.score(cell(HOSTILE, 4, 5), "--format", format),
        project.score(cell("d", 1, 1, correct=HOSTILE)),
    ]
    for done in outputs:
        printed = done.out + done.err
        assert "##[" not in printed and "\x1b" not in printed
        assert not any(line.lstrip().startswith("::") for line in printed.splitlines())
    if format == "json":
        assert outputs[0].json["cells"][0]["domain"] == HOSTILE
    if format == "markdown":
        for done in outputs[:3]:
            html = MarkdownIt("commonmark").enable("table").render(done.out)
            outside_code = re.sub(r"<code>.*?</code>", "", html, flags=re.DOTALL)
            assert "@someone" in html and not re.search("someone|img|href|error", outside_code)


def test_several_reports_from_one_run(project):
    old = BASELINE + cell(HOSTILE + "\uffff", 1, 1)
    new = CANDIDATE + cell(HOSTILE + "\uffff", 1, 1) + cell("fresh", 1, 1)
    done = project.check(
        new, "--report", "a.xml", "--report", "b/a.json", against=old, format="text"
    )
    assert done.code == 1 and "BLOCKED" in done.out
    assert (project.folder / "b/a.json").read_text() == project.check(new, against=old).out
    cases = list(ElementTree.parse("a.xml").iter("testcase"))
    assert [[child.tag for child in case] for case in cases] == [[], ["skipped"], ["failure"], []]
    assert "<img" in cases[0].get("name") and "0.900 → 0.600" in cases[2][0].get("message")
    assert project.check(new, "--report", "a.pdf").refused(".html")


def test_junit_fails_when_nothing_was_compared(project):
    project.config("thresholds: [{min_items: 5000}]")
    assert 'failures="1"' in project.check(BASELINE, against=BASELINE, format="junit").out


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal(capsys, monkeypatch, terminal):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    progress.report("Reading")
    with progress.shown():
        time.sleep(0.3)
    printed = capsys.readouterr()
    assert (printed.out, "Reading" in printed.err) == ("", terminal)
