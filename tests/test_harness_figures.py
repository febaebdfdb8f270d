"""Every figure that a real harness stated is ours too."""

import json
import re
import struct
import zlib
from statistics import fmean

import logs
import pyarrow as pa
import pytest
from logs import FOLDER, figures, score

from scorecard.reading.archives import zipfile

SPREADS = re.compile(r"(\w+_)?stderr|std|var|(lower|upper)\d?")
REFUSED = {"edited", "failed", "invalidated"}


def named(pattern):
    return pytest.mark.parametrize("path", sorted(FOLDER.glob(pattern)), ids=lambda path: path.name)


@named("inspect/*.*")
def test_inspect(project, path):
    if path.stem in REFUSED:
        assert score(project, path).refused(path.name)
        return
    ours = {name: value for (_, name), value in figures(score(project, path)).items()}
    entries = logs.document(path)["results"]["scores"]
    several_reducers = len({entry.get("reducer") for entry in entries} - {None}) > 1
    for entry in entries:
        name = entry["scorer"] + f"/{entry['name']}" * (entry["name"] != entry["scorer"])
        ending = f",{entry['reducer']}" if several_reducers and entry["reducer"] != "mean" else ""
        for key, stated in entry["metrics"].items():
            if not SPREADS.fullmatch(key):
                part = stated["params"].get("key", key)
                found = ours.get(f"{name}/{part}{ending}", ours.get(name + ending))
                assert found == pytest.approx(stated["value"], abs=1e-12), (name, key)


@named("lm-eval/[no]*[wd]")
def test_lm_eval(project, path):
    (results,) = (logs.document(each) for each in path.rglob("*.json"))
    expected = {
        (task, key.removesuffix(",none")): value
        for task in results["configs"]
        for key, value in results["results"][task].items()
        if "," in key and "_stderr," not in key
    }
    found = {
        (task, name.split(" (")[0]): v for (task, name), v in figures(score(project, path)).items()
    }
    assert found == pytest.approx(expected, abs=1e-9)
    for cell in score(project, path).json["cells"]:
        said = results["higher_is_better"][cell["domain"]]
        for name, figure in cell["metrics"].items():
            higher = said.get(re.split(r",| \(", name)[0])
            assert figure["better"] == {True: "higher", False: "lower", None: "neither"}[higher]


def test_lm_eval_pairs_what_it_can_reproduce(project):
    cells = logs.check(project, "lm-eval/new", "lm-eval/old").json["cells"]
    unpaired = {name for c in cells for name, figure in c["metrics"].items() if figure["p"] is None}
    assert unpaired == {
        f"{name} (stated)"  # the first three have functions of the task's own, and a median
        for name in ("pairs", "steps", "exact_match", "ter", "mcc", "brier_score", "f1")
    }
    assert all(cell["verdict"] == "regressed" for cell in cells)


@named("promptfoo/*.json")
def test_promptfoo(project, path):
    cells, prompts = score(project, path).json["cells"], logs.document(path)["results"]["prompts"]
    prompts.sort(key=lambda prompt: (prompt["provider"], prompt["label"]))
    for cell, stated in zip(cells, (prompt["metrics"] for prompt in prompts), strict=True):
        ours = {
            name.removeprefix("namedScores."): f["value"] for name, f in cell["metrics"].items()
        }
        passed, accuracy = stated["testPassCount"], cell["metrics"]["accuracy"]
        assert accuracy["value"] == pytest.approx(passed / (passed + stated["testFailCount"]))
        assert accuracy["unscored"] == stated["testErrorCount"]
        for name, total in stated["namedScores"].items():
            assert ours[name] == pytest.approx(total / stated["namedScoreWeights"].get(name, 1))


@named("promptfoo/*.jsonl")
def test_promptfoo_lines_are_as_its_document(project, path):
    whole = figures(score(project, path.with_suffix(".json")))
    whole.pop(("default", "double_tone"), None)  # a derived metric, which only the document has
    assert figures(score(project, path)) == whole


@named("deepeval/*/*.json")
def test_deepeval(project, path):
    run = logs.document(path)
    expected = {
        each["metric"]: fmean(each["scores"]) for each in run["metricsScores"] if each["scores"]
    }
    expected["accuracy"] = run["testPassed"] / (run["testPassed"] + run["testFailed"])
    ours = {
        name.removesuffix(" (spans)"): v for (_, name), v in figures(score(project, path)).items()
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pytest-old", {"suite/default": (4, 1), "suite.TestOthers/default": (3, 1)}),
        ("pytest-flaky", {"suite/default": (4, 1), "suite.TestOthers/default": (3, 1)}),
        ("pytest-new", {"suite/default": (4, 3 / 4), "suite.TestOthers/default": (3, 1)}),
        ("pytest-failing", {"suite/default": (4, 0), "suite.TestOthers/default": (3, 0)}),
        ("jest", {"sums/default": (7, 4 / 6)}),
        ("playwright-large", {"chat.spec.js/large": (2, 1), "chat.spec.js/small": (2, 0)}),
        ("gotestsum-reruns", {"sums/default": (5, 4 / 5)}),
        ("gotestsum-count", {"sums/default": (5, 3 / 5)}),
        ("surefire", {"SumsTest/default": (3, 2 / 3)}),
    ],
)
def test_junit_goes_by_each_tests_final_outcome(project, name, expected):
    cells = score(project, f"junit/{name}.xml").json["cells"]
    assert {c["name"]: (c["items"], c["metrics"]["accuracy"]["value"]) for c in cells} == expected


def test_an_edited_inspect_score_is_refused_with_both_figures(project):
    assert score(project, "inspect/edited.eval").refused("states 0.75 for match", "give 0.5")


@pytest.mark.parametrize(
    ("task", "metric", "value"),
    [
        ("plain", "exact_match", 0),
        ("own", "overlap", 0),
        ("ending", "perplexity", -9),
        ("prose", "bits_per_byte", [-9, 52]),
        ("translate", "bleu", ["a b c d", "e"]),
        ("translate", "chrf++", ["a b c d", "e"]),
    ],
)
def test_an_edited_lm_eval_score_is_refused(project, task, metric, value):
    (file,) = logs.copied(project, "lm-eval/old", "run").glob(f"*/samples_{task}_*")
    first, *others = logs.lines(f"lm-eval/old/*/samples_{task}_*")
    file.write_text(logs.as_lines([first | {metric: value}, *others]))
    assert project.run("score", "run").refused("the harness states", f"for {metric}, but")
    project.config(f"scores: {{{metric}: ignore}}")
    assert project.run("score", "run").code == 0


@pytest.mark.parametrize(
    ("pattern", "edit", "name"),
    [
        (
            "promptfoo/old.json",
            lambda log: log["results"]["results"][0].update(success=False),
            "accuracy",
        ),
        (
            "promptfoo/named-old.json",
            lambda log: log["results"]["results"][0]["namedScores"].update(tone=0),
            "tone",
        ),
        ("deepeval/old/*.json", lambda log: log["testCases"][0].update(success=False), "accuracy"),
        (
            "deepeval/old/*.json",
            lambda log: log["testCases"][0]["metricsData"][2].update(score=0),
            "Clarity",
        ),
    ],
)
def test_other_edited_logs_are_refused(project, pattern, edit, name):
    edit(log := logs.document(pattern))
    assert project.score(json.dumps(log)).refused(f"for {name}, but")


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("inspect/old.json", lambda log: log["samples"]),
        ("promptfoo/old.json", lambda log: log["results"]["results"]),
        ("deepeval/old/*.json", lambda log: log["testCases"]),
    ],
)
def test_a_log_that_lost_an_item_is_refused(project, pattern, rows):
    rows(log := logs.document(pattern)).pop()
    assert project.score(json.dumps(log)).refused("holds 3", "states 4")


def test_lm_eval_refusals(project):
    (file,) = logs.copied(project, "lm-eval/old", "run").glob("*/samples_sums_*")
    lines = file.read_text().splitlines(keepends=True)
    for kept, words in (
        (lines[:3], "states 4"),
        (lines[:6], "filter capitals"),
        (lines * 2, "twice"),
    ):
        file.write_text("".join(kept))
        assert project.run("score", "run").refused(file.name, words)
    file.unlink()
    assert project.run("score", "run").refused("no samples file: sums")
    assert score(project, "lm-eval/unscored").refused("--predict_only")
    for pattern, words in (("results_*", "only totals"), ("samples_parity_*", "results file")):
        source = logs.one(f"lm-eval/old/*/{pattern}")
        alone = project.write(f"{words}/{source.name}", source.read_bytes())
        assert project.run("score", alone).refused(words)


def test_old_lm_eval_logs_keep_their_filters_apart(project):
    samples = logs.lines("lm-eval/old/*/samples_sums_*")
    older = [{k: v for k, v in each.items() if k not in ("filter", "metrics")} for each in samples]
    done = project.score(logs.as_lines(older), name="samples_t.jsonl")
    assert figures(done) == {("t", "exact_match"): 0.75, ("t", "exact_match,filter2"): 0}


def test_junit_refusals(project):
    text = logs.one("junit/jest.xml").read_text()
    assert project.score(text.replace('tests="7"', 'tests="8"')).refused("states 8")
    assert project.score(re.sub(r"(?s)<failure.*?</failure>", "", text)).refused("0 failures")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    bomb = (
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{laughs}]><testsuite><testcase name="&e10;"/></testsuite>'
    )
    assert project.score(bomb).refused("amplification")


def test_an_archive_whose_members_have_several_frames(project):
    """As Inspect writes those of over 200 MB."""
    with zipfile.ZipFile(logs.one("inspect/old.eval")) as source:
        members = {name: source.read(name) for name in ("header.json", "summaries.json")}
    with zipfile.ZipFile("new.eval", "w") as archive:
        for name, plain in members.items():
            frames = (pa.compress(part, "zstd", asbytes=True) for part in (plain[:9], plain[9:]))
            archive.writestr(name, b"".join(frames))
    data = bytearray((project.folder / "new.eval").read_bytes())
    for name, plain in members.items():
        entry = data.rindex(name.encode()) - 46  # in the central directory: method, checksum, size
        for offset, layout, value in (
            (10, "<H", 93),
            (16, "<I", zlib.crc32(plain)),
            (24, "<I", len(plain)),
        ):
            struct.pack_into(layout, data, entry + offset, value)
    assert figures(project.score(bytes(data))) == {("sums", "match"): 0.75}


def test_the_logs_name_no_folder_of_the_machine_that_made_them():
    for path in filter(lambda path: path.is_file(), FOLDER.rglob("*")):
        contents = [path.read_bytes()]
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as archive:
                contents = list(map(archive.read, archive.namelist()))
        assert not re.search(rb"(?<![\w.])/(tmp|home|root|Users|work|opt)/", b"".join(contents)), (
            path
        )


def test_promptfoo_weights_outlast_a_stripped_grading(project):
    log = logs.document("promptfoo/named-old.json")
    for row in log["results"]["results"]:
        row["gradingResult"] = None
    assert figures(project.score(json.dumps(log))) == figures(
        score(project, "promptfoo/named-old.json")
    )


def test_a_deepeval_score_of_nan_is_unscored(project):
    run = logs.document("deepeval/plain/*.json")
    run["testCases"][3]["metricsData"][0]["score"] = run["metricsScores"][0]["scores"][3] = float(
        "nan"
    )
    assert project.score(json.dumps(run)).metric("default", "Exact Match")["unscored"] == 1
