"""Whole-process timing, with the commands taking turns so that they meet the same machine."""

import compileall
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import scorecard

# As pip does on a normal install. Otherwise an editable one may be compiled anew for every run.
compileall.compile_dir(Path(scorecard.__file__).parent, quiet=1)

SCORECARD = [sys.executable, "-m", "scorecard"]
# A child starts with its parent's peak memory, so a fresh small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(code, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Timing:
    seconds: float  # the median
    megabytes: float  # the peak

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def race(*commands, repeats=7, codes=(0, 1)):
    taken = [[] for _ in commands]
    for _ in range(repeats):
        for command, results in zip(commands, taken, strict=True):
            measure = [sys.executable, "-c", _MEASURE, *map(str, command)]
            code, seconds, peak = subprocess.check_output(measure, text=True).split()
            if int(code) not in codes:
                sys.exit(f"Exit code {code} from {command}")
            results.append(
                (float(seconds), int(peak) / (1024**2 if sys.platform == "darwin" else 1024))
            )
    return [Timing(statistics.median(s for s, _ in r), max(m for _, m in r)) for r in taken]


def gate(folder: Path, name, config, baseline="baseline.csv", candidate="candidate.csv"):
    """Signs the baseline under `config`, and returns the command that checks the candidate."""
    path = folder / name / "thresholds.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(config)
    with tempfile.TemporaryDirectory() as keys:
        key = Path(keys, "key")
        rebase = ["rebase", folder / baseline, "--config", path, "--key", key, "--reason", name]
        for command in (["keys", "new", key], rebase):
            done = subprocess.run([*SCORECARD, *command], capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stdout + done.stderr)
    return [*SCORECARD, "check", folder / candidate, "--config", path]
