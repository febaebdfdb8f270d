"""The pipeline's step: one check, with a JUnit report and one note on the merge request."""

import os
import re
import shutil
from functools import partial
from pathlib import Path

import scorecard
from scorecard.ci import comments, step
from scorecard.ci.gitlab.pipeline import WORKSPACE, variable
from scorecard.reports import junit, streams

FOLDER = "scorecard-report"
TOKEN_VARIABLE = "SCORECARD_GITLAB_TOKEN"  # the job's own token may read notes, but not write them
MAX_NOTE_BYTES = 1 << 16  # GitLab takes a million characters, which nobody would read


def main(
    predictions: list[str] | None, config: str | None, ledger: str | None, name: str | None
) -> int:
    gate = step.gate(config, name, os.environ.get(WORKSPACE))
    # Whatever is there is the branch's: it could be an old report, or a link to another file.
    folder = Path(os.environ.get(WORKSPACE, ""), FOLDER)
    if folder.is_dir() and not folder.is_symlink():
        shutil.rmtree(folder)
    folder.unlink(missing_ok=True)

    check = partial(scorecard.check, predictions or None, config=config, ledger=ledger)
    outcome = step.run(check, folder)
    if outcome.error:
        streams.say("Error: " + outcome.error[0], *(f"  {line}" for line in outcome.error[1:]))
        streams.emit(junit.of_error(outcome.error), folder / "report.xml")
    if variable("MERGE_REQUEST_IID") and (fault := _post(gate, outcome)):
        streams.warn(f"the note was not posted ({fault}). The report is in the job's artifacts.")
    return outcome.code


def _post(gate: step.Gate, outcome: step.Outcome) -> str | None:
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return f"{TOKEN_VARIABLE} is not set to an access token with the scope api"
    api = comments.Api(variable("API_V4_URL") or "", token)
    project, number = variable("MERGE_REQUEST_PROJECT_ID"), variable("MERGE_REQUEST_IID")
    notes = f"/projects/{project}/merge_requests/{number}/notes"
    thread = comments.Thread(
        api=api,
        path=notes,
        edit_method="PUT",
        edit_path=notes,
        is_own=lambda note: note["author"]["id"] == api.request("GET", "/user")[0]["id"],
    )
    # A line that starts with a slash is a quick action, such as /merge.
    body = re.sub("(?m)^/", " /", outcome.markdown(gate.title, MAX_NOTE_BYTES))
    return comments.publish(thread, gate.key, body)
