"""The logs that the real harnesses wrote (see harnesses/run), and edits of them."""

import json
import shutil
from pathlib import Path

from scorecard.reading.archives import zipfile

FOLDER = Path(__file__).parent / "fixtures/logs"
DATE = "2027-01-02T10-00-00.123456"


def one(pattern):
    (path,) = FOLDER.glob(pattern)
    return path


def document(pattern):
    """An Inspect archive's header, or a JSON file."""
    path = pattern if isinstance(pattern, Path) else one(pattern)
    if path.suffix != ".eval":
        return json.loads(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("header.json"))


def lines(pattern):
    return list(map(json.loads, one(pattern).read_text().splitlines()))


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def copied(project, pattern, name):
    source, target = one(pattern), project.folder / name
    (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
    return target


def lm_eval(right, metric="exact_match", start=0):
    """A real sample ten times over, as other documents, of which the first `right` score 1."""
    sample = lines("lm-eval/plain/*/samples_*")[0]
    del sample["exact_match"]
    return as_lines(
        sample
        | {"doc_id": n, "doc": {"n": n}, "metrics": [metric], metric: float(n - start < right)}
        for n in range(start, start + 10)
    )


def figures(done):
    assert done.code in (0, 1), done.err
    return {
        (cell["domain"], name): figure["value"]
        for cell in done.json["cells"]
        for name, figure in cell["metrics"].items()
    }


def score(project, path):
    return project.run("score", FOLDER / path, "--format", "json")


def check(project, new, old, format="json"):
    return project.run("check", FOLDER / new, "--against", FOLDER / old, "--format", format)
