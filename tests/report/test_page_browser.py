import pytest
from msgspec.structs import replace

from mteval.checks.base import Finding
from mteval.gate.run import Run
from mteval.metrics.base import Comment
from mteval.project.runfile import read_run, write_run
from tests import patience
from tests.accessibility import serious_violations
from tests.report.page_project import REFERENCES, released, with_lines

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=patience.MILLISECONDS)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on a script's error or on any request beyond the file itself."""
    pages, faults = [], []

    def open_report(path, **options):
        page = browser.new_page(offline=True, **options)
        page.set_default_timeout(patience.MILLISECONDS)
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
    page.select_option("#show", "kind:empty")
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


def test_the_demo_fits_a_phone_and_is_accessible_in_light_and_dark(tmp_path, cli, visit):
    cli("demo", "demo")
    backgrounds = set()
    for scheme, width in (("light", 1200), ("dark", 340)):
        viewport = {"width": width, "height": 700}
        page = visit(tmp_path / "demo/results/report.html", viewport=viewport, color_scheme=scheme)
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator("h1").bounding_box()["y"] < 100
        assert page.locator("#runs").evaluate("(table) => table.scrollWidth <= table.parentNode.clientWidth")
        assert serious_violations(page) == []
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))

    assert len(backgrounds) == 2


@pytest.mark.parametrize("width", [340, 1200])
def test_a_long_label_leaves_the_verdict_in_view(tmp_path, cli, visit, width):
    project = released(tmp_path, cli)
    project("run", "--label", "checkpoint" * 20)
    page = visit(project.report, viewport={"width": width, "height": 700})
    badge = page.locator("#runs .badge").bounding_box()

    assert badge["x"] + badge["width"] < width


def test_findings_are_marked_by_code_point_in_source_and_translation(tmp_path, cli, visit):
    sources = ["😀𠮷 Hello, {name}.", "Thank you."]
    project = released(tmp_path, cli, "en-ja", sources, ["😀𠮷 こんにちは、{name}さん。", "ありがとう。"])
    project.run(["😀𠮷 こんにちは、{名前}さん。", "ありがとう。"])
    page = visit(project.report)

    for part in (".example", "#table"):
        assert texts(page, f"{part} mark") == ["{name}", "{名前}"]
        assert texts(page, f"{part} mark ins") == ["名前"]
        assert "{name} is missing" in page.text_content(f"{part} .remarks [data-state=new]")


def test_a_judges_comment_may_overlap_a_finding_and_both_can_be_withheld(tmp_path, cli, visit):
    project = released(tmp_path, cli)
    path = project.run(with_lines({1: "one two three"}))
    run = read_run(path)
    marked = replace(
        run.segments[0],
        findings=(Finding("1", "own", problem="said", got="<b>zebra</b>", span=(0, 7)),),
        comments=(Comment("major", "<i>okapi</i>", (4, 13)),),
    )
    write_run(path, Run(run.header, [marked, *run.segments[1:]]))
    project("report")
    page = visit(project.report)
    page.select_option("#show", "judged")

    assert ("".join(texts(page, "#table mark")), texts(page, "#table .new")) == (
        "one two three",
        ["one two three"],
    )
    assert all(
        text in page.text_content("#table .remarks") for text in ("<b>zebra</b>", "major <i>okapi</i>")
    )
    project.write("mteval.toml", "withhold_text = true")
    project("report")
    assert not any(text in project.html for text in ("zebra", "okapi"))


def test_new_known_and_waived_findings_are_told_apart(tmp_path, cli, visit):
    project = released(tmp_path, cli)
    first = project.run(with_lines({3: "", 8: ""}))
    project("accept", first.stem, "--segment", "3", "--reason", "blank on purpose")
    project.run(with_lines({3: "", 8: "", 9: ""}))
    page = visit(project.report)

    for state, segment in (("new", "9"), ("known", "8"), ("waived", "3")):
        page.locator("#runs").get_by_role("link", name=f"1 {state}").click()
        expect(page.locator("#table td.id strong")).to_have_text([segment])
    assert texts(page, "#table q") == ["blank on purpose"]


def test_a_search_covers_every_segment_with_an_exact_id_first(tmp_path, cli, visit):
    project = released(tmp_path, cli)
    project.run(with_lines({15: "", 5: REFERENCES[4] + " again"}))
    page = visit(project.report)
    found = page.locator("#table td.id strong")

    page.locator(".reasons").get_by_role("link", name="15", exact=True).click()
    expect(found).to_have_text(["15"])
    page.select_option("#show", "changed")
    page.fill("#search", "第12番")
    assert ids(page) == ["12"]
    page.fill("#search", "5")
    assert ids(page)[:2] == ["5", "15"]


def test_the_view_lives_in_the_address_and_paging_keeps_the_focus(tmp_path, cli, visit):
    project = released(tmp_path, cli)
    project.write("systems/t.toml", 'adapter = "file"\npair = "ja-en"\npath = "t.txt"\n')
    project.write("t.txt", [f"{line} zebra" for line in REFERENCES])
    project.run(REFERENCES)
    page = visit(project.report)
    rows, chosen = page.locator("#table tbody"), page.locator("#run option:checked")

    page.select_option("#run", index=1)
    page.focus("#next")
    for _ in range(3):
        page.keyboard.press("Enter")
    expect(page.locator("#next")).to_be_focused()
    expect(page.locator("#next")).to_be_in_viewport()
    page.goto("about:blank")
    page.go_back()

    expect(page.locator("#count")).to_have_text("51–60 of 60")
    expect(chosen).to_contain_text("t on c")
    expect(rows).to_contain_text("zebra")
    page.go_back()
    expect(chosen).to_contain_text("s on c")
    expect(rows).not_to_contain_text("zebra")
    page.goto(f"{project.report.as_uri()}#segments?run=gone&page=x&sort=y")
    expect(page.locator("#unknown")).to_be_visible()
    assert ids(page)[0] == "1"
