"""Several candidates against one baseline."""

import pandas as pd
import pytest
from runs import BASELINE, CANDIDATE, HOSTILE, cell

import scorecard
from scorecard.reports.terminal import width_of

BETTER = cell("retail", 675, 900) + cell("legal", 92, 100)


@pytest.fixture
def runs(project):
    return [project.write(*each) for each in (("small.csv", CANDIDATE), ("large.csv", BETTER))]


def test_each_candidate_gets_a_column_and_the_verdict_of_check(project, runs):
    project.write("old.csv", BASELINE)
    done = project.run("compare", *runs, "--against", "old.csv")
    assert done.code == 1 and done.out.startswith("1 of 2 candidates passes")
    assert "legal accuracy 0.900 ✗ 0.600 -0.300 ✓ 0.920 +0.020" in done.text
    found = project.run("compare", *runs, "--against", "old.csv", "--format", "json").json
    alone = [
        {"name": run} | project.run("check", run, "--against", "old.csv", "--format", "json").json
        for run in runs
    ]
    assert (found["passing"], found["candidates"]) == (["large.csv"], alone)


def test_against_the_ledger_it_exits_0_only_if_all_pass(project, runs):
    project.rebase(BASELINE)
    assert [project.run("compare", *each).code for each in (runs, ["large.csv", "new.csv"])] == [
        1,
        0,
    ]
    assert project.run("compare", runs[0], runs[0]).refused("each only once")
    assert project.run("compare", *runs, "--output", runs[1]).refused(runs[1])


def test_from_python_by_name():
    new = {HOSTILE: pd.DataFrame(CANDIDATE), "large": pd.DataFrame(BETTER)}
    result = scorecard.compare(new, against=pd.DataFrame(BASELINE), config={})
    assert not result and result.passing == ["large"] and result.results["large"].passed
    assert result.to_frame().query("domain == 'legal'")["value"].tolist() == [0.6, 0.92]
    assert "\x1b" not in repr(result) + result.render("markdown")


def test_many_candidates_and_cells_fit_a_terminal(project):
    def run(weak):
        return [row for n in range(60) for row in cell(f"d{n}", 5 if n == weak else 9, 10)]

    names = [project.write(f"checkpoint-{n}.csv", run(50 + n)) for n in range(7)]
    out = project.run("compare", *names, "--against", project.write("old.csv", run(None))).out
    assert max(map(width_of, out.splitlines())) <= 80 and out.count("✗ 0.500 -0.400") == 7
