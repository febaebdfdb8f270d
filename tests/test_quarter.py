"""A quarter in the life of a team with a noisy judge. Real losses block, and one command mends the rest."""

import itertools

import numpy as np
import pandas as pd
import pytest
from runs import needs_posix

DOMAINS = ("billing", "legal", "medical", "retail", "travel", "weather")
CONFIG = """\
data:
  predictions: out.csv
  private: false
  columns: {error: error}
metrics:
  quality: {kind: mean, column: grade, better: higher, protocol: {judge: {column: judge_model}}}
  cost: {kind: mean, column: usd, better: lower}
  latency: {kind: quantile, column: seconds, q: 0.9, better: lower}
thresholds:
  - {metric: quality, max_drop: 0.15}
  - {metric: [cost, latency], max_relative_drop: 0.25}
  - {domain: legal, owner: legal-team}
"""


class Team:
    """Each pull request evaluates anew. The attributes are the state of its model and its test set."""

    def __init__(self, project, seed):
        self.project, self.rng, self.numbers = (
            project,
            np.random.default_rng(seed),
            itertools.count(),
        )
        self.items = pd.concat(
            [self.new_items(domain, 80) for domain in DOMAINS], ignore_index=True
        )
        self.loss, self.judge, self.price, self.error_rate = {}, "judge-1", 1, 0
        self.pull_requests = 0

    def new_items(self, domain, size):
        return pd.DataFrame(
            {
                "id": [f"q{next(self.numbers)}" for _ in range(size)],
                "domain": domain,
                "label": "the reference",
                "ease": self.rng.normal(3.9, 0.7, size),
                "length": self.rng.lognormal(0, 0.4, size),
            }
        )

    def evaluate(self, name="out.csv"):
        items, rng, size = self.items, self.rng, len(self.items)
        worth = (
            items["ease"]
            - items["domain"].map(self.loss).fillna(0)
            - 0.3 * (self.judge != "judge-1")
        )
        run = items[["id", "domain", "label"]].assign(
            grade=(worth + rng.normal(0, 0.5, size)).round().clip(1, 5),
            usd=0.002 * self.price * items["length"] * rng.lognormal(0, 0.15, size),
            seconds=items["length"] * rng.lognormal(0, 0.3, size),
            judge_model=self.judge,
            error="",
        )
        failed = rng.random(size) < self.error_rate
        run.loc[failed, ["grade", "usd", "seconds", "judge_model", "error"]] = [
            None,
            0,
            60,
            "",
            "HTTP 529",
        ]
        run.to_csv(self.project.folder / name, index=False)
        return name

    def open(self):
        self.pull_requests += 1
        self.project.git("switch", "--create", f"change-{self.pull_requests}", "main")
        self.evaluate()
        return self.check()

    def check(self):
        self.project.commit()
        return self.project.run("check", "--base", "main")

    def blocking(self):
        report = self.project.run("check", "--base", "main", "--format", "json").json
        return {
            (cell["domain"], name, figure["verdict"])
            for cell in report["cells"]
            for name, figure in cell["metrics"].items()
            if figure["blocks"]
        }

    def merge(self, done):
        assert done.code == 0, done.out
        self.project.git("switch", "main")
        self.project.git("merge", "--ff-only", f"change-{self.pull_requests}")
        return done

    def mend(self, red, setting):
        """By the command in the report, which names the setting once."""
        assert red.code == 1, red.out
        assert red.text[: red.text.rindex("scorecard rebase")].count(setting) == 1, red.out
        signed = self.project.follow(red)
        assert signed.code == 0, red.out + signed.out + signed.err
        return self.merge(self.check())

    def refuse(self, red):
        """The report's command cannot sign a real loss until somebody gives a reason."""
        assert red.code == 1 and self.project.follow(red).refused("placeholder"), red.out


def live_a_quarter(project, later, seed):
    team = Team(project, seed)

    def unchanged(times):
        for _ in range(times):
            later(4)
            done = team.merge(team.open())
        return done

    project.git("init")
    project.write(".gitignore", "*.csv\n")
    project.config(CONFIG)
    reruns = [team.evaluate(f"run{number}.csv") for number in range(4)]
    signing = ("--reason", "First baseline", "--key", project.key, "--meta", "run=tracker-17")
    assert project.run("rebase", *reruns, *signing).code == 0
    project.commit()
    assert "run=tracker-17" in unchanged(2).text

    # The provider starts to fail now and then.
    team.error_rate = 0.01
    team.mend(team.open(), "max_error_rate")
    assert "counted as the worst score" in unchanged(2).text

    # The set grows, and is then corrected.
    team.items = pd.concat([team.items, team.new_items("travel", 20)], ignore_index=True)
    unchanged(1)
    team.items.loc[team.items.index[[3, 90, 95]], "label"] = "a better reference"
    team.items = team.items.drop(team.items.index[[100, 250]])
    team.mend(team.open(), "--accept-items")
    unchanged(1)

    team.loss = {"legal": 0.6}
    red = team.open()
    assert team.blocking() == {("legal", "quality", "regressed")} and "legal-team" in red.text
    team.refuse(red)
    team.loss = {}
    unchanged(1)

    # A new judge, at first with a prompt that triples the cost.
    team.judge, team.price = "judge-2", 3
    red = team.open()
    new_judge = {(domain, "quality", "incomparable") for domain in DOMAINS}
    assert team.blocking() == new_judge | {(domain, "cost", "regressed") for domain in DOMAINS}
    team.refuse(red)
    accepting = ("--accept", "*:quality", "--reason", "A new judge", "--key", project.key)
    assert project.run("rebase", *accepting).code == 1
    team.price = 1
    team.mend(team.open(), "`protocol`")
    unchanged(1)

    # One team takes a loss for a month, and the set is corrected meanwhile.
    team.loss, end = {"medical": 0.6}, later(0) + pd.Timedelta(days=30)
    assert team.open().code == 1
    exception = f"domain: medical, metric: quality, max_drop: 1, until: {end}, owner: ana, reason: New index"
    project.config((project.folder / "thresholds.yaml").read_text() + f"  - {{{exception}}}\n")
    team.mend(team.check(), "own rules")
    team.items = team.items.drop(team.items.index[[7]])
    team.mend(team.open(), "--accept-items")
    later(16)
    assert "An exception ends in 10 days" in unchanged(1).text
    later(11)
    red = team.open()
    assert team.blocking() == {("medical", "quality", "regressed")} and "owner: ana" in red.text
    team.mend(red, "`until`")
    unchanged(1)

    team.loss |= {"retail": 0.6}
    red = team.open()
    assert team.blocking() == {("retail", "quality", "regressed")}
    team.refuse(red)
    del team.loss["retail"]
    unchanged(1)
    assert team.pull_requests == 20 and project.run("verify").code == 0


@needs_posix
@pytest.mark.parametrize("seed", [1, 4])
def test_a_quarter(project, later, seed):
    """About half of all seeds have one false alarm, of the 5% or fewer that a check may raise."""
    live_a_quarter(project, later, seed)
