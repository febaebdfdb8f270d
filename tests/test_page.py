"""The HTML report, in headless Chromium."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from runs import BASELINE, CANDIDATE, HOSTILE, LIMIT, answers, cell

import scorecard


@pytest.fixture(scope="module")
def browser():
    program = (
        shutil.which("google-chrome") or shutil.which("chromium") or pytest.skip("needs Chromium")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    faults, pages = [], []

    def open_page(html, **options):
        file = tmp_path / "page.html"
        file.write_text(html, "utf-8")
        page = browser.new_page(**options)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on(
            "request", lambda request: request.url == file.as_uri() or faults.append(request.url)
        )
        page.goto(file.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def names(page):
    return page.locator("#figures tbody td:first-child").all_inner_texts()


def test_filter_sort_details_and_keyboard(project, visit):
    project.config(LIMIT)
    for right in (70, 90):
        project.rebase(BASELINE[:900] + cell("legal", right, 100) + cell("gone", 1, 1))
    page = visit(project.check(CANDIDATE + cell("fresh", 0, 5), format="html").out)
    assert page.inner_text("h1") == "Blocked by 2 of 4 cells"
    assert names(page) == ["legal", "gone", "fresh", "retail"]
    assert page.locator(".tile.empty").all_inner_texts()[0].split()[:4] == [
        "gone",
        "?",
        "no",
        "evidence",
    ]

    page.fill("#filter", "LEG")
    assert (names(page), page.locator(".tile").count()) == (["legal"], 1)
    page.fill("#filter", "")
    page.select_option("#verdict", "blocking")
    assert names(page) == ["legal", "gone"]
    page.select_option("#verdict", "")
    for expected in (["gone", "fresh", "legal", "retail"], ["retail", "legal", "fresh", "gone"]):
        page.click("#figures th >> text=Items")
        assert names(page) == expected

    page.focus(".tile")
    for key in ("ArrowRight", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert "30 lost, 0 gained" in page.inner_text("dialog")
    assert (
        page.get_attribute("dialog svg:has(polyline)", "aria-label")
        == "entry 1: 0.7, entry 2: 0.9, now: 0.6"
    )
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")


def test_users_text_stays_text(project, visit):
    name = f"</script><!-- {HOSTILE} $style"
    project.rebase(cell(name, 2, 2, capability=name), "--reason", name)
    page = visit(project.check(cell(name, 1, 2, capability=name), format="html").out)
    page.click(".tile")
    assert page.locator("img").count() == 0 and "<img src=x" in page.inner_text("dialog h2")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_100_cells_are_small_and_fit_a_phone(project, visit, scheme):
    rows = [
        r
        for d in range(20)
        for c in range(5)
        for r in answers("1100", "1000", f"d{d}", capability=[f"c{c}"] * 4)
    ]
    project.config("metrics: [accuracy, macro_f1, f1, recall, precision]")
    project.rebase(rows)
    html = project.check([row | {"prediction": row["id"] % 2} for row in rows], format="html").out
    assert len(html.encode()) < 500_000
    page = visit(html, viewport={"width": 360, "height": 700}, color_scheme=scheme)
    assert page.locator(".tile").count() == 500
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_scores_show_in_a_notebook(visit):
    page = visit(
        '<link rel="icon" href="data:,">'
        + scorecard.score(pd.DataFrame(BASELINE), config={})._repr_html_()
    )
    assert "0.900" in page.frame_locator("iframe").locator(".tile").first.inner_text()
