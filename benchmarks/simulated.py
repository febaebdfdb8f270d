"""Seeded synthetic evaluations whose truth is known."""

import numpy as np
import pandas as pd

MEAN = {"m": {"kind": "mean", "column": "x", "better": "higher"}}
ACCURACY = {"m": {"kind": "accuracy", "correct": "x"}}


class World:
    """A fixed set of items, and runs of one model over it.

    Pass/fail: 8% of items are a coin toss, so 4% flip between two runs; 80% of the rest are right.
    Continuous: an item's own level, plus noise. With `unit`, items move together in groups of about
    that size. With `shift`, each run also moves each whole cell.
    """

    def __init__(self, rng, sizes, continuous=False, unit=1, shift=0.0):
        self.rng, self.continuous, self.shift = rng, continuous, shift
        self.cell = np.repeat(np.arange(len(sizes)), sizes)
        new_cell = np.diff(self.cell, prepend=-1) > 0
        self.unit = np.cumsum(new_cell | (rng.random(len(self.cell)) < 1 / unit)) - 1
        self.level = self._shared(rng.normal) if continuous else self._shared(rng.random)

    def _shared(self, draw):
        """Half of a unit's items take its draw, and the others their own."""
        size = len(self.cell)
        together = np.arange(size) % 2 == 0
        return np.where(together, draw(size=size)[self.unit], draw(size=size))

    def outcomes(self, drop=0.0):
        """`drop` is one figure, or one per cell."""
        cells = self.cell[-1] + 1
        drop = (drop + self.rng.normal(0, self.shift, cells))[self.cell]
        if self.continuous:
            return self.level + 0.3 * self._shared(self.rng.normal) - drop
        right = np.where(self.level < 0.08, self._shared(self.rng.random) < 0.5, self.level < 0.816)
        turned = self.rng.random(len(right)) < np.abs(drop) / np.where(drop > 0, 0.776, 0.224)
        return np.where(turned, drop < 0, right) * 1.0

    def run(self, drop=0.0, repeats=1):
        items = {"id": np.arange(len(self.cell)), "domain": self.cell, "unit": self.unit}
        runs = [pd.DataFrame(items | {"run": n, "x": self.outcomes(drop)}) for n in range(repeats)]
        return pd.concat(runs)


def mixed_sizes(rng, cells, smallest=30, largest=2000):
    return np.exp(rng.uniform(np.log(smallest), np.log(largest), cells)).astype(int)


def by_cell(result, *keys):
    """One array per key, in the order of the cells' numbers."""
    cells = sorted(result.to_dict()["cells"], key=lambda cell: int(cell["domain"]))
    return [np.array([cell["metrics"]["m"][key] for cell in cells], float) for key in keys]
