"""Keeps one pull-request comment up to date."""

import json
import os
import urllib.request
from http.client import HTTPException
from typing import Any

MAX_CHARACTERS = 65_536
_SECONDS = 10
_MOST_PAGES = 50


def marker(gate: str) -> str:
    return f"<!-- scorecard:{gate} -->\n"


def publish(number: int, gate: str, body: str) -> str | None:
    """Returns what went wrong, if anything. The verdict never depends on it."""
    issues = f"/repos/{os.environ.get('GITHUB_REPOSITORY')}/issues"
    content = {"body": marker(gate) + body}
    try:
        if own := _find(f"{issues}/{number}/comments", marker(gate).strip()):
            _request("PATCH", f"{issues}/comments/{own}", content)
        else:
            _request("POST", f"{issues}/{number}/comments", content)
    except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
        return str(error)
    return None


def _find(path: str, mark: str) -> int | None:
    for page in range(1, _MOST_PAGES + 1):
        comments, more = _request("GET", f"{path}?per_page=100&page={page}")
        for comment in comments:
            if (comment["body"] or "").startswith(mark) and _is_own(comment["user"] or {}):
                return int(comment["id"])
        if not more:
            break
    return None


def _is_own(author: dict[str, Any]) -> bool:
    """Anyone can post the marker, and could then edit a report that was put in their comment."""
    if author.get("type") == "Bot":
        return True
    try:
        return _request("GET", "/user")[0]["login"] == author.get("login")
    except OSError:  # a workflow's own token has no user
        return False


def _request(method: str, path: str, content: object = None) -> tuple[Any, bool]:
    """The reply, and whether it has a next page."""
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"] + path,
        None if content is None else json.dumps(content).encode(),
        {"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    with urllib.request.urlopen(request, timeout=_SECONDS) as reply:
        return json.load(reply), 'rel="next"' in reply.headers.get("Link", "")
