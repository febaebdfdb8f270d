"""What the Python API returns."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scorecard import reports

if TYPE_CHECKING:
    import pandas


class Result:
    """A scored grid."""

    def __init__(
        self, document: dict[str, Any], trend: Callable[[], dict[str, Any]] | None = None
    ) -> None:
        self.document, self._trend = document, trend

    def to_dict(self) -> dict[str, Any]:
        """The same as `--format json`."""
        return copy.deepcopy(self.document)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each metric of each cell."""
        import pandas

        return pandas.DataFrame(
            {key: cell[key] for key in ("domain", "capability", "evidence", "items")}
            | {"metric": name}
            | {key: value for key, value in metric.items() if key != "rules"}
            for cell in self.document["cells"]
            for name, metric in cell["metrics"].items()
        )

    def render(self, format: str = "text", view: reports.View | None = None) -> str:
        """As text, json, markdown, html or junit."""
        return reports.render(
            self.document, format, replace(view or reports.View(), trend=self._trend)
        )

    def _repr_html_(self) -> str:
        # In a frame of its own, so that the page and the notebook leave each other's styles alone.
        from html import escape

        page = escape(self.render("html"))
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe title="scorecard" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return self.render()


class CheckResult(Result):
    """A grid with verdicts."""

    @property
    def passed(self) -> bool:
        return self.document["passed"]

    def __bool__(self) -> bool:
        # Without this, `assert scorecard.check(...)` could never fail.
        return self.passed
