"""A config with only floors and ceilings is checked with no baseline."""

import pytest
from runs import cell

FLOOR = "thresholds: [{min_value: 0.8}]\n"
GOOD = cell("a", 9, 10) + cell("b", 8, 10)
BAD = GOOD[:10] + cell("b", 7, 10)
BASE = ("--base", "main")


@pytest.mark.parametrize("format", ["text", "json", "markdown", "html", "junit"])
def test_it_passes_and_blocks_by_its_floors(project, format):
    project.config(FLOOR)
    good, bad = (project.check(run, format=format) for run in (GOOD, BAD))
    assert (good.code, bad.code) == (0, 1) and "below its min_value" in bad.text
    assert format == "junit" or "There is no baseline" in good.text


@pytest.mark.parametrize("rules", ["[]", "[{min_value: 0.8, max_drop: 0.1}]", "[{min_items: 2}]"])
def test_any_other_config_needs_its_ledger(project, rules):
    project.config(f"thresholds: {rules}")
    assert project.check(GOOD).refused("No ledger", code=3)


def test_so_does_a_ledger_that_is_named(project):
    project.config(FLOOR)
    assert project.check(GOOD, "--ledger", "elsewhere").refused("No ledger", code=3)


def test_a_floor_that_cannot_be_missed_is_no_gate(project):
    project.config("thresholds: [{min_value: 0}]")
    assert project.check(GOOD).refused("no figure could ever be past")
    project.config("thresholds: [{min_value: 0.8, until: 2001-01-01}]")
    assert project.check(GOOD).code == 2


def test_a_cell_with_no_floor_is_no_pass_and_an_empty_one_blocks(project):
    project.config("thresholds: [{domain: a, min_value: 0.8}]")
    assert project.check(BAD).json["counts"] == {"new": 1, "pass": 1}
    project.config(FLOOR + "capabilities: {default: {domains: [a, b]}}")
    assert project.check(GOOD[:10]).json["blocking"] == ["b/default"]


def test_errors_do_not_lift_a_cell_over_its_floor(project):
    project.config(FLOOR)
    hidden = [row | {"correct": row["correct"] or ""} for row in BAD]
    assert "max_error_rate" in project.check(hidden).json["advice"][0]
    project.config(FLOOR.replace("}", ", max_error_rate: 0.02}"))
    assert "errors in 3 of 10 items" in project.check(hidden).metric("b")["reason"]


def test_with_a_ledger_a_drop_counts_again(project):
    project.config(FLOOR)
    project.rebase(GOOD)
    assert project.check(cell("a", 8, 10) + GOOD[10:]).code == 1


def test_a_branch_cannot_lower_the_floor_even_by_a_ledger_of_its_own(project):
    project.git("init")
    project.config(FLOOR + "data: {private: false}")
    project.commit()
    project.git("switch", "--create", "feature")
    assert project.check(GOOD, *BASE).code == 0
    project.config("thresholds: [{min_value: 0.5}]")
    for _ in ("with no ledger", "with its own"):
        done = project.check(BAD, *BASE, format="text")
        assert done.code == 1 and "Merge a first ledger" in done.text
        project.rebase(BAD)


def test_nor_can_it_remove_the_ledger_to_be_held_to_floors_alone(branch):
    branch.git("rm", "-r", "--quiet", "baselines_ledger")
    branch.config(FLOOR)
    assert branch.check(GOOD, *BASE).code == 3
