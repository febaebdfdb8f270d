"""Large harness logs, beside a script that only parses them and compares their means."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import SCORECARD, race

from scorecard.reading.archives import zipfile

REAL = Path(__file__).parents[1] / "tests/fixtures/logs"
RNG = np.random.default_rng(0)
WORDS = np.array([f"{stem}{n}" for stem in ("al", "be", "cor", "dun") for n in range(2000)])
SCRIPTS = {
    "lm-eval": "[json.loads(line)['exact_match'] for f in run.glob('*.jsonl') for line in f.open()]",
    "inspect": "[each['scores'] for each in json.loads(ZipFile(run).read('summaries.json'))]",
    "promptfoo": "[each['success'] for each in json.loads(run.read_bytes())['results']['results']]",
    "translation": "[f(*(lambda r, o: (o, [r]))(*zip(*(json.loads(line)['bleu'] for line in run.open()))))"
    " for f in (__import__('sacrebleu').corpus_bleu, __import__('sacrebleu').corpus_chrf)]",
}


def text(words):
    return " ".join(RNG.choice(WORDS, words))


def first_line(pattern):
    return json.loads(next(REAL.glob(pattern)).read_text().splitlines()[0])


def lm_eval(folder):
    folder.mkdir()
    sample = first_line("lm-eval/plain/*/samples_*") | {"arguments": {"arg_0": text(550)}}
    for task in range(50):
        with (folder / f"samples_task{task}.jsonl").open("w") as file:
            for n in range(2000):
                own = {"doc_id": n, "doc": {"question": text(150), "subject": "law"}}
                print(
                    json.dumps(sample | own | {"exact_match": int(RNG.random() < 0.7)}), file=file
                )
    return folder


def translation(folder):
    sample = first_line("lm-eval/plain/*/samples_*") | {"metrics": ["bleu", "chrf"]}
    with (path := folder.with_name("samples_wmt.jsonl")).open("w") as file:
        for n in range(10_000):
            pair = [(shared := text(15)) + f" {text(10)}.", f"{text(8)}, {shared}"]
            print(
                json.dumps(sample | {"doc_id": n, "doc": {"n": n}, "bleu": pair, "chrf": pair}),
                file=file,
            )
    return path


def inspect(path):
    with zipfile.ZipFile(REAL / "inspect/old.eval") as real:
        header, (sample, *_) = (json.loads(real.read(f"{n}.json")) for n in ("header", "summaries"))
    samples = [sample | {"id": n, "input": text(60)} for n in range(50_000)]
    header["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 1
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("summaries.json", json.dumps(samples))
    return path


def promptfoo(path):
    row = first_line("promptfoo/old.jsonl")
    rows = [
        row | {"testIdx": n, "testCase": row["testCase"] | {"vars": {"question": text(40)}}}
        for n in range(20_000)
    ]
    path.write_text(json.dumps({"results": {"results": rows, "stats": {"successes": len(rows)}}}))
    return path


with tempfile.TemporaryDirectory() as scratch:
    for name, write in zip(SCRIPTS, (lm_eval, inspect, promptfoo, translation), strict=True):
        run = write(Path(scratch, name))
        script = (
            "import json, pathlib; from backports.zstd.zipfile import ZipFile\n"
            f"for run in [pathlib.Path({str(run)!r})] * 2: {SCRIPTS[name]}"
        )
        check = [*SCORECARD, "check", run, "--against", run]
        ours, theirs = race(check, [sys.executable, "-c", script], repeats=3)
        size = sum(file.stat().st_size for file in [run, *run.glob("*")]) / 1e6
        print(
            f"{name}, {size:.0f} MB: {ours}; the script {theirs}; {ours.seconds / theirs.seconds:.2f}×"
        )
