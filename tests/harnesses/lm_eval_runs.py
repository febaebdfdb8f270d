"""Runs toy tasks through lm-eval's command line. The mock model gets the first `right` sums right."""

import json
import re
import sys
from functools import partial
from pathlib import Path

import lm_eval
import yaml
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

OUT, TASKS = Path(sys.argv[1]), Path("tasks")
FUNCTIONS = """
def keep(resps, docs):
    return [each[0] for each in resps]

def pass_at_k(references, predictions):
    return {"pass@1": float(references == predictions)}

def rudeness(references, predictions):
    return float(references != predictions)

def overlap(references, predictions):
    return float("nan") if " 6" in references[0] else float(references == predictions)

def pairs(items):
    return items

def share(items):
    return sum(label == answer for label, answer in items) / len(items)

def parts(doc, results):
    right = results[0] == doc["answer"]
    return {"f1": float(right), "steps": [right, True], "length": len(results[0])}

def of_all(items):
    return sum(map(sum, items)) / sum(map(len, items))

def translations(doc, results):
    return {name: ([doc["answer"], "It makes 4, I think."], results[0]) for name in ("bleu", "chrf")}
"""


def answer(n):
    return f"The sum of {n} and {n} is {2 * n}, as (nearly) everyone knows."


@register_model("toy")
class Toy(LM):
    def __init__(self, right=3, **_):
        super().__init__()
        self.right = int(right)

    def generate_until(self, requests):
        numbers = [int(re.findall(r"\d+", each.args[0])[-1]) for each in requests]
        return [answer(n) if n < self.right else "The sum of these is 99." for n in numbers]

    def loglikelihood(self, requests):
        def likely(doc, ending):
            is_true = ending.strip() in (doc["choices"][doc["gold"]], doc["answer"])
            return is_true == (doc["n"] < self.right)

        found = [likely(each.doc, each.args[1]) for each in requests]
        return [(-0.5 if each else -3.0, each) for each in found]

    def loglikelihood_rolling(self, requests):
        return [-(20 + each.doc["n"]) / self.right for each in requests]


class Function(str):
    pass


def metric(name, aggregation=None, higher=None):
    given = {"metric": name, "aggregation": aggregation, "higher_is_better": higher}
    return {key: value for key, value in given.items() if value is not None}


def write_task(name, output_type, metrics, numbers=range(4), **settings):
    rows = [
        {"n": n, "question": f"What is {n} + {n}?", "answer": answer(n), "gold": n % 2}
        | {"choices": ["even", "odd"], "topic": "odd" if n % 2 else "even"}
        for n in numbers
    ]
    data = TASKS / f"{name}-{len(rows)}.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    settings = {
        "task": name,
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(data)}},
        "test_split": "test",
        "output_type": output_type,
        "doc_to_text": "{{question}}",
        "doc_to_target": "{{answer}}",
        "metric_list": metrics,
        "metadata": {"version": 1},
    } | settings
    (TASKS / f"{name}.yaml").write_text(yaml.dump(settings))


def write_tasks():
    yaml.add_representer(
        Function, lambda dumper, name: dumper.represent_scalar("!function", f"toys.{name}")
    )
    TASKS.mkdir()
    (TASKS / "toys.py").write_text(FUNCTIONS)
    exact, text = metric("exact_match", "mean", True), "generate_until"
    filters = [
        {"name": "whole", "filter": [{"function": "take_first"}]},
        {"name": "capitals", "filter": [{"function": "uppercase"}, {"function": "take_first"}]},
    ]
    write_task("sums", text, [exact], filter_list=filters)
    write_task("plain", text, [exact])
    custom = [{"name": "tested", "filter": [{"function": "custom", "filter_fn": Function("keep")}]}]
    write_task("code", text, [metric(Function("pass_at_k"), "mean", True)], filter_list=custom)
    own = [
        metric(Function("rudeness"), "mean", False),
        metric(Function("overlap"), "nanmean", True),
        metric(Function("pairs"), Function("share"), True),
        metric("exact_match", "median", True),
    ]
    write_task("own", text, own)
    parts = [metric("f1", "mean", True), metric("steps", Function("of_all"), True)]
    write_task("parts", text, parts, process_results=Function("parts"))
    write_task("translate", text, [metric(name) for name in ("bleu", "chrf", "chrf++", "ter")])
    corpus = [metric("bleu"), metric("chrf")]
    write_task("references", text, corpus, process_results=Function("translations"))
    names = ("acc", "acc_norm", "acc_bytes", "acc_mutual_info", "f1", "mcc", "brier_score")
    choices = {"doc_to_choice": "choices", "doc_to_target": "gold"}
    write_task("parity", "multiple_choice", list(map(metric, names)), **choices)
    write_task("ending", "loglikelihood", [metric("perplexity"), metric("acc")])
    names = ("word_perplexity", "byte_perplexity", "bits_per_byte")
    write_task("prose", "loglikelihood_rolling", list(map(metric, names)), doc_to_text="")
    group = {"group": "both", "task": ["plain", "ending"]}
    group["aggregate_metric_list"] = [{"metric": "acc", "weight_by_size": True}]
    (TASKS / "both.yaml").write_text(yaml.dump(group))


def run(path, tasks, right=3, *options, model="toy"):
    sys.argv = ["lm_eval", "--model", "toy", "--model_args", f"pretrained={model},right={right}"]
    sys.argv += ["--include_path", str(TASKS), "--tasks", tasks, "--log_samples", *options]
    sys.argv += ["--output_path", str(OUT / path)]
    cli_evaluate()


if __name__ == "__main__":
    # The usual 100,000 resamples take minutes, and the command line has no option for them.
    lm_eval.simple_evaluate = partial(lm_eval.simple_evaluate, bootstrap_iters=10)
    write_tasks()
    for name, right in (("old", 3), ("new", 1)):
        run(name, "both,sums,code,own,parts,translate,references,parity,prose", right)
        run(f"named-{name}/eval.json", "own", right)
    run("again", "code")
    run("plain", "plain")
    run("invocations", "plain")
    run("invocations", "code")
    run("twice", "plain")
    run("twice", "plain")
    run("models", "plain", model="a")
    run("models", "plain", 1, model="b")
    run("shots", "plain")
    run("shots", "plain", 3, "--num_fewshot", "1")
    run("unscored", "plain", 3, "--predict_only")
    write_task("plain", "generate_until", [metric("exact_match")], numbers=(0, 2, 3))
    run("deleted", "plain")
