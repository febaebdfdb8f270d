"""The HTML report, in headless Chromium."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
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
            "request",
            lambda request: (
                request.url.partition("#")[0] == file.as_uri() or faults.append(request.url)
            ),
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
    frame = page.frame_locator("iframe")
    frame.locator(".tile").last.click()
    assert "0.900" in frame.locator("dialog").inner_text()


def judged(domains, grade=lambda domain, n: 4, ms=lambda domain: 900, items=40):
    return [
        {
            "id": f"q{n}",
            "domain": domain,
            "grade": grade(domain, n),
            "ms": ms(domain) + n,
            "said": f"reply {n}",
        }
        for domain in domains
        for n in range(items)
    ]


LONG = "customer-support-tickets-in-brazilian-portuguese-from-last-year"
DOMAINS = ["clear", "doubtful", "slow", "warned", LONG]
RULES = """
report: {show: said}
metrics:
  quality: {kind: mean, column: grade, better: higher}
  latency: {kind: mean, column: ms, better: lower}
thresholds:
  - {metric: quality, max_drop: 0.02}
  - {metric: latency, max_drop: 50}
  - {domain: warned, warn: true}
  - {pooled: true, metric: quality, max_drop: 0.1}
"""


@pytest.fixture
def blocked(project):
    """A page with every kind of finding. Forty items were added to one cell."""
    lost = {"clear": 20, "doubtful": 1, "warned": 30}
    project.config(RULES)
    project.rebase(judged(DOMAINS), "--reason", "The first prompt")
    project.rebase(judged(DOMAINS), "--reason", "A shorter prompt")
    new = judged(
        DOMAINS,
        lambda d, n: 3 if n < lost.get(d, 0) else 4,
        lambda d: {"slow": 1400, "clear": 1000}.get(d, 900),
    )
    return project.check(new + judged(["clear"], lambda d, n: 5, items=80)[40:], format="html").out


def test_the_cell_and_the_filters_live_in_the_address(blocked, visit):
    page = visit(blocked)
    everything = names(page)
    page.select_option("#metric", "latency")
    page.locator("#filter").press_sequentially("slo")
    page.click(".tile")
    page.reload()
    assert page.inner_text("dialog h2") == "slow" and names(page) == ["slow"]
    assert (page.input_value("#filter"), page.input_value("#metric")) == ("slo", "latency")

    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("#filter")).to_have_value("")
    page.go_back()
    expect(page.locator("#figures tbody td:first-child")).to_have_text(everything)
    page.goto(page.url + "#cell=doubtful%2Fdefault")
    expect(page.locator("dialog h2")).to_have_text("doubtful")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("cell="))


def test_a_command_can_be_copied(blocked, visit):
    page = visit(blocked, permissions=["clipboard-read", "clipboard-write"])
    page.click(".command >> nth=0 >> text=Copy")
    expect(page.locator(".command button").first).to_have_text("Copied")
    assert page.evaluate("() => navigator.clipboard.readText()") == "scorecard explain new.csv"


def test_worst_first_follows_the_metric_and_keeps_units_apart(blocked, visit):
    page = visit(blocked)
    for metric, worst in {
        "latency": ["slow", "clear"],
        "quality": ["clear", "pooled:default", "doubtful"],
    }.items():
        page.select_option("#metric", metric)
        assert names(page)[: len(worst)] == worst
    page.select_option("#metric", "")
    page.click("#figures th >> text=Change")
    metrics = page.locator("#figures tbody td:nth-child(2)").all_inner_texts()
    assert metrics == sorted(metrics, key=metrics.index)


def test_clear_regressions_differ_from_doubtful_ones(blocked, visit):
    page = visit(blocked)
    page.select_option("#metric", "quality")
    outlines = {}
    for kind, expected in {
        "doubtful": ["doubtful"],
        "warning": ["warned"],
        "clear": ["clear", "pooled:default", "warned"],
    }.items():
        page.select_option("#verdict", kind)
        assert names(page) == expected
        outlines[kind] = page.locator(".tile").first.evaluate(
            "tile => getComputedStyle(tile).borderStyle"
        )
    assert (outlines["clear"], outlines["doubtful"]) == ("solid", "dashed")


def test_the_words_on_items_counts_and_levels(blocked, visit):
    page = visit(blocked)
    assert re.fullmatch(
        r"Blocked: new.csv, 20\d\d-\d\d-\d\d \d\d:\d\d UTC · scorecard", page.title()
    )
    assert (
        page.inner_text("h1") == "Blocked by 3 of 5 cells and 1 pooled figure"
        and "day old" not in blocked
    )
    assert page.locator("#counts span").all_inner_texts() == [
        "✗ 3 regressed", "✗ 1 regressed (warning only)", "✓ 1 pass", "✗ 1 pooled figure: regressed",
    ]  # fmt: skip
    page.select_option("#metric", "quality")
    assert (
        " ".join(page.inner_text(".tile").split())
        == "clear ✗ 3.500 -0.500 shared L0 4.250 on all items"
    )
    page.click(".tile")
    text = " ".join(page.inner_text("dialog").split())
    for words in (
        "L0: synthetic data",
        "worse than its limit allows",
        "on 40 shared items",
        "q0 4 → 3 reply 0",
    ):
        assert words in text
    assert re.search(r"2 20\d\d-\d\d-\d\d 4 tester@example.com A shorter prompt", text)
    assert "limit 3.98" in page.locator("dialog .history svg").first.text_content()


def test_on_a_phone_numbers_and_long_names_are_in_view(blocked, visit):
    page = visit(blocked, viewport={"width": 390, "height": 800})
    cut = "nodes => nodes.filter(n => n.getBoundingClientRect().right > 390 || n.scrollWidth > n.clientWidth + 1)"
    assert (
        page.eval_on_selector_all(
            ".list td, .tile, .tile .name, pre", cut + ".map(n => n.textContent)"
        )
        == []
    )
    assert page.locator("#figures td[data-title=Change]").first.is_visible()


def test_200_domains_have_names_and_show_all_keeps_the_focus(visit):
    old, new = (
        [row for n in range(200) for row in cell(f"language {n}", right, 4)] for right in (4, 3)
    )
    page = visit(scorecard.check(new, against=old, config={}).render("html"))
    assert page.locator(".tile .name").count() == 200
    page.focus("#more")
    page.keyboard.press("Enter")
    assert len(names(page)) == 200 and page.evaluate("() => document.activeElement.id") == "more"
    page.locator("#figures tbody tr").last.scroll_into_view_if_needed()
    expect(page.locator("#figures th").first).to_be_in_viewport()

    page.focus(".tile")
    press = (
        "new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey, bubbles: true, cancelable: true})"
    )
    is_taken = f"(tile, altKey) => !tile.dispatchEvent({press})"
    assert [page.locator(".tile").first.evaluate(is_taken, alt) for alt in (False, True)] == [
        True,
        False,
    ]


def test_a_large_grids_headings_stay_in_view(visit):
    old, new = (
        [
            row
            for d in range(40)
            for c in range(12)
            for row in cell(f"d{d}", right, 2, capability=f"c{c}")
        ]
        for right in (2, 1)
    )
    page = visit(
        scorecard.check(new, against=old, config={}).render("html"),
        viewport={"width": 700, "height": 600},
    )
    page.locator(".tile").last.evaluate("tile => tile.scrollIntoView({block: 'end'})")
    for heading in (".heat thead th", ".heat tbody th"):
        expect(page.locator(heading).last).to_be_in_viewport()
