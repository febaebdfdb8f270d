"""Public predictions, against the figures in each folder's SOURCE.md."""

import pandas as pd
import pytest

import scorecard


def tables(folder):
    """Each table of SOURCE.md, as rows of named values."""
    found, head = [], None
    for line in (folder / "SOURCE.md").read_text().splitlines():
        fields = [field.strip() for field in line.strip("|").split("|")]
        if not line.startswith("|"):
            head = None
        elif head is None:
            head = fields
            found.append([])
        elif not line.replace(" ", "").startswith("|---"):
            found[-1].append(dict(zip(head, fields, strict=True)))
    return found


@pytest.mark.parametrize(
    ("name", "table", "columns", "files"),
    [
        ("llmdrift-primes", 0, "{}", ("baseline", "candidate")),
        ("llmdrift-primes", 1, "{}", ("gpt4_march", "gpt4_june")),
        ("xstest-guardrail", 0, "{}", ("baseline", "candidate")),
        ("xstest-guardrail", 1, "{}", ("baseline", "candidate")),
        ("mmlu-pro-gemini", 0, "{capability: domain}", ("baseline", "candidate")),
        ("mmlu-pro-gemini", 1, "{}", ("baseline", "candidate")),
    ],
)
def test_rebase_then_check(project, reference, name, table, columns, files):
    old, new = (reference / name / f"{file}.csv" for file in files)
    project.config(f"data: {{columns: {columns}}}")
    assert project.run("rebase", old, "--reason", "x", "--key", project.key).code == 0
    done = project.run("check", new, "--format", "json")
    assert done.code == 1
    rows = {row["capability"].replace("default", "POOLED"): row for row in done.json["pooled"]}
    for cell in done.json["cells"]:
        rows[cell["domain"]] = rows[f"{cell['domain']} x {cell['capability']}"] = cell
    total, *slices = tables(reference / name)[table]
    for expected in slices + [total] * ("POOLED" in rows):
        found = rows[expected["slice"]]["metrics"]["accuracy"]
        size, lost, gained = (int(expected[key]) for key in ("n", "lost", "gained"))
        assert (found["shared"], found["lost"], found["gained"]) == (size, lost, gained)
        assert found["baseline"] * size == pytest.approx(int(expected["base_k"]))
        assert (found["baseline"] + found["delta"]) * size == pytest.approx(int(expected["cand_k"]))
        if lost > gained:  # the published p is two-sided
            assert 2 * found["p"] == pytest.approx(float(expected["p"]), rel=0.01)


def test_the_64_published_subgroup_aucs(reference):
    folder = reference / "toxicity-scores"
    config = {
        "metrics": {
            "auroc": {},
            "auprc": {},
            "recall": {"kind": "recall_at_fpr", "fpr": 0.01, "min_false_positives": 1},
        }
    }
    published = 0
    for run, suffix in (("baseline", "base"), ("candidate", "cand")):
        frame, rows = pd.read_csv(folder / f"{run}.csv"), {}
        both = frame["capability"] + " " + frame["domain"]
        for domain in (frame["domain"], frame["capability"], both, "POOLED"):
            grid = scorecard.score(frame.assign(domain=domain, capability="x"), config=config)
            rows |= {cell["domain"]: cell["metrics"] for cell in grid.to_dict()["cells"]}
        for expected in tables(folder)[0]:
            found = rows[expected["slice"]]
            columns = {
                "auroc": f"auc_{suffix}",
                "auprc": f"ap_{suffix}",
                "recall": f"recall_at_1pct_fpr_{suffix}",
            }
            for name, column in columns.items():
                if (
                    name != "recall" or int(expected["n"]) > 200
                ):  # 51 negatives allow no false positive
                    assert found[name]["value"] == pytest.approx(
                        float(expected[column]), abs=5.1e-5
                    )
        for file in ("unitary_results.csv", "intersectional_results.csv"):
            for row in pd.read_csv(folder / file).to_dict("records"):
                version = "1" if run == "baseline" else "6"
                (auc,) = (v for k, v in row.items() if k.endswith(f"{version}_subgroup_auc"))
                assert rows[row["subgroup"]]["auroc"]["value"] == pytest.approx(auc, abs=1e-9)
                published += 1
    assert published == 64


def scores(project, path):
    done = project.run("score", path, "--format", "json")
    assert done.code == 0, done.err
    return {
        (c["domain"], n): m["value"] for c in done.json["cells"] for n, m in c["metrics"].items()
    }


def test_lm_eval_logs(project, reference):
    folder = reference / "harness-lm-eval"
    for row in (row for table in tables(folder) for row in table):
        (file,) = folder.glob(f"*/samples_{row['task']}_{row['run']}.jsonl")
        assert project.run("score", file).refused("holds", f"states {int(row['n_reported']):,}")
        alone = project.write(file.name, file.read_bytes())
        name = "exact_match" + f",{row['filter']}" * (row["filter"] != "none")
        assert scores(project, alone) == {
            (row["task"], name): pytest.approx(float(row["recomputed"]))
        }
    assert scores(project, folder / "piqa-0.4.4") == {
        ("piqa", "acc"): 0.6,
        ("piqa", "acc_norm"): 0.8,
    }
    assert project.run("score", folder / "mmlu-pro-plus-pair").refused("no samples file")
    assert project.run("score", folder / "math-perturbed").refused("math_rephrased_full")


def test_inspect_logs(project, reference):
    folder = reference / "harness-inspect"
    for row in (row for table in tables(folder) for row in table):
        (file,) = folder.glob(f"*/{row['path'].rpartition('/')[2]}")
        if row["status"] != "success":
            assert project.run("score", file).refused("cancelled")
        elif not row["recomputed"]:
            assert project.run("score", file).refused(
                "no samples" if row["rows"] == "0" else "no scores"
            )
        else:
            assert list(scores(project, file).values()) == [
                pytest.approx(float(row["recomputed"]), abs=1e-4)
            ]
    assert project.run("score", folder / "zstd").refused("no scores")
    project.config("data: {columns: {domain: metadata.subject}}")
    assert scores(project, folder / "inspect_ai/mmlu-summary-choices.eval") == {
        ("college_physics", "choice"): 0
    }


def test_promptfoo_logs(project, reference):
    folder = reference / "harness-promptfoo"
    runs = sorted(folder.glob("llmmath-*"))
    for run, table in zip(runs, tables(folder), strict=True):
        expected = {(row["provider"], "accuracy"): int(row["recomputed_pass"]) / 7 for row in table}
        assert scores(project, run) == pytest.approx(expected)
    assert project.run("check", runs[1], "--against", runs[0], "--format", "json").json[
        "counts"
    ] == {"new": 2, "pass": 50}


def test_junit_logs(project, reference):
    fail, gloo, mpi = sorted((reference / "harness-junit/horovod-2020").iterdir())
    for file, expected in ((fail, (5, 1, 3 / 4)), (gloo, (97, 17, 1)), (mpi, (97, 1, 1))):
        (pooled,) = project.run("score", file, "--format", "json").json["pooled"]
        assert (
            pooled["items"],
            *map(pooled["metrics"]["accuracy"].get, ("unscored", "value")),
        ) == expected
    assert project.run("check", gloo, "--against", mpi).code == 1


def test_reruns_of_one_system(project, reference):
    folder = reference / "reruns-gpt4o"
    runs = sorted(folder.glob("run*.csv"))
    for limit, expected in ((0, 20), (0.02, 15)):
        project.config(f"thresholds: [{{max_drop: {limit}}}]")
        blocked = 0
        for number, old in enumerate(runs):
            ledger = ("--ledger", f"{limit}-{number}")
            project.run("rebase", old, "--reason", "x", "--key", project.key, *ledger)
            checks = [project.run("check", new, "--format", "json", *ledger) for new in runs]
            blocked += sum(done.code for done in checks)
        assert blocked == expected
    for row in tables(folder)[0]:
        right = [round(done.metric(row["task"])["value"] * int(row["items"])) for done in checks]
        assert ", ".join(map(str, right)) == row["right in runs 1 to 5"]
