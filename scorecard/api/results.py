"""What the Python API returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scorecard import reports
from scorecard.ledger.history import Trend
from scorecard.reports.json import document
from scorecard.reports.model import CheckReport, Report, RulesReport

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A scored grid."""

    report: Report
    trend: Callable[[], Trend] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The same as `--format json`."""
        return document(self.report)

    def to_frame(self) -> pandas.DataFrame:
        """One row for each metric of each cell."""
        import pandas

        return pandas.DataFrame(
            {key: cell[key] for key in ("domain", "capability", "evidence", "items")}
            | {"metric": name}
            | {key: value for key, value in metric.items() if key not in ("rules", "other_reasons")}
            for cell in self.to_dict().get("cells", ())
            for name, metric in cell["metrics"].items()
        )

    def render(self, format: str = "text", view: reports.View | None = None) -> str:
        """As text, json, markdown, html or junit."""
        return reports.render(
            self.report, format, (view or reports.View())._replace(trend=self.trend)
        )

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
    """A grid with verdicts."""

    report: CheckReport | RulesReport

    @property
    def passed(self) -> bool:
        return self.report.passed

    def __bool__(self) -> bool:
        # Without this, `assert scorecard.check(...)` could never fail.
        return self.passed
