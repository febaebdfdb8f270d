"""Rules that end, and the owners of cells."""

from datetime import date, timedelta

import pytest
from runs import HOSTILE, cell

import scorecard
from scorecard.config.settings import load_config

OLD = cell("legal", 90, 100) + cell("retail", 90, 100)
WORSE = cell("legal", 80, 100) + OLD[100:]


def exception(project, until, settings="max_drop: 0.15"):
    project.config(
        "thresholds:\n  - {max_drop: 0.02}\n"
        f"  - {{domain: legal, {settings}, until: {until}, reason: New index, owner: ana}}\n"
    )


def sign(project):
    assert (
        project.run("rebase", "--thresholds-only", "--reason", "x", "--key", project.key).code == 0
    )


@pytest.mark.parametrize(
    "text", ["2031-03-04", "'2031/3/4'", "4 March 2031", "'Mar 4th, 2031'", "2031-03-04 00:00:00"]
)
def test_spellings_of_a_date(project, text):
    exception(project, text)
    assert load_config(None).settings["thresholds"][1]["until"] == "2031-03-04"


@pytest.mark.parametrize("text", ["03/04/2031", "2031-02-30", "soon", "2031", "2031-03-04 12:00"])
def test_a_date_in_doubt_is_refused(project, text):
    exception(project, text)
    assert project.score(OLD).refused("line 3", "takes a date")


def test_a_date_from_python():
    config = {"thresholds": [{"max_drop": 0.5, "until": date.today() + timedelta(3)}]}
    assert scorecard.check(WORSE, against=OLD, config=config)


def test_it_counts_once_signed_and_to_the_end_of_its_last_day(project, later):
    project.config("thresholds: [{max_drop: 0.02}]")
    project.rebase(OLD)
    exception(project, later(0) + timedelta(20))
    red = project.check(WORSE, format="text")
    assert red.code == 1 and project.follow(red).code == 0
    assert "An exception until" in project.run("log").text

    assert project.check(WORSE).json["cautions"] == []
    later(20)
    done = project.check(WORSE)
    assert done.code == 0 and "ends today" in done.json["cautions"][0]
    assert done.json["exceptions"][0]["days_left"] == 0
    later(1)
    done = project.check(WORSE)
    assert (
        done.code == 1
        and done.cell("legal")["owners"] == ["ana"]
        and "`until`" in done.json["advice"][0]
    )
    assert project.check(OLD).code == 0


def test_a_branch_cannot_put_the_end_off_or_end_a_strict_rule(project, later):
    exception(project, later(0))
    project.rebase(OLD)
    later(1)
    exception(project, later(0) + timedelta(9))
    assert project.check(WORSE).code == 1
    project.config("thresholds: [{max_drop: 0.5}, {max_drop: 0.02, until: 2001-01-01}]")
    assert project.check(WORSE).code == 1


@pytest.mark.parametrize("settings", ["max_drop: 0.15", "warn: true"])
def test_a_rebase_meanwhile_does_not_make_the_loss_last(project, later, settings):
    exception(project, later(0) + timedelta(5), settings)
    project.rebase(OLD)
    project.rebase(WORSE)
    assert project.check(WORSE).code == 0
    later(6)
    red = project.check(WORSE, format="text")
    assert red.code == 1 and "against entry 1" in red.text and project.check(OLD).code == 0

    project.config("thresholds: [{max_drop: 0.02}]")  # nor does tidying the rule away
    sign(project)
    assert project.check(WORSE).code == 1
    assert project.follow(red).code == project.check(WORSE).code == 0


def test_an_exception_cannot_be_spent_twice(project, later):
    exception(project, later(0) + timedelta(5))
    project.rebase(OLD)
    project.rebase(WORSE)
    assert project.check(cell("legal", 70, 100) + OLD[100:]).code == 1


def test_a_larger_loss_is_not_put_down_to_an_ended_exception(project, later):
    exception(project, later(0))
    project.rebase(OLD)
    later(1)
    red = project.check(cell("legal", 60, 100) + OLD[100:], format="text")
    assert project.follow(red).refused("placeholder")


def test_an_ended_rule_may_name_a_cell_that_is_gone(project):
    exception(project, "2001-01-01")
    assert project.score(OLD[100:]).code == 0


@pytest.mark.parametrize("format", ["text", "markdown", "html", "junit", "json"])
def test_every_report_names_the_owners_of_blocking_cells_only(format):
    rules = [
        {"domain": "legal", "owner": ["@org/law", HOSTILE]},
        {"domain": "retail", "owner": "shop"},
    ]
    result = scorecard.check(WORSE, against=OLD, config={"thresholds": rules})
    text = result.render(format)
    assert "@org/law" in text and "\x1b" not in text
    assert format == "json" or "shop" not in text
    assert format != "markdown" or "`owner: @org/law" in text.replace("`` ", "`")


def test_errors_that_an_exception_allowed_block_when_it_ends(project, later):
    exception(project, later(0) + timedelta(5), "max_error_rate: 0.3")
    failing = [row | {"correct": ""} for row in OLD[:20]] + OLD[20:]
    project.rebase(OLD)
    project.rebase(failing)
    assert project.check(failing).code == 0
    later(6)
    done = project.check(failing)
    assert done.code == 1 and "exception ended" in done.json["cautions"][-1]


def test_it_is_still_named_after_a_curation(project, later):
    exception(project, later(0) + timedelta(5))
    project.rebase(OLD)
    project.rebase(WORSE[1:], "--accept-items", "legal")
    later(6)
    assert project.check(WORSE[1:]).cell("legal")["owners"] == ["ana"]
