"""Bands, crosses and files as domains; gaps and gated indices."""

import json

import numpy as np
import pandas as pd
import pytest
from runs import cell

import scorecard

CUTS = "data: {columns: {domain: [sex, {age: [40, 60]}, [sex, age]]}}\n"


def people(wrong=0, size=600):
    """Each sex has every age from 20 to 79. The first `wrong` women are wrong, and every tenth person."""
    n = np.arange(size)
    frame = pd.DataFrame({"id": n, "sex": np.where(n % 2, "m", "f"), "age": 20 + n // 2 % 60})
    frame["correct"] = ((n // 2 % 10 != 9) & ((n % 2 == 1) | (n // 2 >= wrong))) * 1
    return frame.to_dict("records")


def sizes(done):
    return {each["domain"]: each["items"] for each in done.json["cells"]}


def test_bands_and_crosses(project):
    project.config(CUTS)
    done, bands = project.score(people()), ["age=under 40", "age=40 to 60", "age=60 and up"]
    crossed = {f"sex={sex} & {band}": 100 for sex in "fm" for band in bands}
    assert sizes(done) == {"sex=f": 300, "sex=m": 300} | dict.fromkeys(bands, 200) | crossed
    assert done.json["pooled"][0]["items"] == 600


def test_a_band_holds_its_lower_edge_and_a_blank_has_its_own(project):
    project.config("data: {columns: {domain: {Age: [-0.5, 40]}}}")
    rows = [{"id": n, "age": age, "correct": 1} for n, age in enumerate([-1, -0.5, 39.9, 40, ""])]
    assert sizes(project.score(rows)) == {
        "age=under -0.5": 1,
        "age=-0.5 to 40": 2,
        "age=40 and up": 1,
        "age=(blank)": 1,
    }
    assert project.score([rows[0] | {"age": "old"}]).refused("line 2", "not a number")


def test_a_cross_with_lists(project):
    project.config("data: {columns: {domain: [[tags, sex]]}}")
    rows = [
        {"id": n, "tags": tags, "sex": "f", "correct": 1}
        for n, tags in enumerate(['["a", "b"]', "a"])
    ]
    assert sizes(project.score(rows)) == {"tags=a & sex=f": 2, "tags=b & sex=f": 1}


@pytest.mark.parametrize(
    ("domain", "words"),
    [
        ("{age: [60, 40]}", "must rise"),
        ("[{age: [1]}, {age: [2]}]", "two ways"),
        ("{agee: [1]}", '"age"'),
        ("{age: [a]}", "number"),
    ],
)
def test_bad_cuts(project, domain, words):
    project.config(f"data: {{columns: {{domain: {domain}}}}}")
    assert project.score(people()).refused(words)


def test_another_cut_only_adds_cells(project):
    project.config("data: {columns: {domain: [sex, {age: [40, 60]}]}}")
    project.rebase(people())
    project.config(CUTS)
    assert project.check(people()).json["counts"] == {"new": 6, "pass": 5}
    project.rebase(people())


@pytest.mark.parametrize(("column", "names"), [("file", {"de.v2", "en"}), ("folder", {"a", "b"})])
def test_a_files_place_is_the_domain(project, column, names):
    project.config(f"data: {{columns: {{domain: {column}}}}}")
    for run, right in (("old", 9), ("new", 5)):
        project.write(f"{run}/a/de.v2.csv", cell("ignored", right, 10))
        project.write(f"{run}/b/en.jsonl", "\n".join(map(json.dumps, cell("ignored", 9, 10))))
    done = project.run("check", "new", "--against", "old", "--format", "json")
    assert sizes(done).keys() == names and done.json["blocking"] == [f"{min(names)}/default"]


def gap(done):
    (found,) = (each for each in done.json["pooled"] if each["name"] == "gap:sexes")
    return found["metrics"]["accuracy"]


def with_gap(project, limits, rules="[{max_drop: 1}]"):
    project.config(
        f"{CUTS}thresholds: {rules}\ngaps: {{sexes: {{metric: accuracy, across: sex, {limits}}}}}"
    )


def test_a_gap_is_held_to_its_ceiling(project):
    with_gap(project, "max_value: 0.1, owner: fairness")
    project.rebase(people())
    done = project.check(people(30))
    assert done.code == 0 and gap(done)["value"] == pytest.approx(27 / 300)
    assert gap(done)["low"] < 0.09 < gap(done)["high"]
    for format in ("text", "markdown", "html", "junit"):
        red = project.check(people(40), format=format)
        assert red.code == 1 and "gap:sexes" in red.text and "fairness" in red.text
    assert "by 1 gap" in project.check(people(40), format="text").text


def test_a_gap_widens_when_the_better_group_gains(project):
    with_gap(project, "max_drop: 0.05")
    project.rebase(people(10))
    better_for_men = [row | {"correct": 1} if row["sex"] == "m" else row for row in people(10)]
    done = project.check(better_for_men)
    assert done.json["blocking"] == ["gap:sexes"] and gap(done)["delta"] == pytest.approx(0.1)
    project.rebase(better_for_men, code=1)
    project.rebase(better_for_men, "--accept", "gap:*")


def test_a_gap_cannot_creep_or_be_edited_away(project):
    with_gap(project, "max_drop: 0.05")
    project.rebase(people())
    project.rebase(people(10))
    assert "since entry 1" in project.rebase(people(20), code=1).text
    for config in (CUTS + "thresholds: [{max_drop: 1}]", None):
        project.config(config) if config else with_gap(project, "max_drop: 0.5")
        assert project.check(people(40)).json["blocking"] == ["gap:sexes"]
    assert (
        project.run("rebase", "--thresholds-only", "--reason", "x", "--key", project.key).code == 0
    )
    assert project.check(people(40)).code == 0


def test_a_gap_needs_no_baseline_and_no_limit(project):
    with_gap(project, "max_value: 0.1", "[]")
    assert [project.check(people(wrong)).code for wrong in (30, 40)] == [0, 1]
    with_gap(project, "owner: a")
    assert gap(project.check(people(90), against=people()))["verdict"] is None
    assert "from 0.63 in sex=f to 0.9 in sex=m" in project.run("score", "new.csv").text


@pytest.mark.parametrize(
    ("keys", "words"), [("across: height", "not in data.columns.domain"), ("", "say which domains")]
)
def test_a_gap_says_what_it_is_across(project, keys, words):
    project.config(f"{CUTS}gaps: {{g: {{{keys}}}}}")
    assert project.score(people()).refused("line 2", words)


def test_noise_seldom_widens_a_gap_past_its_guard():
    rng, ids = np.random.default_rng(0), np.arange(600)
    config = {"thresholds": [{"max_drop": 1}], "gaps": {"g": {"max_drop": 0, "significance": 0.05}}}

    def run(loss=0):
        return {
            "id": ids,
            "domain": ids % 3,
            "correct": rng.random(600) < 0.8 - loss * (ids % 3 == 0),
        }

    assert sum(not scorecard.check(run(), against=run(), config=config) for _ in range(60)) <= 3
    assert not scorecard.check(run(0.35), against=run(), config=config)


def test_an_index_with_a_limit_is_gated(project):
    def run(right):
        return cell("a", right, 100, capability="qa") + cell("b", right, 100, capability="code")

    project.config(
        "thresholds: [{max_drop: 0.05}]\nindices: {overall: {metric: accuracy, max_drop: 0.02, min_value: 0.85}}"
    )
    project.rebase(run(90))
    assert project.check(run(88)).code == 0
    red = project.check(run(87), format="text")
    assert red.code == 1 and "by 1 index" in red.text
    project.rebase(run(86), code=1)
    project.rebase(run(86), "--accept", "index:overall")
    assert "below its min_value" in project.check(run(84), format="text").text
    assert project.check(run(86)[:100]).code == 1
    for command in (
        ["log"],
        ["publish", "card.md"],
        ["explain", project.write("new.csv", run(80))],
    ):
        assert project.run(*command).code == 0
