"""Keeps one comment on a pull or merge request up to date."""

import json
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any, NamedTuple

_SECONDS = 10
_MOST_PAGES = 50


class Api(NamedTuple):
    url: str
    token: str

    def request(self, method: str, path: str, content: object = None) -> tuple[Any, bool]:
        """The reply, and whether it has a next page."""
        request = urllib.request.Request(
            self.url + path,
            None if content is None else json.dumps(content).encode(),
            {"Accept": "application/json", "Content-Type": "application/json"},
            method=method,
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=_SECONDS) as reply:
            return json.load(reply), 'rel="next"' in reply.headers.get("Link", "")


class Thread(NamedTuple):
    """The comments on one request."""

    api: Api
    path: str  # lists them, and takes a new one
    edit_method: str
    edit_path: str  # which a comment's id follows
    # Anyone can post the marker, and could then edit a report that was put in their comment.
    is_own: Callable[[dict[str, Any]], bool]


def publish(thread: Thread, gate: str, body: str) -> str | None:
    """Returns what went wrong, if anything. The verdict never depends on it."""
    marker = f"<!-- scorecard:{gate} -->"
    content = {"body": f"{marker}\n{body}"}
    try:
        if own := _find(thread, marker):
            thread.api.request(thread.edit_method, f"{thread.edit_path}/{own}", content)
        else:
            thread.api.request("POST", thread.path, content)
    except (OSError, HTTPException) as error:
        return str(error)
    except ValueError, KeyError, TypeError:  # whose words could hold the token
        return "the API's address, its token or its reply is malformed"
    return None


def _find(thread: Thread, marker: str) -> int | None:
    for page in range(1, _MOST_PAGES + 1):
        comments, more = thread.api.request("GET", f"{thread.path}?per_page=100&page={page}")
        for comment in comments:
            if (comment["body"] or "").startswith(marker) and thread.is_own(comment):
                return int(comment["id"])
        if not more:
            break
    return None
