# python generate.py && scorecard check out/candidate.csv --against out/baseline.csv
metrics:
  auprc:
  auroc:
  ece:
  brier:
  recall@1%: {kind: recall_at_fpr, fpr: 0.01}
  recall@5%: {kind: recall_at_fpr, fpr: 0.05}
  # It takes 2,000 negatives, which no slice has.
  recall@0.1%: {kind: recall_at_fpr, fpr: 0.001, pooled_only: true}

thresholds:
  - {max_drop: 0.01}
  - {metric: "recall@*", max_drop: 0.03}
  - {pooled: true, metric: recall@0.1%, max_drop: 0.05}
