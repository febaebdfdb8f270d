"""Tables as people save them, and damaged."""

import gzip
import io
import json
import subprocess
import sys
import unicodedata
import zipfile

import logs
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from runs import BASELINE, answers, cell

CONFIG = "metrics: [accuracy, f1, {time: {kind: mean, column: wait_time, better: lower}}]"
FRAME = pd.DataFrame(
    {"id": [1, 2, 3, 4], "domain": ["café", "café", "Müller", "Müller"], "label": [1, 0, 1, 1]}
    | {"prediction": [1, 0, 0, 1], "correct": [1, 1, 0, 1], "wait_time": [0.5, 1.25, 1234.5, 3]}
)
CLEAN = FRAME.to_csv(index=False)


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def arrow(frame, new_writer, compression=None):
    table, sink = pa.table(frame), io.BytesIO()
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with new_writer(sink, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=3)
    return sink.getvalue()


ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
FORMS = {
    "semicolons": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs with decimal commas": FRAME.to_csv(index=False, sep="\t", decimal=","),
    "excel's hint": "sep=;\r\n" + FRAME.to_csv(index=False, sep=";"),
    "bom and crlf": ("\ufeff" + CLEAN.replace("\n", "\r\n")),
    "powershell": ("#TYPE System.Object\r\n" + FRAME.to_csv(index=False, quoting=1)).encode(
        "utf-16"
    ),
    "code page": CLEAN.encode("cp1252"),
    "title": "Results, by domain\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "index": FRAME.to_csv(),
    "headers": CLEAN.replace("id,domain", " ID , Domain").replace("wait_time", "Wait Time"),
    "spaces": CLEAN.replace(",", ", "),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "words": FRAME.assign(
        correct=["TRUE", "yes", "No", "1.0"], label=["TRUE", "false", "1.0", 1]
    ).to_csv(),
    "line breaks": FRAME.assign(note='a,\n"b";\n').to_csv(index=False),
    "gzip": gzip.compress(CLEAN.encode()),
    "json array": FRAME.to_json(orient="records", indent=2),
    "json in utf-16": FRAME.to_json(orient="records", force_ascii=False).encode("utf-16"),
    "json by column": FRAME.to_json(),
    "wrapped json": json.dumps({"model": "x", "items": FRAME.to_dict("records")}),
    "gzipped json lines": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "parquet": FRAME.to_parquet(),
    "feather": arrow(FRAME, pa.ipc.new_file, "zstd"),
    "arrow stream": arrow(FRAME, pa.ipc.new_stream),
    "json split": FRAME.to_json(orient="split"),
    "mlflow": FRAME.to_json(orient="split", index=False),
    "xlsx": workbook([["Notes"]], [["Results"], [], *ROWS, [None]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_it_gives_the_clean_files_result(project, form):
    project.config(CONFIG)
    done = project.score(FORMS[form], name="saved")
    assert done.code == 0, done.err
    assert done.json | {"notes": []} == project.score(CLEAN).json
    assert bool(done.json["notes"]) == (form in ("powershell", "code page", "json in utf-16"))


def test_standard_input(project):
    command = [sys.executable, "-m", "scorecard", "score", "-", "--format", "json"]
    assert (
        json.loads(subprocess.check_output(command, input=FORMS["gzip"]))
        == project.score(CLEAN).json
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("1234.5", '"1,234"'), ["line 4", "thousands"]),
        (FORMS["semicolons"].replace("1234,5", "1.234"), ["line 4", "one way"]),
        (workbook(ROWS, ROWS), ["several sheets"]),
        (workbook([["Title"], *ROWS, [5, "x", 1, 1, "maybe", 1]]), ["row 7", "maybe"]),
        ("[]", ["no rows"]),
        (FORMS["arrow stream"][:-8], ["end marker"]),
        ('{"columns": ["id", "correct"], "data": [[1, 1], [2]]}', ["record 2", "2 values"]),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", ["git lfs pull"]),
        ('[{"correct": 1}, 2]', ["record 2"]),
        (b"\xd0\xcf\x11\xe0 an old workbook", ["does not read"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_what_is_ambiguous_is_refused(project, content, words):
    project.config(CONFIG)
    assert project.score(content).refused(*words)


@pytest.mark.parametrize("format", ["jsonl", "json", "parquet"])
def test_nested_fields_by_dotted_path(project, format):
    project.config("data: {columns: {domain: meta.lang.code, correct: scores.v1.2.pass}}")
    records = [
        {"id": n, "meta": {"lang.code": "de"}, "scores": {"v1.2": {"pass": n > 0}}}
        for n in range(4)
    ]
    frame = pd.DataFrame(records)
    content = (
        frame.to_parquet()
        if format == "parquet"
        else frame.to_json(orient="records", lines=format == "jsonl")
    )
    assert project.score(content).metric("de")["value"] == 0.75


def test_several_domain_columns_count_an_item_once_when_pooled(project):
    project.config("data: {columns: {domain: [language, device]}}")
    slices = {"language": ["de", "de", "fr", "fr"], "device": ["phone", "desk", "phone", "phone"]}
    project.rebase(answers("aaaa", "aaab", **slices))
    done = project.check(answers("aaaa", "baab", **slices))
    sizes = {c["domain"]: c["items"] for c in done.json["cells"]}
    assert sizes == {"device=desk": 1, "device=phone": 3, "language=de": 2, "language=fr": 2}
    (pooled,) = done.json["pooled"]
    assert (pooled["items"], *map(pooled["metrics"]["accuracy"].get, ("value", "lost"))) == (
        4,
        0.5,
        1,
    )
    assert project.check(answers("aaaa", "aaab", **slices)[1:]).json["pooled"][0]["missing"] == 1


def test_a_list_of_domains_per_item(project):
    tags = [["math", "hard"], ["math"], [], ["hard", "hard"]]
    rows = [{"id": n, "domain": each, "correct": n == 0} for n, each in enumerate(tags)]
    done = project.score(json.dumps(rows))
    assert {c["domain"]: c["items"] for c in done.json["cells"]} == {
        "(blank)": 1,
        "hard": 2,
        "math": 2,
    }
    assert done.json["pooled"][0]["metrics"]["accuracy"]["value"] == 0.25
    assert project.score(rows).json == done.json


def swollen_zip():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", bytes(300 << 20))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("config", "content", "words"),
    [
        ("data: {columns: {domain: id}}", lambda: BASELINE[:5], "is an id"),
        ("{}", lambda: [row for n in range(60) for row in cell(f"q{n}", 1, 1)], "is an id"),
        (
            "{}",
            lambda: "domain,correct\n" + "".join(f"q{n},1\n" for n in range(30_000)),
            "20,000 cells",
        ),
        (
            "metrics: [macro_f1]",
            lambda: answers(range(110_000), range(110_000)),
            "100,000 classes",
        ),
        ("{}", lambda: gzip.compress(bytes(1 << 20)) * 5000, "unpacks"),
        ("{}", swollen_zip, "unpacks"),
        (
            "{}",
            lambda: '{"correct": 1}\n{"correct": ' + "[" * 100_000 + "]" * 100_000 + "}\n",
            "nested",
        ),
        ("{}", lambda: "id,correct,text\n1,1," + "x" * (9 << 20) + "\n2,1,y\n", "4 MB"),
    ],
)
def test_limits(project, config, content, words):
    project.config(config)
    assert project.score(content()).refused(words)


# Every item is right and every byte of an id or outcome matters, so harm to them must not pass.
PERFECT = pd.DataFrame(cell("legal", 30, 30))
WHOLE = {
    "csv": PERFECT.to_csv(index=False).encode(),
    "jsonl": PERFECT.to_json(orient="records", lines=True).encode(),
    "json": PERFECT.to_json(orient="records").encode(),
    "parquet": PERFECT.to_parquet(),
    "arrow file": arrow(PERFECT, pa.ipc.new_file),
    "arrow stream": arrow(PERFECT, pa.ipc.new_stream),
    "json split": PERFECT.to_json(orient="split").encode(),
    "gzip": gzip.compress(PERFECT.to_csv(index=False).encode()),
    "xlsx": workbook([list(PERFECT), *PERFECT.to_numpy().tolist()]),
    "lm-eval": logs.lm_eval(10).encode(),
    "inspect": logs.one("inspect/old.json").read_bytes(),
    "eval": logs.one("inspect/old.eval").read_bytes(),
    "promptfoo": logs.one("promptfoo/old.json").read_bytes().rstrip(),
    "deepeval": logs.one("deepeval/plain/*.json").read_bytes(),
    "junit": logs.one("junit/pytest-old.xml").read_bytes(),
}


@pytest.mark.parametrize("format", WHOLE)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_damage_gives_neither_a_crash_nor_a_false_pass(project, format, data):
    whole = WHOLE[format]
    at = data.draw(st.integers(0, len(whole) - 3))
    assert project.check(whole[:at], against=whole).code in (1, 2)

    lost = data.draw(st.integers(0, 40))
    done = project.check(
        whole[:at] + data.draw(st.binary(max_size=4)) + whole[at + lost :], against=whole
    )
    assert done.code in (0, 1, 2) and "Traceback" not in done.err, done.err
    if done.code == 0:  # then the harm fell on nothing that is measured
        compared = [
            m for c in done.json["cells"] for m in c["metrics"].values() if m["verdict"] != "new"
        ]
        assert all((m["delta"], m["missing"]) == (0, 0) for m in compared)
