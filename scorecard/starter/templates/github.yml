name: __NAME__

# No path filters: a required check that is skipped either hangs or counts as a success.
on:
  pull_request:
  merge_group:

permissions: {}

jobs:
  # One job. A gate in a job of its own is skipped, and so passes, when the evaluation crashes.
  __NAME__:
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
          python-version: "3.14"
      - name: Evaluate
        shell: bash
        working-directory: __FOLDER__
        run: |
          __COMMAND__
      - uses: __ACTION__
        with:
          config: __CONFIG__
          # advisory: true # report without blocking, while you try it out
