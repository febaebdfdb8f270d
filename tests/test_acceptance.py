"""A rebase signs what it is told to, and no more: one metric, or only a change of the test set."""

import shlex

import pytest
from runs import BASELINE, HOSTILE, answers, cell

import scorecard

TWO = "metrics: {accuracy: {}, cost: {kind: mean, column: usd, better: lower}}\n"


def priced(right=8, usd=1, domain="a"):
    return cell(domain, right, 10, usd=usd)


@pytest.mark.parametrize("pattern", ["a/default:cost", "a:cost", "*:cost", "a/*:c*"])
def test_one_metric_is_accepted(project, pattern):
    project.config(TWO)
    project.rebase(priced())
    refused = project.rebase(priced(7, 2), "--accept", pattern, "--format", "json", code=1).json[
        "rebase"
    ]
    assert [[each["metric"] for each in refused[key]] for key in ("accepted", "refused")] == [
        ["cost"],
        ["accuracy"],
    ]
    project.rebase(priced(8, 2), "--accept", pattern)


def test_names_with_colons_and_slips(project):
    project.config(TWO + "thresholds: [{pooled: true}]")
    project.rebase(priced(domain="openai:gpt"))
    dearer = priced(usd=2, domain="openai:gpt")
    assert project.rebase(dearer, "--accept", "openai:gpt:cots", code=2).refused(
        'Did you mean "cost"'
    )
    assert project.rebase(dearer, "--accept", "openai:gtp:cost", code=2).refused("names no cell")
    project.rebase(dearer, "--accept", "openai:gpt", code=1)
    project.rebase(dearer, "--accept", "openai:gpt:cost", "--accept", "pooled:default:cost")


def test_the_suggested_command_names_only_the_metric_that_fell(project):
    project.config(TWO)
    project.rebase(priced() + priced(domain="b"))
    assert "--accept a/default:cost --reason" in project.check(
        priced(usd=2) + priced(domain="b"), format="text"
    ).text.replace("\\ ", "")


LABELS, ANSWERS = list("aaaaaaaabb" * 2), list("aaaaaaaaaa" * 2)


def test_corrected_labels_are_signed_by_the_printed_command(project):
    project.rebase(answers(LABELS, ANSWERS))
    new = answers([*LABELS[:8], "a", "c", *LABELS[10:]], ANSWERS)[:-1]
    red = project.check(new, format="text")
    assert (
        "The baseline failed 3 of them" in red.text
        and "failed 2 of the 2 that it answered" in red.text
    )
    assert red.code == 1 and project.follow(red).code == project.check(new).code == 0
    assert "2 of which this run would have failed" in project.run("log").text


def test_labels_that_follow_the_candidates_mistakes_are_counted(project):
    project.rebase(answers("aaaaaaaa", "aaaaaaaa"))
    dropped = project.check(answers("aaaaabbb", "aaaaabba")).json["dropped"]
    assert (dropped["answered"], dropped["would_fail"]) == (3, 2)
    assert (dropped["before"]["failed"], dropped["now"]["failed"]) == (0, 1)


def test_a_held_out_item_that_is_dropped_still_has_its_answer(project):
    project.config("data: {labels: labels.csv, baseline_items: ../held}")
    labels = [{"id": n, "domain": "d", "label": "a"} for n in range(10)]
    project.write("labels.csv", labels)
    project.rebase([{"id": n, "prediction": "a"} for n in range(10)])
    project.write("labels.csv", labels[:6])
    dropped = project.check([{"id": n, "prediction": "ab"[n > 6]} for n in range(10)]).json[
        "dropped"
    ]
    assert (dropped["before"]["items"], dropped["answered"], dropped["would_fail"]) == (4, 4, 3)


def test_a_deleted_item_is_not_said_to_have_passed(project):
    done = project.check(BASELINE[:-5], against=BASELINE, format="text")
    assert "The baseline failed 5 of them. Nothing shows how this run would have done" in done.text


OLD = cell("a", 16, 20) + cell("b", 16, 20)


@pytest.mark.parametrize(
    "new",
    [
        cell("a", 15, 19) + OLD[20:],
        [OLD[0] | {"correct": ""}, *OLD[1:-1]],
        [OLD[0] | {"correct": ""}, *OLD[2:]],
        OLD[:20],
        cell("a", 16, 20, start=50) + OLD[20:],
    ],
    ids=["a loss on the rest", "an error", "an error beside it", "a whole cell", "every item"],
)
def test_curation_signs_nothing_else(project, new):
    project.rebase(OLD)
    project.rebase(new, "--accept-items", "*", code=1)
    project.rebase(new, "--accept", "*")


def test_curation_does_not_lift_a_floor_or_forgive_a_drift(project):
    project.config("thresholds: [{max_drop: 0.03}]")
    project.rebase(cell("a", 90, 100))
    project.rebase(cell("a", 88, 99), "--accept-items", "a")
    project.rebase(cell("a", 88, 99))  # the deleted item is not asked about again
    assert "since entry 1" in project.rebase(cell("a", 86, 98), "--accept-items", "a", code=1).text


def test_items_that_go_a_few_at_a_time_after_a_curation_are_noticed(project):
    project.config("thresholds: [{max_missing: 0.05}]")
    project.rebase(cell("a", 100, 100))
    project.rebase(cell("a", 80, 80), "--accept-items", "a")
    project.rebase(cell("a", 77, 77))
    assert project.follow(project.rebase(cell("a", 74, 74), code=1)).code == 0


def test_meta_is_shown_until_the_next_run_is_signed(project):
    project.rebase(
        OLD, "--meta", "run=https://tracker.example/r?id=7", "--meta", f"model={HOSTILE}"
    )
    signing = ("--thresholds-only", "--reason", "x", "--key", project.key)
    assert project.run("rebase", *signing).code == 0
    assert project.check(OLD).json["baseline"]["meta"]["run"] == "https://tracker.example/r?id=7"
    assert [
        list(each["meta"]) for each in project.run("log", "--format", "json").json["entries"]
    ] == [[], ["run", "model"]]
    for done in (
        project.run("log"),
        *(project.check(OLD, format=f) for f in ("text", "markdown", "html")),
    ):
        assert (
            "tracker.example/r?id=7" in done.out
            and "\x1b" not in done.out
            and "##[" not in done.out
        )
    scorecard.rebase(OLD, reason="x", key=project.key, meta={"step": 7})
    assert project.check(OLD).json["baseline"]["meta"] == {"step": "7"}


@pytest.mark.parametrize("given", ["run", "run=", "=7", "a=1 --meta a=2", "a=" + "x" * 1000])
def test_bad_meta_is_refused(project, given):
    assert project.rebase(OLD, "--meta", *shlex.split(given), code=2).refused("--meta")


def test_a_refusal_repeats_the_meta(project):
    project.rebase(OLD)
    assert project.follow(project.rebase(OLD[1:], "--meta", "run=7", code=1)).code == 0
    assert "meta: run=7" in project.run("log").text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, "thresholds:\n  - RULE\n"),
        ("# mine", "# mine\nthresholds:\n  - RULE\n"),
        ("thresholds:\n# none\ndata: {}\n", "thresholds:\n  - RULE\n# none\ndata: {}\n"),
        ("thresholds: []  # é\n", "thresholds: [RULE]  # é\n"),
        ('{"thresholds": [{"warn": false},]}', '{"thresholds": [{"warn": false}, RULE,]}\n'),
        ('{"data": {}}\n', '{thresholds: [RULE], "data": {}}\n'),
        (
            "\ufeffthresholds:\r\n- warn: no\r\n  owner: a # b\r\n\r\n# c\r\ndata: {}",
            "\ufeffthresholds:\r\n- warn: no\r\n  owner: a # b\r\n- RULE\r\n\r\n# c\r\ndata: {}\r\n",
        ),
        (
            "thresholds:\n    - reason: >\n        long\ndata: {}\n",
            "thresholds:\n    - reason: >\n        long\n    - RULE\ndata: {}\n",
        ),
    ],
)
def test_a_rule_is_added_and_the_rest_of_the_file_is_kept(project, before, after):
    if before:
        project.config(before)
    project.rebase(OLD)
    adding = ("rebase", "--thresholds-only", "--add-rule", "max_drop: 0.5", "--reason", "x")
    file = project.folder / "thresholds.yaml"
    assert project.run(*adding, "--dry-run").code == 0
    assert file.read_bytes().decode() == before if before else not file.exists()
    assert project.run(*adding, "--key", project.key).code == 0
    assert file.read_bytes().decode() == after.replace("RULE", "{max_drop: 0.5}")
    assert project.check(cell("a", 10, 20) + OLD[20:]).code == 0


@pytest.mark.parametrize(
    "rule", ["{maxdrop: 1}", "{domain: nowhere, warn: true}", "{}", "{warn: true}, {}"]
)
def test_a_bad_rule_changes_nothing(project, rule):
    project.config("data: {}\n")
    project.rebase(OLD)
    done = project.run(
        "rebase", "--thresholds-only", "--add-rule", rule, "--reason", "x", "--key", project.key
    )
    assert done.code == 2 and (project.folder / "thresholds.yaml").read_text() == "data: {}\n"


@pytest.mark.parametrize("column", ["unit", "domain"])
def test_items_that_only_moved_are_not_curated(project, column):
    project.config("data: {columns: {unit: unit}}")
    old = [row | {"unit": row["id"]} for row in OLD]
    project.rebase(old)
    new = [row | {column: "b", "correct": 0} for row in old[:3]] + old[3:]
    assert "3 in another" in project.rebase(new, "--accept-items", "*", code=1).text
