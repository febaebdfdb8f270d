"""The Action's step: one check, reported everywhere that GitHub shows results."""

import importlib
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import scorecard
from scorecard.api.results import CheckResult
from scorecard.ci import comments, step
from scorecard.ci.github import event
from scorecard.common.errors import InputError
from scorecard.common.extras import MissingExtraError
from scorecard.gate.verdicts import Source
from scorecard.reports import escaping, phrases, streams
from scorecard.reports.model import CheckReport

MAX_SUMMARY_BYTES = 1 << 20
MAX_COMMENT_BYTES = 1 << 16
MAX_ANNOTATIONS = 10
_ADVISORY = "> Advisory mode: this check does not block.\n\n"


def _input(name: str) -> str | None:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip() or None


def _runs() -> list[str]:
    return [line.strip() for line in (_input("predictions") or "").splitlines() if line.strip()]


def _switch(name: str) -> bool:
    value = (_input(name) or "false").lower()
    if value not in ("true", "false"):
        raise InputError(f'The input {name} takes true or false, not "{value}".')
    return value == "true"


def main() -> int:
    advisory, wants_comment = _switch("advisory"), _switch("comment")
    gate = step.gate(_input("config"), _input("name"), os.environ.get(event.WORKSPACE))
    lead, level = (gate.title + _ADVISORY, "warning") if advisory else (gate.title, "error")
    folder = Path(tempfile.mkdtemp(prefix="scorecard-report-", dir=os.environ.get("RUNNER_TEMP")))
    outcome = step.run(partial(_check, advisory), folder)

    outputs = {"artifact": f"scorecard-{gate.key}", "exit-code": str(outcome.code)}
    outputs["passed"] = json.dumps(outcome.code == 0)
    if outcome.result is None:
        _command(level, "\n".join(outcome.error), title="scorecard could not check")
    else:
        report = outcome.result.report
        assert isinstance(report, CheckReport)
        _annotate(report, level, gate.config)
        outputs["blocking"] = json.dumps([cell.name for cell in report.decision.blocking[:1000]])
        outputs |= {"digest": report.digest, "report": str(folder)}
    _append("GITHUB_STEP_SUMMARY", outcome.markdown(lead, MAX_SUMMARY_BYTES))
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", "".join(f"{k}<<{end}\n{v}\n{end}\n" for k, v in outputs.items()))
    if wants_comment and (number := event.payload().get("pull_request", {}).get("number")):
        _comment(number, gate, outcome.markdown(lead, MAX_COMMENT_BYTES))
    return 0 if advisory else outcome.code


def _check(advisory: bool) -> CheckResult:
    only = (_input("only") or "").splitlines()
    if only and not advisory:
        raise InputError("The input only skips cells, so it needs advisory: true.")
    options = {name: _input(name) for name in ("config", "ledger", "base")}
    check = partial(scorecard.check, _runs() or None, only=only, **options)
    for file in (line.strip() for line in (_input("plugins") or "").splitlines()):
        if file.endswith(".py"):
            scorecard.load_plugin(file)
    installed = set()
    while True:  # The Action installs without the libraries that few checks need.
        try:
            return check()
        except (MissingExtraError, ModuleNotFoundError) as error:
            package = error.package if isinstance(error, MissingExtraError) else error.name
            if package in installed or not (
                isinstance(error, MissingExtraError) or package == "scipy"
            ):
                raise
        install = ["uv", "pip", "install", "--quiet", "--no-config", "--python", sys.executable]
        subprocess.run([*install, str(package)], check=True)
        importlib.invalidate_caches()
        installed.add(package)


def _comment(number: int, gate: step.Gate, body: str) -> None:
    api = comments.Api(os.environ.get("GITHUB_API_URL", ""), os.environ.get("GITHUB_TOKEN", ""))
    issues = f"/repos/{os.environ.get('GITHUB_REPOSITORY')}/issues"
    thread = comments.Thread(
        api=api,
        path=f"{issues}/{number}/comments",
        edit_method="PATCH",
        edit_path=f"{issues}/comments",
        is_own=partial(_is_own, api),
    )
    if fault := comments.publish(thread, gate.key, body):
        _command(
            "warning",
            f"The comment was not posted ({escaping.plain(fault)}); the report is in the job summary. "
            "Comments need `pull-requests: write`, which runs from forks do not get.",
            title="scorecard",
        )


def _is_own(api: comments.Api, comment: dict[str, Any]) -> bool:
    author = comment["user"] or {}
    if author.get("type") == "Bot":
        return True
    try:
        return api.request("GET", "/user")[0]["login"] == author.get("login")
    except OSError:  # a workflow's own token has no user
        return False


def _annotate(report: CheckReport, level: str, config: str) -> None:
    rows = [row for row in phrases.needing_attention(report) if row.finding.blocks]
    shown = rows if len(rows) <= MAX_ANNOTATIONS else rows[: MAX_ANNOTATIONS - 1]
    for row in shown:
        faults = phrases.faulty_figures(row)
        lines = [f"{each.metric} {phrases.movement(each)}: {phrases.why(each)}" for each in faults]
        lines += filter(None, [phrases.owners(row)])
        places = " ".join(setting.place for setting in faults[0].judgement.limits.settings)
        is_own = row.finding.source == Source.FILE and not report.overruled
        line = re.findall(r", line (\d+)", places)[-1:] if is_own else []
        title = escaping.plain(f"{row.cell.name[:200]}: {phrases.status(row.finding)}")
        _command(
            level,
            "\n".join(map(escaping.plain, lines)),
            title=title,
            file=config,
            line=line[0] if line else "1",
        )
    if len(shown) < len(rows):
        _command(
            level,
            f"{len(rows) - len(shown):,} more cells block. See the job summary.",
            title="scorecard",
        )
    elif not rows and not report.passed:
        _command(level, " ".join(phrases.headline(report)), title="scorecard")


def _command(name: str, message: str, **properties: str) -> None:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in properties.items())
    streams.show(f"::{name} {listed}::{escaped(message[:4000])}\n")


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", newline="\n") as file:
        file.write(text)
