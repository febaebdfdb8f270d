"""The event that started this workflow run, and the change that it is about."""

import json
import os
from pathlib import Path
from typing import Any

from scorecard.ci.proposals import Login, Proposal

WORKSPACE = "GITHUB_WORKSPACE"


def payload() -> dict[str, Any]:
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except KeyError, OSError, ValueError:
        return {}


def proposal() -> Proposal | None:
    found = _of_event(os.environ["GITHUB_EVENT_NAME"], payload())
    token, server = os.environ.get("GITHUB_TOKEN"), os.environ.get("GITHUB_SERVER_URL")
    if found and token and server:
        return found._replace(login=Login(server, "x-access-token", token))
    return found


def _of_event(name: str, event: dict[str, Any]) -> Proposal | None:
    if name == "pull_request_target":
        why = (
            "pull_request_target runs the base's code with the repository's secrets, so it says "
            "nothing of the pull request. Trigger this workflow on pull_request."
        )
        return Proposal("the pull request", None, unfit=why)
    if queued := event.get("merge_group"):
        target = queued["base_ref"].removeprefix("refs/heads/")
        return Proposal("the merge group", target, queued.get("head_sha"), base=queued["base_sha"])
    if request := event.get("pull_request"):
        merge = request.get("merge_commit_sha") if request.get("merged") else None
        return Proposal("the pull request", request["base"]["ref"], request["head"]["sha"], merge)
    if name.startswith("pull_request") or name == "merge_group":
        why = (
            "GITHUB_EVENT_PATH does not say which change this run is for. Leave that variable set."
        )
        return Proposal("the pull request", None, unfit=why)

    # These check out the default branch unless they are told otherwise.
    if "pull_request" in (issue := event.get("issue") or {}):
        return Proposal("the pull request", None, f"refs/pull/{issue['number']}/head")
    run = event.get(name) if name in ("workflow_run", "check_run", "check_suite") else None
    if run and (run.get("pull_requests") or run.get("event", "").startswith("pull_request")):
        requests = run.get("pull_requests") or [{}]  # a fork's are not listed
        return Proposal("the pull request", requests[0].get("base", {}).get("ref"), run["head_sha"])
    return None
