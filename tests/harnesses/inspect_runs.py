"""Runs toy tasks in Inspect. The mock model gets the first `right` sums of a task right."""

import json
import sys
import uuid
from pathlib import Path
from statistics import median

import inspect_ai.scorer as scoring
from inspect_ai import Epochs, Task, eval, eval_set, task
from inspect_ai.dataset import Sample
from inspect_ai.log import (
    ProvenanceData,
    edit_score,
    invalidate_samples,
    read_eval_log,
    write_eval_log,
)
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    ContentImage,
    ContentText,
    Logprob,
    Logprobs,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import SampleScore, Score, accuracy, mean, metric, scorer, stderr
from inspect_ai.solver import generate, multiple_choice, solver

OUT = Path(sys.argv[1])
USAGE = ModelUsage(input_tokens=5, output_tokens=2, total_tokens=7, total_cost=0.01)


def mock(name="mockllm/model", says="nothing"):
    def reply(*_):
        output = ModelOutput.from_content(name, says)
        output.usage = USAGE
        return output

    return get_model(name, custom_outputs=reply)


def sums(numbers=range(4), **fields):
    return [
        Sample(
            **{"input": f"What is {n} + {n}?", "target": str(2 * n)}
            | {"metadata": {"n": n, "topic": "odd" if n % 2 else "even"}}
            | {name: make(n) for name, make in fields.items()}
        )
        for n in numbers
    ]


@solver
def knows(right, fails=()):
    """In each further epoch, one sum fewer is right."""

    async def solve(state, generate):
        state, n = await generate(state), state.metadata["n"]
        if n in fails:
            raise RuntimeError("the provider is down")
        answer = state.target.text if n < right - state.epoch + 1 else "99"
        state.output = ModelOutput.from_content("mockllm", f"ANSWER: {answer}")
        tokens = [Logprob(token="x", logprob=-(1 + n) / right)] * (2 + n)
        state.output.choices[0].prompt_logprobs = Logprobs(content=tokens)
        return state

    return solve


def custom(name, value, metrics):
    """A scorer whose value follows from whether the answer is right."""

    @scorer(metrics=metrics, name=name)
    def make():
        async def score(state, target):
            return Score(value=value(state.output.completion.endswith(f" {target.text}")))

        return score

    return make()


@metric
def middle():
    def compute(scores: list[SampleScore]) -> float:
        return median(each.score.as_float() for each in scores)

    return compute


@scoring.score_reducer(name="last")
def last():
    return lambda scores: scores[-1]


def run(name, right=3, dataset=None, fails=(), options=None, **settings):
    settings = {"scorer": scoring.match(), "solver": knows(right, fails)} | settings
    made = Task(dataset=dataset or sums(), name="sums", **settings)
    options = {"model": mock(), "log_format": "eval"} | (options or {})
    (log,) = eval(made, log_dir="scratch", display="none", max_samples=1, **options)
    Path(log.location).rename(OUT / f"{name}.{options['log_format']}")


def scorers():
    judge = mock("mockllm/judge", "GRADE: C")
    Path("ratings.json").write_text(json.dumps([{"id": n + 1, "value": n / 4} for n in range(4)]))
    built_in = [
        *(scoring.match(), scoring.match(location="any"), scoring.includes(), scoring.exact()),
        *(scoring.f1(), scoring.pattern(r"(\d+)"), scoring.answer("word"), scoring.math()),
        scoring.model_graded_qa(model_role="grader"),
        scoring.model_graded_fact(model_role="grader", partial_credit=True),
        scoring.multi_scorer([scoring.match(), scoring.exact()], "max"),
        scoring.cascade(first=scoring.exact(), second=scoring.match()),
        scoring.precomputed_scores("ratings.json"),
        scoring.perplexity(),
        scoring.target_perplexity(num_target_tokens=1),
    ]
    run("built-in", scorer=built_in, options={"model_roles": {"grader": judge}})
    letters = sums(choices=lambda n: ["few", "many"], target=lambda n: "AB"[n // 3])
    options = {"model": mock(says="ANSWER: A")}
    run(
        "choice",
        dataset=letters,
        scorer=scoring.choice(),
        solver=multiple_choice(),
        options=options,
    )
    judges = [mock(f"mockllm/judge-{n}", "GRADE: C") for n in (1, 2)]
    run("panel", options={"model_roles": {"grader": judges}})
    for name, right in (("perplexity-old", 3), ("perplexity-new", 1)):
        run(name, right, scorer=scoring.perplexity())


def values():
    spreads = [stderr(), scoring.std(), scoring.var(), scoring.ci(), scoring.ci_wilson()]
    votes = scoring.value_to_float(correct=1, incorrect=-1)
    by_topic = [
        scoring.grouped(accuracy(), "topic"),
        scoring.grouped(stderr(), "topic", name_template="{group_name}_stderr", all=False),
    ]
    for name, right in (("values-old", 3), ("values-new", 1), ("values-best", 4)):
        scorers = [
            custom("plain", float, [mean(), *spreads, scoring.bootstrap_stderr()]),
            custom("words", lambda ok: "yes" if ok else "unsure", [accuracy()]),
            custom("votes", lambda ok: 1 if ok else -1, [accuracy(votes)]),
            custom("middle", float, [middle()]),
            custom("topics", lambda ok: "CI"[not ok], by_topic),
            custom("parts", lambda ok: {"ok": ok, "short": 1, "kind": "sum"}, {"ok": [mean()]}),
            custom("keyed", lambda ok: {"ok": int(ok)}, [scoring.aggregate("ok", mean())]),
            custom("raters", lambda ok: [int(ok), 1], [scoring.krippendorff_alpha()]),
            custom("kind", lambda ok: "answer" if ok else "refusal", scoring.categorical()),
            custom("label", lambda ok: float(ok) or float("nan"), [mean()]),
        ]
        run(name, right, scorer=scorers)


def reducers():
    names = [
        "mean",
        "median",
        "mode",
        "majority",
        "max",
        "min",
        "at_least_2",
        "pass_at_2",
        "pass_k_2",
    ]
    run("reducers", epochs=Epochs(3, [*names, last()]))
    alpha = [scoring.krippendorff_alpha()]
    run("collected", epochs=Epochs(2, "collect"), metrics=alpha)
    run("unreduced", epochs=Epochs(2, []))
    run("epochs", epochs=2, fails=[3], options={"fail_on_error": False})
    for name, right in (("at-least-old", 4), ("at-least-new", 3)):
        run(name, right, epochs=Epochs(3, "at_least_3"))


def identities():
    run("old")
    run("old", options={"log_format": "json"})
    run("new", 2)
    run("deleted", dataset=sums([0, 2, 3]))
    run("reordered", dataset=sums([3, 2, 1, 0]))
    run("reworded", dataset=sums(input=lambda n: f"What is twice {n}?"))
    for name in ("generated-1", "generated-2"):
        run(name, dataset=sums(id=lambda n: str(uuid.uuid4())))

    def picture(shade):
        image = ContentImage(image=f"data:image/png;base64,{'QUJD' * 40}{shade}AA=")
        return [
            ChatMessageSystem(content="Be brief."),
            ChatMessageUser(content=[ContentText(text="How many?"), image]),
        ]

    for name, offset in (("pictures-1", 0), ("pictures-2", 1)):
        run(name, dataset=sums(input=lambda n, offset=offset: picture(n + offset)))
    source = {"text": "and so on " * 200}
    run("thinned", dataset=sums(metadata=lambda n: {"n": n, "source": source | {"part": n // 2}}))

    old = read_eval_log(OUT / "old.eval")
    author = ProvenanceData(author="test")
    write_eval_log(invalidate_samples(old, [old.samples[0].uuid], author), OUT / "invalidated.eval")
    edit_score(old, 1, "match", scoring.ScoreEdit(value="I"), recompute_metrics=False)
    write_eval_log(old, OUT / "edited.eval")
    run("failed", fails=[2])


@task
def quiz(language="en", shaky=False):
    """If it is shaky, its first attempt fails."""

    @solver
    def once():
        async def solve(state, generate):
            if shaky and state.metadata["n"] == 2 and not Path("tried").exists():
                Path("tried").touch()
                raise RuntimeError("the provider is down")
            return state

        return solve

    steps = [once(), generate(), knows(3 if language == "en" else 1)]
    return Task(dataset=sums(), solver=steps, scorer=scoring.match())


def folders():
    quiet = {"display": "none", "max_samples": 1}
    eval([quiz("en"), quiz("de")], mock(), log_dir=str(OUT / "arguments"), **quiet)
    eval(quiz(), [mock("mockllm/a"), mock("mockllm/b")], log_dir=str(OUT / "models"), **quiet)
    for _ in range(2):
        eval(quiz(), mock(), log_dir=str(OUT / "twice"), epochs=2, **quiet)
    for part in ((0, 2), (2, 4)):
        eval(quiz(), mock(), log_dir=str(OUT / "shards"), limit=part, **quiet)
    retries = {"retry_wait": 1, "retry_cleanup": False, "retry_immediate": False}
    eval_set(quiz(shaky=True), str(OUT / "set"), model=mock(), **retries, **quiet)


OUT.mkdir(parents=True)
for part in (scorers, values, reducers, identities, folders):
    part()
