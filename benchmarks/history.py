"""What a long ledger costs: `check` with 1,000 entries of 100 cells, beside `check` with one."""

import shutil
import tempfile
from pathlib import Path

import workload
from timing import SCORECARD, race

import scorecard
from scorecard.config.settings import load_config
from scorecard.ledger import keys, store, writing

with tempfile.TemporaryDirectory() as scratch:
    folder = workload.write(Path(scratch), 10_000)
    config, long, short = folder / "thresholds.yaml", folder / "long", folder / "short"
    config.write_text("metrics: [accuracy, macro_f1]")
    signer = keys.new_key(folder / "key", "benchmark")
    scorecard.rebase(
        folder / "baseline.csv", config=config, ledger=short, key=folder / "key", reason="x"
    )
    ledger = store.open_ledger(load_config(config), shutil.copytree(short, long))
    for _ in range(999):
        ledger.entries.append(writing.append(ledger, signer, {}))
    check = [*SCORECARD, "check", folder / "candidate.csv", "--config", config, "--ledger"]
    one, many = race([*check, short], [*check, long], repeats=9)
    print(f"1 entry: {one}; 1,000 entries: {many}; {many.seconds - one.seconds:+.2f} s")
