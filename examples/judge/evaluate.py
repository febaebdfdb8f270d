"""Stands in for an LLM that answers support questions, and for a judge that grades each answer.

python evaluate.py FILE [SEED [old|new]]. The data is synthetic. The new prompt refuses some questions on refunds.
"""

import json
import random
import sys
from pathlib import Path

TOPICS = ("billing", "delivery", "refunds")


def rows(seed, prompt):
    chance, fixed = random.Random(seed), random.Random(0)
    for topic in TOPICS:
        for number in range(80):
            ease = fixed.uniform(3, 5)
            refuses = prompt == "new" and topic == "refunds" and number % 4 == 0
            yield {
                "id": f"{topic}-{number}",
                "domain": topic,
                "question": f"I have a question on {topic} for order {1000 + number}.",
                "answer": "I cannot help with that." if refuses else f"Here is how {topic} works.",
                "judge_score": 1 if refuses else min(round(chance.gauss(ease, 0.4)), 5),
                "judge_model": "judge-1",
                "cost_usd": round(chance.gauss(0.004, 0.0004), 6),
                "latency_ms": round(chance.lognormvariate(6.7, 0.2)),
            }


if __name__ == "__main__":
    file, seed, prompt = sys.argv[1:] + ["", "0", "old"][len(sys.argv) - 1 :]
    Path(file).write_text("".join(json.dumps(row) + "\n" for row in rows(int(seed), prompt)))
