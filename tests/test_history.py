"""`log` over many entries, and `publish`."""

import pytest
from runs import BASELINE, CANDIDATE, HOSTILE, cell

from scorecard.reports.card import END, START


def test_trend_and_between_follow_a_rename(project):
    for right in (2, 9):
        project.rebase(cell("a", right, 10))
    project.rebase(
        [row | {"domain": "b"} for row in cell("a", 6, 10)], "--rename", "a=b", "--accept", "b"
    )
    assert "b/default accuracy ▁█▅ 0.200 → 0.600" in project.run("log", "--trend").text
    assert "b/default accuracy 0.200 → 0.600 +0.400" in project.run("log", "--between", 3, 1).text
    assert project.run("log", "--between", 1, 4).refused("1 to 3")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_publish_keeps_a_marked_table_equal_to_the_baseline(project, newline):
    project.config("capabilities: {default: {domains: [health]}}")
    project.rebase(BASELINE + cell(f"{HOSTILE}\n{END}\n", 1, 1))
    above, below = b"# Caf\xe9" + newline, newline + b"The end" + newline
    card = project.folder / project.write(
        "card.md", above + START.encode() + newline + END.encode() + below
    )
    assert project.run("publish", card, "--check").code == 1
    assert project.run("publish", card).code == project.run("publish", card, "--check").code == 0
    text = card.read_bytes()
    assert (
        text.startswith(above) and text.endswith(below) and text.count(b"\n") == text.count(newline)
    )
    assert (
        b"| `legal` | `default` | `accuracy` | 0.900 | 0.826 to 0.945 | 100 | L0, synthetic or undeclared | 1 |"
        in text
    )
    assert b"| `health` | `default` | `accuracy` | no evidence | none | 0 | none | 1 |" in text

    card.write_bytes(text.replace(b"0.900", b"0.990"))
    assert project.run("publish", card, "--check").code == 1
    card.write_bytes(text)
    project.rebase(CANDIDATE, "--accept", "*")
    assert project.run("publish", card, "--check").code == 1 and card.read_bytes() == text


def test_publish_adds_markers_and_refuses_broken_ones(project):
    project.rebase(BASELINE)
    assert project.run("publish", project.write("a.md", "Text")).code == 0
    assert (project.folder / "a.md").read_text().startswith(f"Text\n\n{START}\n")
    assert project.run("publish", project.write("b.md", f"{START}\nMine\n")).refused("markers")
