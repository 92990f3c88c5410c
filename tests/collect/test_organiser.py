import shlex

from mteval.collect.organiser import score_ranges
from mteval.collect.store import organiser_secret
from mteval.corpus.panel import TOEIC, Exam
from tests.collect.projects import make_project, source_on


def test_the_ranges_that_have_fewest_learners_are_recruited_for():
    ranges = score_ranges([10, 395, 400, *[600] * 9, 990], TOEIC)

    assert [(each.low, each.high, each.learners, each.wanted) for each in ranges] == [
        (10, 395, 2, 4),
        (400, 545, 1, 5),
        (550, 690, 9, 0),
        (695, 840, 0, 6),
        (845, 990, 1, 5),
    ]
    assert [each.high for each in score_ranges([], Exam(name="Pass", low=0, high=1, step=1))] == [0, 1]


def test_six_learners_with_50_of_300_sentences_give_the_precision_that_plan_gives(cli, project, invite, site):
    make_project(project, [str(n) for n in range(300)], ["one two three four five six seven"] * 300)
    links, organiser = invite("talk", 7, "--per-person", 50), f"/organiser/{organiser_secret(site.store)}"

    def take(n, score):
        site.take(
            links[n],
            lambda page: {"translation": "one two three four five six"[: 4 * n + int(source_on(page)) % 5]},
            score,
        )

    for n, score in enumerate((300, 480, 515, 700)):
        take(n, score)
    site.take(links[6], lambda page: {"translation": "one two"}, {"certificate": "none"}, 20)
    assert site.page(organiser).xpath("//@data-ready") == ["false"]
    take(4, 735)
    take(5, 905)
    page = site.page(organiser)

    cli(*shlex.split(cli("collect", "export", "--json").json["next"][0]["command"])[1:])
    sizes = cli("toeic", "plan", "corpora/talk/scale.json", "--json").json["sizes"]
    [margin] = [size["system"] for size in sizes if size["learners"] == 6]
    assert page.xpath("//@data-ready") == ["true"]
    assert f"±{margin:.0f} points" in page.find_class("precision")[0].text
    assert page.xpath("//*[@class='panel']//td[1]/text()") == ["1", "2", "0", "2", "1"]


def test_a_panel_without_spread_is_not_ready_and_the_cause_is_shown(invite, site):
    for link in invite("talk", 5):
        site.take(link, lambda page: {"translation": "words"}, 600)

    page = site.page(f"/organiser/{organiser_secret(site.store)}")

    assert page.xpath("//@data-ready") == ["false"]
    assert "spread" in page.xpath("//*[@class='panel']/p[@lang]/text()")[0]
