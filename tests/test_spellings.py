"""Numbers, lists, quotes and encodings, as other tools write them."""

import csv
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from scorecard.common.arrays import text_array
from scorecard.reading import lists, values
from scorecard.reading.files import open_table
from scorecard.reading.quotes import survey


def column(*texts):
    return text_array(texts)


@pytest.mark.parametrize(
    "meanings",
    [
        {"1,457.51": 1457.51, "42.49": 42.49, "1,234": 1234, "2.125": 2.125},
        {"1.457,51": 1457.51, "42,49": 42.49, "1.234": 1234, "2,125": 2.125},
        {"1 457,51": 1457.51, "-1\u202f000": -1000, "1\u00a0457,510": 1457.51},
        {"1,234,567": 1234567, "1,234": 1234, "12,34,567.5": 1234567.5},
        {"1.234.567": 1234567, "1.234": 1234},
        {"1'457.5": 1457.5},
    ],
)
def test_grouped_digits(meanings):
    assert values.numbers(column(*meanings)).tolist() == list(meanings.values())


@pytest.mark.parametrize(
    "texts",
    [
        ["1,234"],
        ["1,234", "0.5"],
        ["1,234", "1,457.51", "0,5"],
        ["1.234", "1.457,51", "0.5"],
        ["1.234", "1.457,51", "1,457.51"],
        ["1,45.51"],
        ["1 45"],
        ["1.2.3"],
    ],
)
def test_digits_that_could_mean_two_things_are_refused(texts):
    with pytest.raises(values.BadValueError):
        values.numbers(column(*texts))


ARRAYS = st.one_of(
    arrays(dtype, array_shapes(max_dims=3, max_side=9), elements=elements)
    for dtype, elements in (
        (np.int32, st.integers(-999, 999)),
        (np.float32, st.integers(-9999, 9999).map(lambda n: n / 4)),
        (np.bool_, st.booleans()),
        ("U5", st.text("ab '\",]\\é.\n", max_size=5)),
    )
)


@given(ARRAYS, st.sampled_from([str, repr, lambda array: str(list(array))]))
def test_what_numpy_prints_is_its_list(array, write):
    assert lists.parsed(column(write(array))) == [array.tolist()]
    if array.dtype.kind in "if":
        printed, plain = column(write(array)), column(json.dumps(array.tolist()))
        assert values.classes(printed) == values.classes(plain)
        assert lists.flattened(printed)[0].tolist() == array.ravel().tolist()
        assert lists.flattened(printed)[2] == lists.flattened(plain)[2]


def test_arrays_within_objects():
    boxes = np.array([{"box": np.array([0.0, 1, 2, 3]), "class": "red light"}] * 2)
    plain = json.dumps([{"box": [0, 1, 2, 3], "class": "red light"}] * 2)
    assert values.parse_nested(str(boxes)) == json.loads(plain)
    assert values.classes(column(str(boxes))) == values.classes(column(plain))


@pytest.mark.parametrize("read", [values.classes, lists.parsed, lists.flattened])
@pytest.mark.parametrize("write", [str, repr])
@pytest.mark.parametrize("shape", [(2000,), (1000, 2), (2, 1000)])
def test_a_list_that_numpy_cut_is_refused(read, write, shape):
    with pytest.raises(values.BadValueError) as raised:
        read(column("[1]", "[1]", write(np.arange(2000).reshape(shape))))
    assert (raised.value.row, raised.value.cause) == (2, values.CUT_LIST)


@pytest.mark.parametrize(
    "text", ["[see note 1]", "[1, 2, ..., 9]", "[...]", "[1 + 2]", "['a' 'b', 'c']", "[1 2, 3]"]
)
def test_other_text_in_brackets_stays_text(text):
    assert values.parse_nested(text) is None
    assert values.classes(column(text)) == values.ids(column(text))
    with pytest.raises(values.BadValueError):
        lists.flattened(column(text))


def notes_in(path, content):
    path.write_text(content, newline="")
    batches = open_table(path, {"id", "note"}).batches(["id", "note"])
    return [note for batch in batches for note in batch.columns["note"].to_pylist()]


@pytest.mark.parametrize(
    "notes",
    [['"Hi', "x"], ['"Hi" he said', "x"], ['"Hi', "x", 'a "b', "y"], ['5" disk', 'say "a"', '6"']],
)
def test_quotes_in_an_unquoted_tsv_are_text(tmp_path, notes):
    content = "id\tnote\n" + "".join(f"{n}\t{note}\n" for n, note in enumerate(notes))
    assert notes_in(tmp_path / "run.tsv", content) == notes


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_a_csv_library_quotes_is_read_as_quoted(tmp_path, separator, quoting):
    for notes in (['"Hi" he said', "x"], ["a\nb", "c\td,e"], ['"a\nb"']):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting)
        writer.writerows([("id", "note"), *enumerate(notes)])
        assert notes_in(tmp_path / "run", text.getvalue()) == notes


def test_stray_quotes_swallow_no_rows(project):
    rows = 'id,correct,note\n1,1,"Hello\n2,0,y\n3,0,bye"\n4,1,z\n'
    for text in (rows, rows.replace(",", "\t")):
        assert project.score(text).refused("line 2", "quote the header")
    assert project.score(rows.replace('bye"', 'a "b')).refused("line 2", "quote")
    assert project.score(rows.replace("note", '"note"')).metric("default")["value"] == 1


@given(st.text('a,\t\n"', min_size=1, max_size=20), st.integers(1, 5))
def test_the_survey_of_quotes_does_not_depend_on_the_chunks(text, size):
    content = text.encode()
    chunks = [content[at : at + size] for at in range(0, len(content), size)]
    assert survey(chunks, "\t") == survey([content], "\t")


def sparse(words, every=400):
    domains = [
        words[n // every] if n % every == 0 else "general" for n in range(every * len(words))
    ]
    return "id,domain,correct\n" + "".join(f"{n},{each},1\n" for n, each in enumerate(domains))


@pytest.mark.parametrize(
    ("encoding", "name", "words"),
    [
        ("cp1250", "windows-1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1250", "windows-1250", ["čeština", "Plzeň"]),
        ("cp1251", "windows-1251", ["право", "медицина"]),
        ("cp1252", "windows-1252", ["crème", "niño"]),
        ("cp932", "cp932", ["法律", "ニュース①"]),
    ],
)
def test_an_encoding_is_detected_and_named(project, encoding, name, words):
    report = project.score(sparse(words).encode(encoding)).json
    assert {cell["domain"] for cell in report["cells"]} == {"general", *words}
    assert f"Read as {name}, not UTF-8: new.csv. data.encoding sets this." in report["notes"]


def test_the_config_sets_the_encoding_of_what_is_not_utf8(project):
    text = sparse(["Győr"])
    project.config("data: {encoding: cp1250, labels: labels.csv}")
    project.write("labels.csv", "id,domain,label\n1,Győr,ő\n".encode("cp1250"))
    done = project.score("id,prediction\n1,ő\n")
    assert done.metric("Győr")["value"] == 1 and "cp1250, not UTF-8: labels.csv" in done.out

    project.config("{}")
    assert project.score(text.encode("utf-16-le")).refused("new.csv", "data.encoding")
    project.config("data: {encoding: utf-16-le}")
    assert project.score(text.encode("utf-16-le")).cell("Győr")
    project.config("data: {encoding: utf-8}")
    assert project.score(text.encode("cp1250")).refused("new.csv, line 2", "not utf-8")
    for name in ("klingon", "base64"):
        project.config(f"data: {{encoding: {name}}}")
        assert project.score(text).refused("data.encoding", name)


def test_a_character_across_two_chunks_is_still_utf8(project, monkeypatch):
    monkeypatch.setattr("scorecard.reading.textfile._CHUNK", 2)
    project.config("{}")
    done = project.score(sparse(["法律", "é"], every=2))
    assert done.cell("法律") and not done.json["notes"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and named pipes")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_copy_behind(project, tmp_path, name):
    (scratch := tmp_path / "scratch").mkdir()
    project.write("new.csv.gz", gzip.compress(sparse(["Łódź"]).encode("cp1250")))
    project.config("data: {labels: labels.csv}")
    os.mkfifo("labels.csv")  # nothing writes to it, so the command waits with its copies made
    number = getattr(signal, name)
    with subprocess.Popen(
        [sys.executable, "-m", "scorecard", "score", "new.csv.gz"],
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        deadline = time.monotonic() + 30
        while len(list(scratch.glob("*/copy"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        copies = list(scratch.glob("*/copy"))
        process.send_signal(number)
    assert (len(copies), process.returncode, list(scratch.iterdir())) == (2, 128 + number, [])
