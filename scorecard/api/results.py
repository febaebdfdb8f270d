"""What the Python API returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scorecard import reports
from scorecard.reports import View, candidates
from scorecard.reports.json import document
from scorecard.reports.model import CheckReport, Report, RulesReport

if TYPE_CHECKING:
    import pandas


_AS_CALLED = View()


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The figures of one run. Printing it shows the same report as the command line."""

    report: Report
    view: View = _AS_CALLED  # what the call knows, such as its arguments

    def to_dict(self) -> dict[str, Any]:
        """The same data as `--format json` prints."""
        return document(self.report)

    def to_frame(self) -> pandas.DataFrame:
        """One row for each metric of each cell, and then of each pooled figure.

        A pooled row has `pooled` set, and no domain.
        """
        import pandas

        found = self.to_dict()
        return pandas.DataFrame(
            {key: cell.get(key) for key in ("domain", "capability", "evidence", "items")}
            | {"pooled": part == "pooled", "metric": name}
            | {key: value for key, value in metric.items() if key not in ("rules", "other_reasons")}
            for part in ("cells", "pooled")
            for cell in found.get(part, ())
            for name, metric in cell["metrics"].items()
        )

    def render(self, format: str = "text", view: View = _AS_CALLED) -> str:
        """The report as text, json, markdown, html or junit."""
        return reports.render(self.report, format, _shown_in(self.view, view))

    def _repr_html_(self) -> str:
        # In a frame of its own, so that the page and the notebook leave each other's styles alone.
        from html import escape

        page = escape(self.render("html"))
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe title="scorecard" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def __bool__(self) -> bool:
        raise TypeError(
            "The result of score() has no verdict. Use check(), which compares the run."
        )

    def __repr__(self) -> str:
        return self.render()


class CheckResult(Result):
    """The figures of one run, with their verdicts. It is true if the gate passed."""

    report: CheckReport | RulesReport

    @property
    def passed(self) -> bool:
        return self.report.passed

    def __bool__(self) -> bool:
        # Without this, `assert scorecard.check(...)` could never fail.
        return self.passed


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several candidates, each checked against one baseline. It is true if all of them passed."""

    results: Mapping[str, CheckResult]  # by the candidate's name
    view: View

    @property
    def passing(self) -> list[str]:
        """The names of the candidates that passed."""
        return [name for name, result in self.results.items() if result.passed]

    @property
    def passed(self) -> bool:
        return all(self.results.values())

    def to_dict(self) -> dict[str, Any]:
        """The same data as `--format json` prints."""
        return candidates.document(self._reports)

    def to_frame(self) -> pandas.DataFrame:
        """Every candidate's rows, with its name in the column `candidate`."""
        import pandas

        frames = [each.to_frame().assign(candidate=name) for name, each in self.results.items()]
        return pandas.concat(frames, ignore_index=True)

    def render(self, format: str = "text", view: View = _AS_CALLED) -> str:
        """The report as text, json or markdown."""
        return candidates.render(self._reports, format, _shown_in(self.view, view))

    @property
    def _reports(self) -> candidates.Candidates:
        found = {name: result.report for name, result in self.results.items()}
        return {name: each for name, each in found.items() if isinstance(each, CheckReport)}

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.render()


Verdicts = CheckResult | Comparison


def _shown_in(own: View, place: View) -> View:
    return place._replace(arguments=own.arguments, trend=own.trend)
