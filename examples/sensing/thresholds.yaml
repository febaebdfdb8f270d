# python generate.py && scorecard check out/candidate.csv --against out/baseline.csv
capabilities:
  presence:
    domains: [room-known, room-unseen, device-unseen, stationary-10m]
    metrics: [accuracy]
  pose:
    domains: [matched, subject-unseen, room-unseen]
    metrics:
      pck: {alpha: 0.2, scale: torso}
  rejection:
    domains: [room-known, room-unseen]
    metrics:
      rejected: {kind: rate, column: state, equals: UNKNOWN, where: {known: false}, better: higher}
      false_unknown: {kind: rate, column: state, equals: UNKNOWN, where: {known: true}, better: lower}
  drift:
    domains: [room-known]
    metrics:
      distance: {kind: mean, column: distance, better: lower}
      trend: {kind: slope, column: distance, over: day, better: lower}
      known: {kind: rate, column: state, equals: KNOWN, better: higher}
      degraded: {kind: rate, column: state, equals: DEGRADED, better: lower}
      unknown: {kind: rate, column: state, equals: UNKNOWN, better: lower}

thresholds:
  - {max_drop: 0.03}
  - {domain: ["*-unseen", "stationary-*"], max_drop: 0.005}
  - {metric: trend, max_drop: 0.002}
  # It also rises when an UNKNOWN improves to DEGRADED.
  - {metric: degraded, warn: true}
  # Not recorded yet. It shows as no evidence; remove this rule and it blocks.
  - {capability: pose, domain: room-unseen, optional: true}
