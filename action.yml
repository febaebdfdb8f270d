name: scorecard
description: Blocks a pull request when any slice of an evaluation regresses against the signed baseline.
branding:
  icon: grid
  color: green

inputs:
  predictions:
    description: A file, folder or glob; or reruns, one to a line. Defaults to data.predictions in the config.
  config:
    description: The config. Defaults to thresholds.yaml.
  ledger:
    description: The ledger. Defaults to baselines_ledger beside the config.
  base:
    description: The git ref whose ledger this one must extend. Found by itself on pull_request and merge_group.
  advisory:
    description: Report everything, and never fail the step.
    default: "false"
  only:
    description: Judge only the cells that match these globs, one to a line. Needs advisory.
  comment:
    description: Keep one pull-request comment up to date.
    default: "true"
  name:
    description: Tells apart the comments and artifacts of gates that share a config, as in a matrix.
  plugins:
    description: Metrics of your own, as one pip requirement or .py file to a line. A path is relative to the workspace.
  token:
    description: For the comment, and to fetch the base commit.
    default: ${{ github.token }}

outputs:
  passed:
    description: true or false, also in advisory mode.
    value: ${{ steps.gate.outputs.passed }}
  exit-code:
    description: 0 passed, 1 blocked, 2 bad input, 3 ledger missing or untrusted, 4 crashed.
    value: ${{ steps.gate.outputs.exit-code }}
  blocking:
    description: A JSON list of the blocking cells, worst first, up to 1,000.
    value: ${{ steps.gate.outputs.blocking }}
  digest:
    description: The digest of the run.
    value: ${{ steps.gate.outputs.digest }}
  report:
    description: The folder that holds the full reports.
    value: ${{ steps.gate.outputs.report }}

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        # The Action's own folder, so that the branch's files do not choose uv.
        working-directory: ${{ github.action_path }}
        # A pull request's cache is its own, and saving one takes longer than the install.
        enable-cache: false
    - name: Install scorecard
      shell: bash
      env:
        ACTION_PATH: ${{ github.action_path }}
        UV_TOOL_DIR: ${{ runner.temp }}/scorecard/tools
        UV_TOOL_BIN_DIR: ${{ runner.temp }}/scorecard/bin
        PLUGINS: ${{ inputs.plugins }}
      run: |
        more=()
        while read -r plugin; do
          [ -z "$plugin" ] || [[ "$plugin" == *.py ]] || more+=("--with=$plugin")
        done <<<"$PLUGINS"
        # SciPy is a quarter of the download. The few checks that need it install it then.
        if [ ${#more[@]} = 0 ]; then
          echo scipy >"$RUNNER_TEMP/scorecard-later.txt"
          more=(--excludes "$RUNNER_TEMP/scorecard-later.txt")
        fi
        # uv fetches this Python if the runner lacks it. chardetng-py has no wheel for a later one.
        uv tool install --quiet --no-config --python 3.14 "${more[@]}" "$ACTION_PATH"
    - id: gate
      name: Check
      shell: bash
      env:
        INPUT_PREDICTIONS: ${{ inputs.predictions }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_LEDGER: ${{ inputs.ledger }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_PLUGINS: ${{ inputs.plugins }}
        INPUT_NAME: ${{ inputs.name }}
        GITHUB_TOKEN: ${{ inputs.token }}
        # A job's PYTHONPATH often names the checkout, whose modules would then replace the gate's.
        PYTHONPATH: ""
      run: '"$RUNNER_TEMP/scorecard/bin/scorecard" github-action'
    # GitHub Enterprise Server does not have the service behind this.
    - if: >-
        !cancelled() && steps.gate.outputs.report != '' &&
        (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      continue-on-error: true
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.report }}
        overwrite: true
