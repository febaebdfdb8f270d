"""Lines and columns that fit a terminal's width."""

import textwrap
import unicodedata
from collections.abc import Sequence

from scorecard.reports import View
from scorecard.reports.escaping import code_block, guard_line_starts, plain

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33"}
Styled = tuple[str, str]  # text, style


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def fit(text: str, width: int) -> str:
    """Cuts the middle, since long names tend to differ at one end."""
    keep = width - 1
    cut = text
    while width_of(cut) > width:
        cut = f"{text[: keep // 2]}…{text[len(text) - (keep + 1) // 2 :]}"
        keep -= 1
    return cut


class Page:
    """Everything written to it is escaped."""

    def __init__(self, view: View) -> None:
        self.view, self.lines = view, list[str]()

    def __str__(self) -> str:
        return guard_line_starts("\n".join(self.lines).strip("\n") + "\n")

    def as_format(self, format: str) -> str:
        return code_block(str(self).splitlines()) + "\n" if format == "markdown" else str(self)

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def say(self, text: str, style: str = "", indent: int = 0, hang: int = 2) -> None:
        text = plain(text)
        if not text.isascii():  # a wide character takes a filler, so that it counts twice
            text = "".join("\0" * (width_of(character) - 1) + character for character in text)
        wrapped = textwrap.wrap(
            text,
            self.view.width,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + hang),
            break_on_hyphens=False,
        )
        self.lines += [self._paint(line.replace("\0", ""), style) for line in wrapped]

    def verbatim(self, lines: Sequence[str]) -> None:
        self.lines += ["  " + plain(line) for line in lines]

    def table(self, rows: Sequence[Sequence[str | Styled]], right: Sequence[int] = ()) -> None:
        """The widest columns give way until it fits. `right` lists right-aligned columns."""
        styled = [[(c, "") if isinstance(c, str) else c for c in row] for row in rows]
        texts = [[plain(text) for text, _ in row] for row in styled]
        widths = [min(max(map(width_of, column)), 200) for column in zip(*texts, strict=True)]
        while sum(w + 2 for w in widths if w) > self.view.width and max(widths) > 8:
            widths[widths.index(max(widths))] -= 1
        for row, cells in zip(styled, texts, strict=True):
            line = ""
            for column, (text, width) in enumerate(zip(cells, widths, strict=True)):
                text = fit(text, width)
                pad, text = " " * (width - width_of(text)), self._paint(text, row[column][1])
                line += "  " * bool(width) + (pad + text if column in right else text + pad)
            self.lines.append(line.rstrip())

    def _paint(self, text: str, style: str) -> str:
        return (
            f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and text and self.view.colour else text
        )
