"""Times `scorecard check` against a signed ledger, beside a hand-tuned script.

python benchmarks/speed.py SCRIPT, where `python SCRIPT counts FOLDER` does the comparison by hand.
"""

import sys
import tempfile
from pathlib import Path

import workload
from timing import gate, race

with tempfile.TemporaryDirectory() as scratch:
    for items in (10_000, 1_000_000):
        folder = workload.write(Path(scratch, str(items)), items)
        check = gate(folder, "counts", "metrics: [accuracy, macro_f1]")
        ours, theirs = race(check, [sys.executable, sys.argv[1], "counts", folder])
        print(f"{items:,} items: {ours}; script {theirs}; {ours.seconds / theirs.seconds:.2f}×")
