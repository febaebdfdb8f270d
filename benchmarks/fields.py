"""`check` against a ledger, in 20 cells, beside each field's own tool giving one figure.

python benchmarks/fields.py [FOLDER [REPEATS]]. It needs the extra `dev`. A folder keeps the files.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import gate, race

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import coco

CELLS = 20
JIWER = """
import jiwer, pandas, sys
rows = pandas.read_csv(sys.argv[1], keep_default_na=False)
print(jiwer.wer(rows.label.tolist(), rows.prediction.tolist()))
"""
HOTCOCO = """
import hotcoco, sys
truth = hotcoco.COCO(sys.argv[1])
run = hotcoco.COCOeval(truth, truth.load_res(sys.argv[2]), "bbox")
run.evaluate(), run.accumulate(), run.summarize()
"""


def sentences(folder, name, size, length):
    """Words by Zipf's law. Each run swaps one word in ten, and drops one in fifty."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (30_000, 9))
    vocabulary = np.array(["".join(row[: rng.integers(2, 10)]) for row in letters], object)
    lengths = 1 + rng.poisson(length - 1, size)
    true = rng.zipf(1.2, lengths.sum()) % len(vocabulary)

    def joined(words):
        rows = np.split(words, lengths.cumsum()[:-1])
        return [" ".join(filter(None, row)) + "." for row in rows]

    items = {"id": range(size), "domain": np.arange(size) % CELLS}
    labels = joined(vocabulary[true])
    (folder / f"{name}-true.txt").write_text("\n".join(labels) + "\n")
    for run in ("old", "new"):
        chance = rng.random(len(true))
        said = joined(np.where(chance > 0.98, "", vocabulary[true - (chance < 0.1)]))
        frame = pd.DataFrame(items | {"label": labels, "prediction": said})
        frame.to_csv(folder / f"{name}-{run}.csv", index=False)
        (folder / f"{name}-{run}.txt").write_text("\n".join(said) + "\n")
    config = f"metrics: [{name}]\nthresholds: [{{significance: 0.05}}]"
    return gate(folder, name, config, f"{name}-old.csv", f"{name}-new.csv")


def detections(folder):
    rng = np.random.default_rng(0)
    truth = coco.truth(rng, 5000, classes=80, boxes=7, places=[f"site {n}" for n in range(CELLS)])
    (folder / "truth.json").write_text(json.dumps(truth))
    for run in ("old", "new"):
        results = coco.results(rng, truth, strays=91, digits=5)
        results.sort(key=lambda each: each["image_id"])
        (folder / f"{run}.json").write_text(json.dumps(results))
    config = (
        "data: {labels: ../truth.json, private: false, columns: {domain: light}}\n"
        "metrics: [map]\nthresholds: [{significance: 0.05}]"
    )
    return gate(folder, "map", config, "old.json", "new.json")


def compare(folder, repeats):
    python, texts = sys.executable, [folder / f"bleu-{run}.txt" for run in ("true", "old", "new")]
    rivals = {
        "WER, 100,000 utterances | jiwer": (
            sentences(folder, "wer", 100_000, 20),
            [python, "-c", JIWER, folder / "wer-new.csv"],
        ),
        "BLEU, 20,000 sentences | sacrebleu --paired-bs": (
            sentences(folder, "bleu", 20_000, 22),
            [
                python,
                "-m",
                "sacrebleu",
                texts[0],
                "-i",
                *texts[1:],
                "--paired-bs",
                "-q",
                "-f",
                "text",
            ],
        ),
        "mAP, 5,000 images, 80 classes, 490,000 boxes | hotcoco": (
            detections(folder),
            [python, "-c", HOTCOCO, folder / "truth.json", folder / "new.json"],
        ),
    }
    for name, commands in rivals.items():
        ours, theirs = race(*commands, repeats=repeats)
        print(f"| {name} | {ours} | {theirs} | {ours.seconds / theirs.seconds:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[1] if sys.argv[1:] else scratch)
        kept.mkdir(exist_ok=True)
        compare(kept, int(sys.argv[2]) if sys.argv[2:] else 5)
