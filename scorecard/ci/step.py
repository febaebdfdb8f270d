"""What the gate's own step does on any CI system: one check, whose failure is a report too."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scorecard import reports
from scorecard.api.results import CheckResult
from scorecard.common import digests
from scorecard.config.settings import FILE_NAME
from scorecard.reports import View, escaping, failures, markdown, streams


class Gate(NamedTuple):
    """One of a repository's gates."""

    config: str  # its path in the repository
    name: str | None  # tells apart those that share a config

    @property
    def key(self) -> str:
        return digests.of_json(list(self))[:12]

    @property
    def title(self) -> str:
        return f"**scorecard** {escaping.markdown(self.name or self.config)}\n\n"


def gate(config: str | None, name: str | None, workspace: str | None) -> Gate:
    path = Path(config or FILE_NAME)
    relative = os.path.relpath(path.parent.resolve() / path.name, Path(workspace or "").resolve())
    return Gate(Path(relative).as_posix(), name)


class Outcome(NamedTuple):
    code: int
    result: CheckResult | None = None
    error: tuple[str, ...] = ()  # its lines, where there is no result

    def markdown(self, lead: str, most_bytes: int) -> str:
        if self.result is not None:
            room = most_bytes - len(lead.encode()) - 100
            return lead + markdown.render_within(self.result.report, self.result.view, room)
        block = escaping.code_block([line[:4000] for line in self.error])
        return f"{lead}## ❌ Not checked (exit {self.code})\n\n{block}\n"


def run(check: Callable[[], CheckResult], folder: Path) -> Outcome:
    """Prints the report, and saves it to `folder` in every format."""
    try:
        result = check()
        streams.show(result.render("text"))
        for suffix, format in reports.BY_SUFFIX.items():
            streams.emit(result.render(format, View(is_saved=True)), folder / f"report{suffix}")
    except Exception as error:
        # An error must replace the last comment, which may be green.
        code, lines = failures.describe(error)
        return Outcome(code, error=tuple(lines))
    return Outcome(int(not result.passed), result)
