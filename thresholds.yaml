# Gates examples/digits: `python examples/digits/evaluate.py`, then `scorecard check`.
data:
  predictions: out/predictions.csv

metrics: [accuracy, macro_f1]

capabilities:
  digit:
    domains: [clean, noisy, shifted, faint]

# Real images, replayed. The perturbed ones are marked synthetic, which makes their cells L0.
evidence:
  - {level: L1}

thresholds:
  - {max_drop: 0.02}
  - {domain: clean, max_drop: 0.01, min_evidence: L1}
