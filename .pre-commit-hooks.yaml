- id: scorecard
  name: scorecard check
  description: Runs the regression gate before a push.
  entry: scorecard check
  language: python
  language_version: python3.14
  stages: [pre-push]
  pass_filenames: false
  always_run: true
