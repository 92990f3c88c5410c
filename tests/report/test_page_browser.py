import pytest
from playwright.sync_api import expect

from tests.report.page_project import REFERENCES, released, with_lines


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on a script's error or on any request beyond the file itself."""
    pages, faults = [], []

    def open_report(path, **options):
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not faults


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def ids(page):
    return texts(page, "#table td.id strong")


def test_segments_can_be_filtered_searched_sorted_and_paged(tmp_path, cli, visit):
    project = released(tmp_path, cli)
    project.run(with_lines({3: REFERENCES[2] + " zebra", 8: "", 40: "zebra " + REFERENCES[39][:20]}))
    page = visit(project.report)

    assert ids(page) == ["8", "40", "3"]
    page.get_by_label("Sort by change in chrf").click()
    assert ids(page) == ["3", "40", "8"]
    page.select_option("#tag", "even")
    assert ids(page) == ["40", "8"]
    page.select_option("#show", "empty")
    assert ids(page) == ["8"]
    page.select_option("#show", "")
    page.select_option("#tag", "")
    page.fill("#search", "ＺＥＢＲＡ")
    assert ids(page) == ["3", "40"]
    page.fill("#search", "第12番")
    assert ids(page) == ["12"]
    page.fill("#search", "")
    page.get_by_label("Sort by Segment").click()
    page.click("#next")
    page.click("#next")
    assert (ids(page), page.is_disabled("#next")) == ([str(n) for n in range(51, 61)], True)


@pytest.mark.parametrize(
    ("pair", "old", "new", "removed", "added"),
    [
        (
            "ja-en",
            "Please call an ambulance now.",
            "Please calls an old car now.",
            ["call", "ambulance"],
            ["calls", "old car"],
        ),
        ("en-ja", "私は𠮷田駅に行きます。", "私は𠮟田駅へ行きます。", ["𠮷", "に"], ["𠮟", "へ"]),
    ],
)
def test_differences_are_marked_by_word_or_by_character(tmp_path, cli, visit, pair, old, new, removed, added):
    project = released(tmp_path, cli, pair, ["one", "two"], [old, old])
    project.run([old, new])
    page = visit(project.report)

    assert (texts(page, "#table del"), texts(page, "#table ins")) == (removed, added)
    assert texts(page, "#table .old, #table .new") == [old, new]


def test_markup_in_text_names_and_labels_stays_text(tmp_path, cli, visit):
    markup = '</script><!--<script><b id="made">x</b> &amp; \x1b'
    project = released(tmp_path, cli)
    project.write("corpora/c/t", [markup[:-2]] * 30 + ["plain"] * 30)
    project.write("out.txt", with_lines({1: markup, 2: ""}))
    project("run", "--label", markup)
    page = visit(project.report)

    assert page.locator("#made").count() == 0
    assert markup.replace("\x1b", "\\x1b") in texts(page, "#table .new")
    assert markup.replace("\x1b", "\\x1b") in page.text_content(".alarm h3")


def test_a_withheld_test_set_still_lists_its_segments(tmp_path, cli, visit):
    project = released(tmp_path, cli)
    project.write("mteval.toml", "withhold_text = true")
    project.run(with_lines({8: ""}))
    page = visit(project.report)

    assert (ids(page), texts(page, "#table .text"), texts(page, "#table .kind")) == (
        ["8"],
        [],
        ["empty, new"],
    )


def test_the_demo_fits_a_phone_in_light_and_dark(tmp_path, cli, visit):
    cli("demo", "demo")
    backgrounds = set()
    for scheme in ("light", "dark"):
        phone = {"width": 340, "height": 700}
        page = visit(tmp_path / "demo/results/report.html", viewport=phone, color_scheme=scheme)
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        assert page.locator("h1").bounding_box()["y"] < 100
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))

    assert len(backgrounds) == 2
    page.locator("#runs tr", has_text="fluent").get_by_role("link", name="of 24").click()
    expect(page.locator("#count")).to_have_text("1–24 of 24")


@pytest.mark.parametrize("width", [340, 1200])
def test_a_long_label_leaves_the_verdict_in_view(tmp_path, cli, visit, width):
    project = released(tmp_path, cli)
    project("run", "--label", "checkpoint" * 20)
    page = visit(project.report, viewport={"width": width, "height": 700})
    badge = page.locator("#runs .badge").bounding_box()

    assert badge["x"] + badge["width"] < width
