"""Evidence levels, labels that are kept apart, and private data."""

import hashlib

import pytest
from runs import BASELINE, CANDIDATE, answers, cell, without

L3 = "evidence: [{level: L3, training_manifest: train.csv}]\n"
LABELS = without(answers("aabb", "aabb"), "prediction")


def test_undeclared_origin_is_l0_and_one_synthetic_row_lowers_a_cell(project):
    rows = cell("real", 5, 5, synthetic="") + cell("mixed", 4, 4, synthetic=0)
    rows += cell("mixed", 1, 1, start=4, synthetic="TRUE")
    assert project.score(rows).cell("real")["evidence"] == "L0"
    project.config("evidence: [{level: L1}]")
    done = project.score(rows)
    assert (done.cell("real")["evidence"], done.cell("mixed")["evidence"]) == ("L1", "L0")
    assert done.json["pooled"][0]["evidence"] == "L0"


def test_leakage_lowers_only_the_cell_that_leaks(project):
    project.config(L3 + "thresholds: [{min_evidence: L3}]")
    project.write("train.csv", "id\nlegal-3\nelsewhere\n")
    done = project.check(BASELINE, against=BASELINE)
    legal = done.cell("legal")
    assert (legal["evidence"], legal["verdict"], legal["blocks"]) == ("L1", "no_evidence", True)
    assert "overlaps 1 row" in legal["evidence_reason"]
    assert (done.cell("retail")["evidence"], done.cell("retail")["verdict"]) == ("L3", "pass")
    assert project.score(without(BASELINE, "id")).cell("retail")["evidence"] == "L1"


@pytest.mark.parametrize("manifest", ["id\n", "name\nlegal-3\n", None])
def test_a_manifest_that_rules_nothing_out_is_refused(project, manifest):
    project.config(L3)
    if manifest:
        project.write("train.csv", manifest)
    assert project.score(BASELINE).refused("line 1", "train.csv")


def test_the_entry_keeps_the_hash_of_a_record(project):
    project.config("evidence: [{level: L2, record: study.md}]")
    assert project.score(BASELINE).refused("study.md")
    project.write("study.md", "A controlled study.")
    project.rebase(BASELINE)
    entry = (project.ledger / "000001.entry").read_text()
    assert hashlib.sha256(b"A controlled study.").hexdigest() in entry


def test_the_labels_file_alone_decides_items_labels_and_cells(project):
    project.config("data: {labels: labels.csv}")
    project.write("labels.csv", LABELS)
    claims = "id,domain,label,prediction,correct\n0,x,b,b,1\n1,x,a,a,1\n2,x,b,b,1\n9,x,a,a,1\n"
    done = project.score(claims)
    assert [(c["domain"], c["items"]) for c in done.json["cells"]] == [("d", 4)]
    assert (done.metric("d")["value"], done.metric("d")["blank"]) == (0.5, 1)


def test_a_column_in_both_files_is_measured_on_the_predictions(project):
    project.config(
        "data: {labels: labels.csv}\nmetrics: {x: {kind: mean, column: x, better: lower}}"
    )
    project.write("labels.csv", "id,x\n1,0\n")
    assert project.score("id,x\n1,5\n").metric("default", "x")["value"] == 5


def test_ids_that_repeat_across_cells_are_joined_by_cell(project):
    project.config("data: {labels: labels.csv}")
    project.write("labels.csv", "id,domain,label\n1,a,x\n1,b,y\n")
    done = project.score("id,domain,prediction\n1,b,y\n1,a,y\n")
    assert (done.metric("a")["value"], done.metric("b")["value"]) == (0, 1)
    assert project.score("id,prediction\n1,y\n").refused("several cells")


def test_faults_with_a_labels_file(project):
    project.config("data: {labels: labels.csv}")
    assert project.score("id,prediction\n0,a\n").refused("labels.csv", "maintainer")
    project.write("labels.csv", LABELS)
    assert project.score("id,prediction\n0,a\n0,b\n").refused("new.csv, line 2", "new.csv, line 3")
    assert project.score("id,prediction\nx,a\n").refused("No id")


def test_an_error_does_not_quote_a_private_label(project):
    project.config("data: {labels: labels.csv}\nmetrics: [f1]")
    project.write("labels.csv", "id,label\n0,secret\n")
    done = project.score("id,prediction\n0,1\n")
    assert done.refused("labels.csv, line 2") and "secret" not in done.err


@pytest.mark.parametrize("config", ["data: {private: true}", "data: {labels: new.csv}", L3])
def test_private_data_needs_a_place_for_its_items(project, config):
    project.config(config)
    assert project.rebase(answers("ab", "ab"), code=2).refused("baseline_items")
    assert not project.ledger.exists()


def test_private_items_stay_outside_git_and_are_pinned(project):
    project.git("init")
    project.config("data: {private: true, baseline_items: inside}")
    assert project.rebase(BASELINE, code=2).refused("git does not track")
    project.config("data: {private: true, baseline_items: ../vault}")
    project.rebase(BASELINE)
    assert not list(project.folder.rglob("*.parquet"))
    assert project.check(CANDIDATE).metric("legal")["lost"] == 30

    project.config("{}")  # a private baseline keeps the data private
    assert project.check(CANDIDATE).metric("legal")["lost"] == 30
    assert project.rebase(BASELINE, code=2).refused("private")

    file = next((project.folder.parent / "vault").iterdir())
    file.write_bytes(b"other")
    assert project.check(BASELINE).refused("does not match", code=3)
    file.unlink()
    assert project.check(BASELINE).refused("maintainer")


def test_with_no_items_totals_are_compared_over_an_unchanged_population(project):
    project.config("data: {private: true, baseline_items: none}")
    project.rebase(BASELINE)
    assert project.check(BASELINE).code == 0
    assert project.check(CANDIDATE).json["blocking"] == ["legal/default"]
    swapped = cell("retail", 630, 900) + cell("legal", 90, 100, start=1)
    assert project.check(swapped).cell("legal")["verdict"] == "incomparable"
