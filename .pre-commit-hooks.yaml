- id: scorecard
  name: scorecard check
  description: Runs the regression gate before a push.
  entry: scorecard check
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
