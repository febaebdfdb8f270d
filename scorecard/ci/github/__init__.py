"""GitHub Actions: the run's event, the pull-request comment, and the Action's own step."""
