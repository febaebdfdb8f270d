"""What the Python API returns."""

import copy
from typing import TYPE_CHECKING, Any

from scorecard import reports

if TYPE_CHECKING:
    import pandas


class Result:
    """A scored grid."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document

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

    def render(self, format: str = "text") -> str:
        return reports.render(self.document, format)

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
