"""Runs toy tests in promptfoo. The mock provider gets the first `right` sums right."""

import json
import os
import subprocess
import sys
from pathlib import Path

OUT = Path(sys.argv[1])
PROVIDER = """
module.exports = class {
  constructor(options) { this.config = options.config; }
  id() { return "toy"; }
  async callApi(prompt, { vars: { n } }) {
    const { right, broken, silent } = this.config;
    if (n === broken) return { error: "the provider is down" };
    const output = n === silent ? null : n < right ? `${2 * n}, as you asked` : "99";
    return { output, cost: 0.03 / right, tokenUsage: { total: 7, prompt: 5, completion: 2 } };
  }
};
"""
RIGHT = {"type": "starts-with", "value": "{{n * 2}}"}


def toy(right=3, label=None, **faults):
    named = {"label": label} if label else {}
    return {"id": "file://provider.js", "config": {"right": right} | faults} | named


def sums(numbers=range(4), **more):
    return [
        {"vars": {"n": n} | more, "metadata": {"topic": "odd" if n % 2 else "even"}}
        for n in numbers
    ]


def run(name, *options, strip=(), formats=("json",), **config):
    config = {
        "prompts": ["What is {{n}} + {{n}}?"],
        "providers": [toy()],
        "tests": sums(),
        "defaultTest": {"assert": [RIGHT]},
    } | config
    Path("config.json").write_text(json.dumps(config))
    outputs = [str(OUT / f"{name}.{suffix}") for suffix in formats]
    done = subprocess.run(
        ["promptfoo", "eval", "-c", "config.json", "--no-cache", *options, "-o", *outputs],
        env=os.environ | {f"PROMPTFOO_STRIP_{part}": "true" for part in strip},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 100), done.stdout + done.stderr  # 100 says that a test failed


OUT.mkdir(parents=True)
Path("provider.js").write_text(PROVIDER)
BOTH = ("json", "jsonl")
run("old", formats=BOTH)
run("new", providers=[toy(1)], prompts=["Add {{n}} to itself."], tests=sums([3, 2, 1, 0]))
run("faults", providers=[toy(broken=0, silent=1)], formats=BOTH)
run("repeats", "--repeat", "2", tests=sums([2, 3]))
providers, prompts = [toy(3, "large"), toy(1, "small")], ["Add {{n}}.", "Double {{n}}."]
labelled = [{"raw": raw, "label": raw.split()[0]} for raw in prompts]
run("grid", providers=providers, prompts=labelled, tests=sums([0, 2]))

tone = "({pass: true, score: output.includes('asked') ? 1 : 0.2, reason: ''})"
named = [
    {"type": "javascript", "value": tone, "metric": "tone"},
    {"type": "javascript", "value": "output === '99' ? 1 : 0", "metric": "misses", "weight": 0},
    {"type": "regex", "value": r"\d", "metric": "accuracy"},
]
tests = sums()
tests[0]["assert"] = [{"type": "contains", "value": "0", "metric": "exact", "weight": 3}]
tests[3]["assert"] = [{"type": "contains", "value": each, "metric": "exact"} for each in "96"]
derived = [{"name": "double_tone", "value": "2 * tone"}]
for name, right in (("named-old", 3), ("named-new", 1)):
    settings = {"tests": tests, "defaultTest": {"assert": named}, "derivedMetrics": derived}
    run(name, providers=[toy(right)], formats=BOTH[: 1 + (right == 3)], **settings)

generated = {"transformVars": "{ ...vars, talk: context.uuid, at: Date.now() }"}
for name in ("generated-1", "generated-2"):
    run(
        name,
        defaultTest={"assert": [RIGHT], "options": generated},
        tests=sums([2, 3]),
        formats=BOTH,
    )
chained = [{"vars": {"n": 1}, "options": {"storeOutputAs": "earlier"}}, {"vars": {"n": 0}}]
for name, right in (("chained-1", 1), ("chained-2", 2)):
    run(name, providers=[toy(right)], tests=chained)
pictures = [{"vars": {"n": 1, "image": "QUJD" * 60 + f"{shade}AA="}} for shade in range(3)]
run("redacted", "--repeat", "2", tests=pictures, prompts=["{{image}}"])
for name, numbers in (("stripped-old", range(4)), ("stripped-new", (0, 1, 2))):
    run(name, strip=["TEST_VARS"], tests=sums(numbers))
everything = ["TEST_VARS", "PROMPT_TEXT", "RESPONSE_OUTPUT", "GRADING_RESULT", "METADATA"]
run("bare", strip=everything, formats=BOTH)
