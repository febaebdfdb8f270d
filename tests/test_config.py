import pytest
from runs import BASELINE, answers, cell

import scorecard


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *(
            (f"thresholds:\n  - max_drop: {value}", ["line 2", "max_drop"])
            for value in (".nan", ".inf", "-0.1", "yes", "1e999", "5%", "", "[1]")
        ),
        ("thresholds:\n  - max_missing: 1.7", ["line 2", "at most 1"]),
        ("thresholds:\n  - min_items: 1.5", ["line 2", "whole number"]),
        ("thresholds:\n  - warn: maybe", ["line 2", "true or false"]),
        ("thresholds:\n  - min_evidence: L9", ["line 2", "L9"]),
        ("thresholds:\n  - {}\n  - {domain: legall}", ["line 3", '"legal"?']),
        ("thresholds:\n  - {domain: [legal, retial]}", ["line 2", '"retail"?']),
        ("thresholds:\n  - {metric: acuracy}", ["line 2", '"accuracy"?']),
        ("thresholds:\n  - {pooled: true, domain: legal}", ["line 2", "selects no cell"]),
        ("evidence:\n  - {domain: legall, level: L1}", ["line 2", '"legal"?']),
        ("metrics:\n  - acuracy", ["line 2", '"accuracy"?']),
        ("metrics: []", ["line 1", "empty"]),
        ("metrics: [accuracy, accuracy]", ["also at"]),
        ("metrics:\n  m: {kind: mean, column: x}", ["line 2", "better: higher or lower"]),
        ("metrics:\n  f1: {postive: a}", ["line 2", '"positive"?']),
        ("metrics:\n  accuracy: {better: lower}", ["line 2", "unknown key"]),
        ("thresholds:\n  - maxdrop: 0.1", ["line 2", '"max_drop"?']),
        ("treshold: []", ["line 1", '"thresholds"?']),
        ("thresholds:\n  max_drop: 0.1", ["line 2", "takes a list"]),
        ("thresholds:\n  - max_drop: 0.1\n    max_drop: 0.9", ["line 3", "line 2"]),
        ("thresholds:\n  - domain: *-unseen", ["line 2", "quotes"]),
        ("evidence:\n  - level: L2", ["line 2", "record"]),
        ("evidence:\n  - level: L3", ["line 2", "training_manifest"]),
        ("data:\n  columns: {domain: domian}", ["line 2", '"domain"?']),
        ("[" * 5000, ["nested"]),
        ("data: {protocol: &a {x: *a}}", ["nested"]),
    ],
)
def test_a_fault_is_named_with_its_line(project, text, words):
    project.config(text)
    assert project.check(BASELINE, against=BASELINE).refused("thresholds.yaml", *words)


def test_aliases_cannot_blow_up(project):
    levels = "".join(f"    l{n}: &l{n} [{f'*l{n - 1}, ' * 9}]\n" for n in range(1, 12))
    project.config(f"data:\n  protocol:\n    l0: &l0 [x]\n{levels}")
    assert project.score(BASELINE).refused("aliases")


def test_scalars_mean_what_was_typed(project):
    project.config(
        "capabilities: {default: {domains: [NO, on, 010, 1.10]}}\n"
        "thresholds:\n  - &rule {max_drop: 1e-3}\n  - {<<: *rule, domain: NO}"
    )
    rows = [row for name in ("NO", "on", "010", "1.10") for row in cell(name, 1, 2)]
    done = project.check(rows, against=rows)
    assert [c["domain"] for c in done.json["cells"]] == ["010", "1.10", "NO", "on"]
    assert (done.code, done.metric("NO")["max_drop"]) == (0, 0.001)


def test_paths_are_relative_to_the_config(project):
    project.write("gate/run.csv", BASELINE)
    project.write("gate/limits.yaml", "data: {predictions: run.csv}")
    config = ("--config", "gate/limits.yaml")
    assert project.run("rebase", *config, "--reason", "x", "--key", project.key).code == 0
    assert (project.folder / "gate/baselines_ledger/000001.entry").exists()
    assert project.run("check", *config).code == 0


def test_a_named_config_must_exist_and_an_absent_one_means_defaults(project):
    assert project.score(BASELINE, "--config", "typo.yaml").refused("typo.yaml")
    assert "defaults apply" in project.score(BASELINE).json["notes"][0]


def test_a_rule_may_select_a_cell_that_only_the_baseline_has(project):
    project.config("thresholds: [{domain: legal, max_drop: 0.1}]")
    project.rebase(BASELINE)
    retail = cell("retail", 630, 900)
    assert (project.score(retail).code, project.check(retail).code) == (0, 1)
    assert project.rebase(retail, "--accept", "legal", code=2).refused("in the new baseline")


def test_a_capability_has_its_own_metrics(project):
    project.config("capabilities: {cost: {metrics: {usd: {kind: mean, column: x, better: lower}}}}")
    rows = answers("ab", "aa", capability=["qa"] * 2, x=["n/a", "junk"])
    rows += answers(["", ""], ["", ""], capability=["cost"] * 2, x=[1, 4])
    done = project.score(rows)
    figures = [{n: m["value"] for n, m in c["metrics"].items()} for c in done.json["cells"]]
    assert figures == [{"usd": 2.5}, {"accuracy": 0.5}]


def test_a_dict_is_validated_too(project):
    with pytest.raises(scorecard.InputError, match="max_drop"):
        scorecard.score(project.write("a.csv", BASELINE), config={"thresholds": [{"maxdrop": 1}]})


def test_the_seed_is_in_the_digest_and_must_be_a_number(project, monkeypatch):
    default = project.score(BASELINE).json["digest"]
    monkeypatch.setenv("PROOF_SEED", "42")
    assert project.score(BASELINE).json["digest"] == default
    monkeypatch.setenv("PROOF_SEED", "7")
    assert project.score(BASELINE).json["digest"] != default
    monkeypatch.setenv("PROOF_SEED", "seven")
    assert project.score(BASELINE).refused("PROOF_SEED")
