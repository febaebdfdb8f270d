"""Each of the manual's recipes passes an unchanged model, and blocks a worse one."""

import json
import re
import shlex
from pathlib import Path

import coco
import numpy as np
import pandas as pd
import pytest
from runs import ROOT
from scipy.special import expit, softmax

SECTIONS = (ROOT / "docs/recipes.md").read_text("utf-8").split("\n## ")[1:]
RECIPES = dict(section.split("\n", 1) for section in SECTIONS)
SIZE = 300


def save(name, **columns):
    frame = pd.DataFrame({"id": range(SIZE)} | columns)
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_csv(name, index=False)


def sentences(rng, noise):
    true = rng.integers(50, size=(SIZE, 9))
    said = np.where(rng.random(true.shape) < noise / 8, 99, true)
    label, prediction = ([" ".join(f"w{n}" for n in row) for row in each] for each in (true, said))
    return {"label": label, "prediction": prediction}


def fair_classifier(rng, run, noise):
    label = rng.integers(2, size=SIZE)
    people = {"sex": rng.choice(["f", "m"], SIZE), "age": rng.integers(20, 80, SIZE)}
    score = expit(2 * label - 1 + noise * rng.normal(0, 0.5, SIZE))
    save(f"{run}.csv", label=label, score=score, w=rng.uniform(1, 3, SIZE), **people)


def several_classes(rng, run, noise):
    names, label = np.array(["bird", "cat", "dog"]), rng.integers(3, size=SIZE)
    chances = softmax(2 * np.eye(3)[label] + noise * rng.normal(size=(SIZE, 3)), axis=1)
    save(
        f"{run}.csv", label=names[label], **{f"p_{n}": chances[:, at] for at, n in enumerate(names)}
    )


def regression(rng, run, noise):
    label = rng.uniform(10, 30, SIZE)
    save(f"{run}.csv", label=label, prediction=label + noise * rng.normal(size=SIZE))


def speech(rng, run, noise):
    Path(run).mkdir()
    for name in ("clean", "noisy"):
        save(f"{run}/{name}.csv", speaker=np.arange(SIZE) // 10, **sentences(rng, noise))


def translation(rng, run, noise):
    save(f"{run}.csv", language=rng.choice(["de", "fr"], SIZE), **sentences(rng, noise))


def search(rng, run, noise):
    grades = rng.choice([0, 0, 0, 1, 2], (30, 20))
    scores = grades + noise * rng.normal(size=grades.shape)
    pairs = list(np.ndindex(grades.shape))
    Path("qrels.txt").write_text("".join(f"q{q} 0 d{d} {grades[q, d]}\n" for q, d in pairs))
    Path(f"{run}.trec").write_text("".join(f"q{q} Q0 d{d} 0 {scores[q, d]} x\n" for q, d in pairs))


def detection(rng, run, noise):
    truth = coco.truth(rng)
    truth["categories"][0]["name"] = "person"
    Path("instances.json").write_text(json.dumps(truth).replace('"light"', '"weather"'))
    Path(f"{run}.json").write_text(json.dumps(coco.results(rng, truth, jitter=noise)))


def segmentation(rng, run, noise):
    true = rng.choice([0, 1, 2, 255], (SIZE, 4, 4))
    said = np.where(rng.random(true.shape) < noise / 8, 0, true % 255)
    save(f"{run}.parquet", label=true.tolist(), prediction=said.tolist())


def agents(rng, run, noise):
    task, attempt = np.divmod(np.arange(SIZE), 5)
    save(f"{run}.csv", id=task, attempt=attempt, correct=rng.random(SIZE) > noise / 5)


WRITERS = {
    "A classifier, fair across groups": fair_classifier,
    "Several classes": several_classes,
    "Regression": regression,
    "Speech": speech,
    "Translation": translation,
    "Search": search,
    "Object detection": detection,
    "Segmentation": segmentation,
    "Agents": agents,
}


@pytest.mark.parametrize("is_worse", [False, True])
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_runs_as_written(project, title, is_worse):
    config, command = re.findall(r"```(?:yaml|sh)\n(.*?)```", RECIPES[title], re.DOTALL)
    project.config(config)
    for run, noise in (("old", 1), ("new", 3 if is_worse else 1)):
        WRITERS[title](np.random.default_rng(0), run, noise)
    done = project.run(*shlex.split(command)[1:])
    assert (done.code, "regressed" in done.out) == (is_worse, is_worse), done.text
