"""The event that started this workflow run, and the base that it implies."""

import base64
import json
import os
from pathlib import Path
from typing import Any

from scorecard.common.errors import LedgerError
from scorecard.ledger import git
from scorecard.ledger.base import DEEPEN, Base, named


def proposes_a_merge() -> bool:
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    return name.startswith("pull_request") or name == "merge_group"


def payload() -> dict[str, Any]:
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return {}


def base(top: Path) -> Base:
    event = payload()
    if queued := event.get("merge_group"):
        branch, commit = queued["base_ref"].removeprefix("refs/heads/"), queued["base_sha"]
    elif request := event.get("pull_request"):
        branch, parents = request["base"]["ref"], git.parents(top)
        if parents[1:] != [request["head"]["sha"]]:
            # The branch itself is checked out, and not its merge with the base.
            _fetch(top, f"+refs/heads/{branch}:refs/remotes/origin/{branch}")
            return named(top, f"origin/{branch}")
        commit = parents[0]  # the event's own base.sha can lag behind
    else:
        raise LedgerError("GITHUB_EVENT_PATH names no base for this run. Pass --base REF.")
    if not git.commit(top, commit):
        _fetch(top, commit)
    if not git.commit(top, commit):
        raise LedgerError(
            f"The base commit {commit[:12]} of {branch} is not in this shallow clone, and fetching "
            f"it failed, so nothing is checked. {DEEPEN}"
        )
    return Base(f"origin/{branch}", commit, commit)


def _fetch(top: Path, wanted: str) -> None:
    command = ["fetch", "--quiet", "--no-tags", *["--depth=1"] * git.is_shallow(top)]
    command += ["--end-of-options", "origin", wanted]
    token, server = os.environ.get("GITHUB_TOKEN"), os.environ.get("GITHUB_SERVER_URL")
    if git.run(top, *command) is None and token and server:
        # The checkout kept no credentials. These go to GitHub alone, and are not written to disk.
        secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        git.run(
            top,
            *command,
            GIT_CONFIG_COUNT="1",
            GIT_CONFIG_KEY_0=f"http.{server}/.extraheader",
            GIT_CONFIG_VALUE_0=f"Authorization: basic {secret}",
        )
