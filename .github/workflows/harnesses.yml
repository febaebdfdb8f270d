name: harnesses

# Runs the latest harnesses, and tests the readers on what they write.
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  latest:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version-file: .python-version
      - run: |
          sudo apt-get update
          sudo apt-get install --yes gotestsum libsurefire-java junit4 libmaven-{compiler,resources}-plugin-java
      # npx supplies a Node.js that is new enough for promptfoo.
      - run: npx --yes --package node@26 -- tests/harnesses/run
      - run: cat tests/fixtures/logs/versions.txt
      - run: pip install ".[dev]" && pytest tests/test_harness_*.py
