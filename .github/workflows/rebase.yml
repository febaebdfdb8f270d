name: rebase

on:
  workflow_dispatch:
    inputs:
      reason:
        description: Why the baseline moves
        required: true
      accept:
        description: Cells whose loss is accepted, separated by commas

permissions: {}

jobs:
  rebase:
    runs-on: ubuntu-latest
    # Holds SCORECARD_SIGNING_KEY. Give it required reviewers, and limit it to the default branch.
    environment: baseline-signing
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open the pull request
    env:
      PROOF_SEED: "42"
      REASON: ${{ inputs.reason }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: pip install . scikit-learn
      - run: python examples/digits/evaluate.py
      - name: Sign
        env:
          ACCEPT: ${{ inputs.accept }}
          SCORECARD_SIGNING_KEY: ${{ secrets.SCORECARD_SIGNING_KEY }}
        run: |
          IFS=, read -ra cells <<<"${ACCEPT//, /,}"
          scorecard rebase --reason "$REASON (started by $GITHUB_ACTOR)" "${cells[@]/#/--accept=}"
          scorecard log --last 1 --format markdown --output "$RUNNER_TEMP/entry.md"
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git switch --create "baseline/$GITHUB_RUN_ID"
          git add baselines_ledger
          git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Move the baseline" --message "$REASON"
          gh auth setup-git
          git push --set-upstream origin HEAD
          gh pr create --base "$GITHUB_REF_NAME" --title "Move the baseline" --body-file "$RUNNER_TEMP/entry.md"
