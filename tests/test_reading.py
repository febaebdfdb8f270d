import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import BASELINE, answers, cell

import scorecard
from scorecard.common import digests
from scorecard.common.arrays import text_array

FORMATS = ("csv", "tsv", "jsonl", "parquet")


def encoded(rows, format):
    frame = pd.DataFrame(rows)
    if format == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows)
    if format == "parquet":
        return frame.to_parquet()
    return frame.to_csv(index=False, sep="\t" if format == "tsv" else ",")


def test_every_format_gives_the_same_grid_and_digest(project):
    project.config("metrics: [accuracy, macro_f1, {x: {kind: mean, column: x, better: lower}}]")
    rows = [
        row
        for domain in ("NA", "None", "null")
        for row in answers([1, 0, 1], [1.0, 1.0, None], domain, x=[0.1, 2, None])
    ]
    grids = [project.score(encoded(rows, f), name=f"run.{f}").json for f in FORMATS]
    grids.append(scorecard.score(pd.DataFrame(rows[::-1])).to_dict())
    assert [c["domain"] for c in grids[0]["cells"]] == ["NA", "None", "null"]
    assert all(grid == grids[0] for grid in grids)


def test_a_folder_or_glob_is_one_run(project):
    whole = project.score(BASELINE).json
    for number, format in enumerate(FORMATS):
        project.write(f"parts/part{number}.{format}", encoded(BASELINE[number::4], format))
    project.write("parts/.hidden.csv", "junk")
    for path in ("parts", "parts/part*"):
        assert project.run("score", path, "--format", "json").json == whole
    project.write("parts/other.csv", "id,domain\n1,x\n")
    assert project.run("score", "parts").refused("other.csv", '"correct"')


def test_awkward_names_are_distinct_cells(project):
    long = "x" * 200
    names = [("all", "qa"), ("a/b", "c"), ("a", "b/c"), (long + "a", "qa"), (long + "b", "qa")]
    rows = [row for d, c in names for row in cell(d, 1, 2, capability=c)]
    grid = project.score(rows).json
    assert {(c["domain"], c["capability"]) for c in grid["cells"]} == set(names)
    assert len({row["name"] for row in grid["cells"] + grid["pooled"]}) == 8


def test_a_blank_domain_is_a_visible_cell(project):
    grid = project.score(cell("a", 8, 8) + cell("", 1, 1) + cell(" ", 1, 1, start=1)).json
    assert {c["domain"]: c["items"] for c in grid["cells"]} == {"(blank)": 2, "a": 8}


def test_ids_are_text_and_pair_across_formats(project):
    assert project.score("id,correct\n007,1\n07,1\n7,0\n").json["cells"][0]["items"] == 3
    project.write(
        "old.parquet", encoded([{"id": i, "correct": True} for i in (7, 8, 2**62)], "parquet")
    )
    new = project.check(f"id,correct\n{2**62},1\n 8,1\n7.0,1\n", "--against", "old.parquet")
    assert (new.code, new.metric("default")["shared"]) == (0, 3)


def test_spellings_of_correct(project):
    text = "id,correct\n1,true\n2,False\n3,0\n4,1.0\n5,\n"
    metric = project.score(text).metric("default")
    assert (metric["value"], metric["scored"], metric["unscored"]) == (0.5, 4, 1)
    for value in ("maybe", "1.7"):
        assert project.score(f"{text}6,{value}\n").refused(
            "new.csv, line 7", f'"{value}"', "correct"
        )


def test_json_lines_with_a_bom_crlf_and_a_line_separator(project):
    text = "\ufeff" + "".join(f'{{"id": "a\u2028{n}", "correct": true}}\r\n' for n in range(3))
    assert project.score(text, name="a.jsonl").json["cells"][0]["items"] == 3
    assert project.score(text[:-9], name="a.jsonl").refused("a.jsonl, line 3")


def test_json_lines_whose_types_vary(project):
    text = '{"id": 1, "correct": true}\n{"id": "b", "correct": 0}\n\n{"id": 3.0, "correct": NaN}\n'
    assert project.score(text, name="a.jsonl").metric("default")["value"] == 0.5


def test_a_field_that_first_appears_late_is_not_overlooked(project):
    project.config("evidence: [{level: L1}]")
    rows = cell("d", 500, 500) + cell("d", 1, 1, start=500, synthetic=True)
    assert project.score(encoded(rows, "jsonl"), name="a.jsonl").cell("d")["evidence"] == "L0"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,correct\n1,1\n\n2,0\n1,0\n", ["new.csv, line 2", "new.csv, line 5", "same id"]),
        ('id,note,correct\n1,"a\nb",1\n2,c,1\n2,d,1\n', ["line 4", "line 5"]),
        ("id,correct,correct\n1,1,0\n", ["line 1", "columns 2 and 3"]),
        ("id,correct,Correct\n1,1,0\n", ['"correct" and "Correct"']),
        ("id,correct\n1,1\n,0\n", ["line 3", "blank"]),
        ("id,domain,correct\n1,a,1\n2,0\n3,a,1\n", ["line 3", "2 fields"]),
        ('id,correct,note\n1,1,"open\n2,0,x\n', ["line 2", "quote"]),
        ("id,label,predicton\n1,a,a\n", ['"prediction"', '"predicton"?']),
        ("id,domain,correct\n1,Legal,1\n2,legal,1\n", ["only in case"]),
        ('{"id": 1, "correct": 1, "correct": 0}\n', ["line 1", "twice"]),
        ("id,domain,correct\n1,a,1\nTotal,,1\n", ["line 3", "totals"]),
        (b"PAR1 and no more", ["Parquet"]),
    ],
)
def test_a_fault_is_named_with_its_place(project, content, words):
    assert project.score(content).refused("new.csv", *words)


def test_a_missing_file_is_named(project):
    project.write("predictions.csv", BASELINE)
    assert project.run("score", "predictons.csv").refused('"predictions.csv"?')
    assert project.run("score").refused("No predictions")


def test_a_large_file_in_many_batches(project):
    size = 300_000
    frame = pd.DataFrame({"id": range(size), "domain": [f"d{i * 7 // size}" for i in range(size)]})
    frame["correct"] = frame["id"] % 4 > 0
    shuffled = project.score(frame.sample(frac=1, random_state=0).to_csv(index=False)).json
    assert shuffled == scorecard.score(frame).to_dict()
    assert shuffled["pooled"][0]["metrics"]["accuracy"]["value"] == 0.75
    repeated = frame.to_csv(index=False) + "5,d0,True\n"
    assert project.score(repeated).refused("line 7 and", f"line {size + 2}")


def test_a_dataframe_keeps_its_named_index_and_mixed_columns():
    frame = pd.read_csv(io.StringIO("id,label,prediction\n1,a,a\n2,1,1\n"))
    mixed = frame.assign(label=["a", 1], prediction=pd.Categorical(["A", "1.0"])).set_index("id")
    assert (
        scorecard.score(mixed, config={}).to_dict() == scorecard.score(frame, config={}).to_dict()
    )


@given(st.lists(st.text(max_size=80), unique=True), st.integers(0, 5))
def test_a_digest_depends_on_its_own_text_alone(texts, skipped):
    together = digests.of_texts(text_array(texts)[skipped:]).tolist()
    assert together == [digests.of_text(text) for text in texts[skipped:]]
    assert len(set(together)) == len(together)
