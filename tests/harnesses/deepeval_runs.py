"""Runs toy test cases in DeepEval. The first `right` answers are right."""

import sys
from pathlib import Path

from deepeval import evaluate
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import BaseConversationalMetric, BaseMetric, ExactMatchMetric
from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn
from deepeval.tracing import observe, update_current_span, update_current_trace

OUT = Path(sys.argv[1])


def own(name, score, threshold, lower=False, base=BaseMetric):
    class Own(base):
        __name__ = name

        def __init__(self):
            self.threshold, self.evaluation_model = threshold, "mock judge"

        def measure(self, test_case, *_, **__):
            self.score = score(test_case)
            return self.is_successful()

        async def a_measure(self, test_case, *_, **__):
            return self.measure(test_case)

        def is_successful(self):
            if threshold is not None:
                passed = self.score is not None and (self.score < threshold) == lower
                self.success = passed
            return self.success

    return Own()


def is_right(case):
    return case.actual_output == case.expected_output


def sums(right, numbers=range(4)):
    return [
        LLMTestCase(
            input=f"What is {n} + {n}?",
            actual_output=str(2 * n if n < right else 99),
            expected_output=str(2 * n),
            completion_time=2 / right,
            token_cost=0.01,
            metadata={"topic": "odd" if n % 2 else "even"},
        )
        for n in numbers
    ]


def settings(name):
    return {
        "async_config": AsyncConfig(run_async=False),
        "cache_config": CacheConfig(write_cache=False),
        "error_config": ErrorConfig(ignore_errors=True),
        "display_config": DisplayConfig(
            show_indicator=False, print_results=False, results_folder=str(OUT / name)
        ),
    }


def run(name, cases, *metrics):
    evaluate(cases, list(metrics or [ExactMatchMetric()]), **settings(name))


for name, right in (("old", 3), ("new", 1), ("best", 4)):
    rudeness = own("Rudeness", lambda case: 0.1 if is_right(case) else 0.4, 0.5, lower=True)
    clarity = own("Clarity", lambda case: 0.9 if is_right(case) else 0.6, 0.5)
    run(name, sums(right), ExactMatchMetric(), rudeness, clarity)
run("plain", sums(3))
run("deleted", sums(3, (0, 2, 3)))
run("no-threshold", sums(3), ExactMatchMetric(), own("Length", lambda case: 0.5, None))
run("error", sums(3), ExactMatchMetric(), own("Fragile", lambda case: 1 / is_right(case), 0.5))
run("calls", sums(3, (0, 1)))
run("calls", sums(3, (2, 3)))
run("twice", sums(3))
run("twice", sums(3))

talks = [
    ConversationalTestCase(
        turns=[Turn(role="user", content=f"Hello {n}"), Turn(role="assistant", content="Hi" * n)]
    )
    for n in (1, 2, 3)
]
brevity = own(
    "Brevity", lambda case: 2 / len(case.turns[-1].content), 0.4, base=BaseConversationalMetric
)
run("conversations", talks, brevity)


@observe(metrics=[ExactMatchMetric()])
def step(n):
    update_current_span(test_case=sums(2)[n])


@observe()
def agent(question):
    for n in range(int(question) + 1):
        step(n)
    update_current_trace(input=question, output="done")


dataset = EvaluationDataset([Golden(input=str(n)) for n in range(3)])
for golden in dataset.evals_iterator(**settings("spans")):
    agent(golden.input)
