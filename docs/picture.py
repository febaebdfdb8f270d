"""Draws blocked.svg from the demo's real output: python docs/picture.py."""

import re
from html import escape
from pathlib import Path

from scorecard.demo import story
from scorecard.reports import View

STYLES = {
    "1": 'font-weight="bold"',
    "2": 'fill="#9aa4b0"',
    "1;31": 'fill="#ff8a7a" font-weight="bold"',
    "32": 'fill="#7ee2a0"',
    "33": 'fill="#f0c868"',
}


def draw():
    report = next(part for part in story(View(colour=True)) if "BLOCKED" in part)
    lines = ["$ scorecard check candidate.csv", *report.strip().splitlines()]
    height = 19 * len(lines) + 26
    drawn = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 710 {height}" width="710" fill="#e8ebef"',
        ' font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14">',
        f'<rect width="710" height="{height}" rx="8" fill="#161b22"/>',
    ]
    for row, line in enumerate(lines):
        spans = re.sub(
            r"\x1b\[([\d;]+)m(.*?)\x1b\[0m",
            lambda m: f"<tspan {STYLES[m[1]]}>{m[2]}</tspan>",
            escape(line),
        )
        drawn.append(f'<text x="16" y="{27 + 19 * row}" xml:space="preserve">{spans}</text>')
    return "\n".join([*drawn, "</svg>\n"])


if __name__ == "__main__":
    Path(__file__).with_name("blocked.svg").write_text(draw(), "utf-8")
