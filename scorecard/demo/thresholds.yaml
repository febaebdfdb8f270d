metrics: [accuracy]

capabilities:
  digit:
    domains: [clean, noisy, shifted, faint]

evidence:
  - {level: L1}

thresholds:
  - {max_drop: 0.02}
