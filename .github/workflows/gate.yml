name: gate

on:
  pull_request:
  merge_group:

permissions: {}

jobs:
  scorecard:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    env:
      PROOF_SEED: "42"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version-file: .python-version
      - run: pip install scikit-learn
      - run: python examples/digits/evaluate.py
      # actionlint does not know the `$/` form that zizmor prefers.
      - uses: ./ # zizmor: ignore[self-repository]
