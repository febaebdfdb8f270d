name: __NAME__-rebase

on:
  workflow_dispatch:
    inputs:
      reason:
        description: Why the baseline moves
        required: true
      accept:
        description: Cells whose loss is accepted, separated by commas
      accept-items:
        description: Cells where only a change of the test set is accepted, separated by commas

permissions: {}

jobs:
  rebase:
    runs-on: ubuntu-latest
    # Holds SCORECARD_SIGNING_KEY. Limit it to the default branch.
    environment: baseline-signing
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open the pull request
    env:
      PROOF_SEED: "42"
      REASON: ${{ inputs.reason }}
      CONFIG: __CONFIG__
      LEDGER: __LEDGER__
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.14"
      - name: Install scorecard
        env:
          SOURCE: __SOURCE__
        run: |
          python -I -m venv "$RUNNER_TEMP/scorecard"
          "$RUNNER_TEMP/scorecard/bin/pip" install --quiet "$SOURCE"
      - name: Evaluate
        shell: bash
        working-directory: __FOLDER__
        run: |
          __COMMAND__
      - name: Sign
        env:
          ACCEPT: ${{ inputs.accept }}
          ACCEPT_ITEMS: ${{ inputs.accept-items }}
          SCORECARD_SIGNING_KEY: ${{ secrets.SCORECARD_SIGNING_KEY }}
        run: |
          PATH="$RUNNER_TEMP/scorecard/bin:$PATH"
          IFS=, read -ra cells <<<"${ACCEPT//, /,}"
          IFS=, read -ra curated <<<"${ACCEPT_ITEMS//, /,}"
          scorecard rebase --config "$CONFIG" --reason "$REASON (started by $GITHUB_ACTOR)" \
            "${cells[@]/#/--accept=}" "${curated[@]/#/--accept-items=}"
          scorecard log --config "$CONFIG" --last 1 --format markdown --output "$RUNNER_TEMP/entry.md"
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          branch="baseline/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git switch --create "$branch"
          git add "$LEDGER"
          git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Move the baseline" --message "$REASON"
          gh auth setup-git
          git push --set-upstream origin HEAD
          # By default a repository does not let a workflow open pull requests.
          gh pr create --base "$GITHUB_REF_NAME" --title "Move the baseline" --body-file "$RUNNER_TEMP/entry.md" ||
            echo "[Open the pull request]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/compare/$GITHUB_REF_NAME...$branch?expand=1)" >>"$GITHUB_STEP_SUMMARY"
