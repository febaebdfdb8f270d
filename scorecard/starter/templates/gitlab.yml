__NAME__:
  image: python:3.14
  # No `changes` rule: a merge request that skips this job can still be merged.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    PROOF_SEED: "42"
    SCORECARD_SOURCE: __SOURCE__
    SCORECARD_CONFIG: __CONFIG__
    EVALUATION_FOLDER: __FOLDER__
  script:
    # Apart from the project's own packages.
    - gate=$(mktemp -d) && python3 -I -m venv "$gate"
    - '"$gate/bin/pip" install --quiet "$SCORECARD_SOURCE"'
    - cd "$EVALUATION_FOLDER"
    - |
      __COMMAND__
    - cd "$CI_PROJECT_DIR"
    # It posts its note with the variable SCORECARD_GITLAB_TOKEN.
    - PYTHONPATH="" "$gate/bin/scorecard" gitlab-job --config "$SCORECARD_CONFIG"
  artifacts:
    when: always
    paths: [scorecard-report/]
    reports:
      junit: scorecard-report/report.xml
