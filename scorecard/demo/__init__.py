"""The whole story in a temporary folder, on predictions from examples/digits/evaluate.py."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import scorecard
from scorecard import reports
from scorecard.ledger.keys import new_key
from scorecard.reports.terminal import Page


def story(view: reports.View) -> Iterator[str]:
    def step(text: str, command: str = "") -> str:
        page = Page(view)
        page.say(text, "bold", hang=3)
        page.say(command and f"$ {command}", "dim", indent=3)
        return f"{page}\n"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in ("baseline.csv", "candidate.csv", "thresholds.yaml"):
            shutil.copyfile(Path(__file__).with_name(name), name)
        new_key(Path("key"), "demo")

        yield step(
            "1. A model reads handwritten digits under four conditions. Sign its results as "
            "the baseline.",
            "scorecard rebase baseline.csv --reason 'First baseline'",
        )
        scorecard.rebase("baseline.csv", reason="First baseline", key="key", name="demo")
        yield scorecard.score("baseline.csv").render("text", view) + "\n"

        yield step(
            "2. A new model adds augmented data and a denoising step. Overall it is far better.",
            "scorecard check candidate.csv",
        )
        checked = scorecard.check("candidate.csv", base=False)
        yield checked.render("text", view) + "\n"
    yield step(
        "3. That check exits with 1, and would stop the pull request. To gate a model of your "
        "own, run `scorecard init PREDICTIONS`."
    )
