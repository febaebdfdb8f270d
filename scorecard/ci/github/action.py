"""The Action's step: one check, reported everywhere that GitHub shows results."""

import json
import os
import re
import secrets
import tempfile
from pathlib import Path

import scorecard
from scorecard import reports
from scorecard.api.results import Result
from scorecard.ci.github import comment, event
from scorecard.common import digests
from scorecard.common.errors import InputError
from scorecard.reports import View, escaping, failures, markdown, numbers, phrases, streams
from scorecard.reports.model import CheckReport

MAX_SUMMARY_BYTES = 1 << 20
MAX_ANNOTATIONS = 10
_ADVISORY = "> Advisory mode: this check does not block.\n\n"


def _input(name: str) -> str | None:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip() or None


def _switch(name: str) -> bool:
    value = (_input(name) or "false").lower()
    if value not in ("true", "false"):
        raise InputError(f'The input {name} takes true or false, not "{value}".')
    return value == "true"


def main() -> int:
    advisory, wants_comment = _switch("advisory"), _switch("comment")
    config = _input("config")
    in_repository = Path(
        os.path.relpath(config or "thresholds.yaml", os.environ.get("GITHUB_WORKSPACE"))
    )
    gate = digests.of_json([in_repository.as_posix(), _input("name")])[:12]
    title = f"**scorecard** {escaping.markdown(_input('name') or in_repository.as_posix())}\n\n"
    lead, level = (title + _ADVISORY, "warning") if advisory else (title, "error")
    arguments = [_input("predictions") or "", *(["--config", config] if config else [])]
    arguments += ["--ledger", ledger] if (ledger := _input("ledger")) else []
    view = View(arguments=tuple(filter(None, arguments)))
    outputs = {"artifact": f"scorecard-{gate}"}
    try:
        result = _check(advisory)
        report = result.report
        assert isinstance(report, CheckReport)
        code = int(not report.passed)
        streams.show(result.render("text", view))
        _annotate(report, level, in_repository.as_posix())
        outputs["blocking"] = json.dumps([cell.name for cell in report.decision.blocking[:1000]])
        outputs |= {"digest": report.digest, "report": _save(result, view)}
        summary, short = (
            lead + markdown.render_within(report, view, limit - len(lead.encode()) - 100)
            for limit in (MAX_SUMMARY_BYTES, comment.MAX_CHARACTERS)
        )
    except Exception as error:
        # An error must replace the last comment, which may be green.
        code, lines = failures.describe(error)
        _command(level, "\n".join(lines), title="scorecard could not check")
        block = escaping.code_block([line[:4000] for line in lines])
        summary = short = f"{lead}## ❌ Not checked (exit {code})\n\n{block}\n"

    _append("GITHUB_STEP_SUMMARY", summary)
    outputs |= {"passed": json.dumps(code == 0), "exit-code": str(code)}
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", "".join(f"{k}<<{end}\n{v}\n{end}\n" for k, v in outputs.items()))
    number = event.payload().get("pull_request", {}).get("number")
    if wants_comment and number and (fault := comment.publish(number, gate, short)):
        _command(
            "warning",
            f"The comment was not posted ({escaping.plain(fault)}); the report is in the job summary. "
            "Comments need `pull-requests: write`, which runs from forks do not get.",
            title="scorecard",
        )
    return 0 if advisory else code


def _check(advisory: bool) -> Result:
    only = (_input("only") or "").splitlines()
    if only and not advisory:
        raise InputError("The input only skips cells, so it needs advisory: true.")
    options = {name: _input(name) for name in ("config", "ledger", "base")}
    return scorecard.check(_input("predictions"), only=only, **options)


def _save(result: Result, view: View) -> str:
    folder = Path(tempfile.mkdtemp(prefix="scorecard-report-", dir=os.environ.get("RUNNER_TEMP")))
    for suffix, format in reports.BY_SUFFIX.items():
        (folder / f"report{suffix}").write_text(result.render(format, view), "utf-8")
    return str(folder)


def _annotate(report: CheckReport, level: str, config: str) -> None:
    rows = [row for row in phrases.needing_attention(report) if row.finding.blocks]
    shown = rows if len(rows) <= MAX_ANNOTATIONS else rows[: MAX_ANNOTATIONS - 1]
    for row in shown:
        faults = phrases.faulty_figures(row)
        lines = [
            f"{each.metric} {numbers.movement(each.movement)}: {phrases.why(each)}"
            for each in faults
        ]
        places = " ".join(setting.place for setting in faults[0].judgement.limits.settings)
        line = re.findall(r", line (\d+)", places)[-1:]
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
