"""`domain: file` and `domain: folder`: a file's place as a column of its rows."""

from pathlib import Path

from scorecard.config import axes
from scorecard.config.settings import Config
from scorecard.reading.source import column_key
from scorecard.reading.table import Table


def add_name_columns(table: Table, config: Config) -> None:
    """A table that has a column of that name keeps it, and one in memory gets none."""
    named = (axes.columns(config.columns.get(role, [])) for role in ("domain", "capability"))
    wanted = {column_key(column) for columns in named for column in columns}
    wanted = {column for column in wanted & {"file", "folder"} if not table.has(column)}
    if not (wanted and (table.files or "://" in table.name)):
        return
    for source in table.sources:
        path = Path(source.name.removesuffix(".gz"))
        names = {"file": path.stem, "folder": path.absolute().parent.name}
        source.constants = {column: names[column] for column in wanted}
