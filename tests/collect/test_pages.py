import json
import string

import pytest

from mteval import collect
from mteval.collect.certificates import Certificate
from mteval.collect.pages import WORDING
from mteval.collect.people import list_people
from mteval.collect.store import organiser_secret
from mteval.collect.tasks import MAX_TRANSLATION
from tests.collect.projects import (
    REFERENCES,
    SCRIPT,
    SOURCES,
    consent_form,
    position_on,
    rows,
    source_on,
    token_of,
)


def seconds_left(page):
    [state] = map(json.loads, page.xpath("//@data-state"))
    assert page.xpath("//*[@id='clock']")
    return round((state["deadline"] - state["now"]) / 1000)


@pytest.fixture
def exported(cli, project):
    def translations():
        cli("collect", "export")
        return rows(project / "collected/talk/answers.csv", "learner", "translation")

    return translations


def test_nothing_is_shown_or_taken_before_consent(invite, site):
    [link] = invite("talk")

    assert site.post(link, position=1, translation="early").status_code == 422
    assert site.post(link, **consent_form() | {"consent": ""}).status_code == 422
    assert site.post(link, **consent_form() | {"date": "2001-01-01"}).status_code == 422
    assert "consent" in site.page(link).forms[0].fields
    assert not any(source in reply.text for reply in site.replies for source in SOURCES)


def test_a_second_person_on_a_started_link_is_asked_who_they_are_and_their_score_is_refused(
    project, invite, site
):
    [link] = invite("talk")
    site.start(link, 500)

    opened = site.page(link + "?lang=en")
    other, same = (site.follow(link, site.post(link, **consent_form(score))) for score in (900, 500))

    assert [(position_on(page), "L001" in page.findtext(".//h1")) for page in (opened, other, same)] == [
        (None, True)
    ] * 3
    assert [page.xpath("//*[@id='warning']/@data-kind") for page in (other, same)] == [["score"], []]
    site.post(link, position=1, translation="x")
    collect.export(project=project)
    assert rows(project / "collected/talk/learners.csv", "score") == [("500",)]


def test_a_second_person_is_not_told_that_the_first_ones_answer_is_theirs(invite, site):
    [link] = invite("talk", 1, "--time-limit", 60)
    site.start(link, 500)
    site.post(link, position=1, translation="zebra", draft="yes")
    site.now += 100

    other = site.follow(link, site.post(link, **consent_form(900)))

    assert ["zebra" in page.text_content() for page in (other, site.page(link))] == [False, True]


def test_declining_is_seen_by_the_organiser_keeps_no_score_and_can_be_undone(project, invite, site):
    [link] = invite("talk")

    page = site.follow(link, site.post(link, decline="yes", **consent_form(745)))

    assert page.xpath("//*[@id='declined']")
    assert [person.state for person in collect.status(project=project).people] == ["declined"]
    assert site.page(f"/organiser/{organiser_secret(site.store)}").xpath("//td[@class='declined']")
    assert list_people(site.store)[0].certificate == Certificate()
    assert site.page(link + "?consent").forms
    site.start(link)
    site.post(link, decline="yes")
    assert [person.state for person in collect.status(project=project).people] == ["started"]


def test_a_slash_after_a_link_does_not_break_it(invite, site):
    [link] = invite("talk")

    assert site.page(link + "/?lang=en").xpath("/html[@lang='en']//form[@id='consent']")
    assert site.page(f"/organiser/{organiser_secret(site.store)}/").xpath("//td[@class='invited']")


def test_a_reader_sees_the_studys_title_and_questions_in_their_direction(cli, project, invite, site):
    (project / "corpora/bees/study.toml").write_text('pair = "en-he"\ntitle = "דבורים"\n', encoding="utf-8")
    (project / "systems/okapi.toml").write_text('adapter = "file"\npair = "en-he"\npath = "okapi.txt"\n')
    assert cli("toefl", "design", "bees", "--readers", 2).code == 0

    page = site.start(*invite("bees"))

    assert page.findtext(".//title") == "דבורים"
    assert page.xpath("//fieldset/@dir | //article/@dir") == ["rtl"] * 3


def test_an_answer_is_final_and_repeating_it_is_harmless(invite, site, exported):
    [link] = invite("talk")
    site.start(link)

    codes = [site.post(link, position=1, translation=text).status_code for text in ("one", "one", "two")]

    assert codes == [303, 303, 409]
    assert exported() == [("L001", "one")]


def test_nobody_answers_ahead_or_for_someone_else(invite, site, exported):
    mine, theirs = invite("talk", 2)
    site.start(mine)
    site.start(theirs)

    assert site.post(mine, position=2, translation="ahead").status_code == 409
    assert position_on(site.follow(mine, site.post(mine, start=2))) is None
    site.post(mine, position=1, translation="mine", person=2, learner="L002")

    assert exported() == [("L001", "mine")]
    assert "mine" not in site.resume(theirs).text_content()


def test_a_wrong_token_gets_404_and_the_two_kinds_of_secret_do_not_mix(invite, site):
    [link] = invite("talk")
    secret, token = organiser_secret(site.store), token_of(link)
    wrong = [
        link[:-1],
        link + "0",
        "/",
        "/test/",
        "/test/L001",
        "/test/%27%20OR%201--",
        "/test/%ff%00",
    ]
    wrong += [f"/test/{secret}", f"/organiser/{token}", "/organiser/猫", "/static/store.sqlite"]

    assert {site.request("GET", address).status_code for address in wrong} == {404}
    assert site.post(link[:-1], **consent_form()).status_code == 404
    assert site.request("POST", link[:-1], json={}).status_code == 404
    assert site.request("GET", f"/organiser/{secret}").status_code == 200


def test_no_reply_reveals_a_reference_a_system_or_a_secret(designed, translated, invite, site):
    links = invite("talk") + invite("bees")
    site.take(links[0], lambda page: {"translation": "words"})
    site.take(links[1], lambda page: {"q1": "A"})
    links += invite("talk", 1, "--judge", "zebra")
    before = len(site.replies)
    site.take(links[2], lambda page: {"better": "B"})
    assert not any("L001" in reply.text for reply in site.replies[before:])
    site.page(f"/organiser/{organiser_secret(site.store)}")

    hidden = [*REFERENCES, "zebra", "okapi", "quagga", organiser_secret(site.store), *map(token_of, links)]
    assert [text for reply in site.replies for text in hidden if text in reply.text] == []
    for reply in site.replies:
        assert (reply.headers["referrer-policy"], reply.headers["cache-control"]) == (
            "no-referrer",
            "no-store",
        )


def test_a_page_is_the_same_whatever_the_key(cli, project, invite, site):
    forms = []
    for key in "AC":
        for path in (project / "corpora/bees/passages").iterdir():
            question = f'[[questions]]\ntext = "?"\noptions = ["x", "y", "z"]\nanswer = "{key}"\n'
            path.write_text(f'source = "Bees."\ncontrol = "蜂。"\n{question}', encoding="utf-8")
        cli("toefl", "design", "bees", "--readers", 2, "--replace")
        site.start(*invite("bees"))
        forms.append(site.replies[-1].text.partition("<main>")[2])

    assert "<fieldset" in forms[0]
    assert forms[0] == forms[1]


def test_markup_stays_text_in_sources_drafts_notices_and_judges_pages(translated, invite, site):
    typed = "\n</textarea><script>alert(1)</script>{{ 7*7 }}"
    [link] = invite("talk", 1, "--notice", typed)
    assert typed in site.page(link).text_content()
    site.start(link)
    site.post(link, position=1, translation=typed, draft="yes")
    assert site.resume(link).find(".//textarea").text == "\n" + typed  # Browsers drop the first line break.
    seen = []
    site.take(link, lambda page: seen.append(source_on(page)) or {"translation": typed})

    judged = site.start(*invite("talk", 1, "--judge", "zebra"))

    assert sorted(seen) == sorted(SOURCES)
    assert typed in judged.text_content()
    assert not any("<script>alert" in reply.text for reply in site.replies)


def test_oversized_and_malformed_requests_save_nothing(invite, site, exported):
    [link] = invite("talk")
    site.start(link)
    form = {"content-type": "application/x-www-form-urlencoded"}

    async def chunks():
        for _ in range(100):
            yield b"a" * 1000

    assert site.post(link, position=1, translation="a" * 100_000).status_code == 413
    assert site.request("POST", link, content=chunks(), headers=form).status_code == 413
    assert site.post(link, position=1, translation="a" * (MAX_TRANSLATION + 1)).status_code == 422
    assert site.request("POST", link, content=b"position=1&translation=%ff", headers=form).status_code == 400
    assert site.request("POST", link, json={"position": 1}).status_code == 415
    assert {site.post(link, position=bad).status_code for bad in ("", "-1", "²", "9" * 30)} == {422}
    assert site.post(link, position=1, translation="😀" * MAX_TRANSLATION).status_code == 303
    assert exported() == [("L001", "😀" * MAX_TRANSLATION)]


def test_an_answer_that_could_not_be_saved_is_not_acknowledged(invite, site, exported):
    [link] = invite("talk")
    site.start(link)
    site.app.state.writer.store.execute(
        "PRAGMA max_page_count = 1"
    )  # The file may not grow, as on a full disk.

    assert site.post(link, position=1, translation="猫" * 5000).status_code == 503
    site.app.state.writer.store.execute("PRAGMA max_page_count = 100000")
    assert site.post(link, position=1, translation="again").status_code == 303
    assert exported() == [("L001", "again")]


def test_a_choice_must_be_an_option(designed, invite, site):
    [link] = invite("bees")
    site.start(link)

    assert {site.post(link, position=1, q2=bad).status_code for bad in ("C", "AB", "", "=1")} == {422}


def test_a_late_answer_is_refused_and_the_last_draft_in_time_stands(invite, site, exported):
    [link] = invite("talk", 1, "--time-limit", 60)
    site.start(link)
    site.now += 50
    site.post(link, position=1, translation="in time", draft="yes")
    assert seconds_left(site.page(link)) == 10
    site.now += 13

    assert site.post(link, position=1, translation="late draft", draft="yes").status_code == 409
    assert site.post(link, position=1, translation="looked up").status_code == 409
    assert exported() == [("L001", "in time")]


def test_an_absence_costs_one_sentence_and_a_break_costs_none(invite, site, exported):
    [link] = invite("talk", 1, "--time-limit", 60)
    site.start(link)
    site.now += 3600
    assert site.page(link + "?task=1").xpath("//*[@id='late']")
    site.now += 3600
    site.resume(link)
    site.post(link, position=2, translation="two", pause="break")
    site.now += 3600
    site.resume(link)

    assert site.post(link, position=3, translation="three").status_code == 303
    assert exported() == [("L001", ""), ("L001", "two"), ("L001", "three")]


@pytest.mark.parametrize(("corpus", "field"), [("talk", "translation"), ("bees", "q1")])
def test_someone_who_gives_up_is_not_marked_wrong_on_the_task_that_had_just_opened(
    project, designed, invite, site, corpus, field
):
    site.now -= 3600
    untouched, begun, back = invite(corpus, 3, "--time-limit", 60)
    for link in (untouched, begun, back):
        site.start(link)
    site.post(begun, position=1, draft="yes", **{field: "A"})
    site.now += 3600
    site.page(back)

    people = collect.status(project=project).people
    path = collect.export(project=project).files[0].path

    assert [(each.answered, each.timed_out) for each in people] == [(0, 0), (1, 1), (1, 1)]
    exported = rows(path, "learner" if corpus == "talk" else "examinee")
    assert {name for (name,) in exported} == {people[1].id, people[2].id}
    assert site.page(untouched).xpath("//*[@id='late']")  # Leaving did not stop the clock.


QUERIES = [
    "",
    "?pause",
    "?pause=break",
    "?task=1",
    "?task=2",
    "?task=3",
    "?unsaved=stale&lang=en",
    "?consent",
]


def test_no_address_starts_a_clock_and_each_says_whether_one_runs(invite, site, exported):
    [link] = invite("talk", 1, "--time-limit", 60)
    site.start(link)
    site.post(link, position=1, translation="one", pause="break")

    assert [query for query in QUERIES if site.page(link + query).xpath("//*[@id='clock']")] == []
    site.post(link, start=1)  # The button of a page that is out of date.
    site.now += 3600
    site.resume(link)
    site.now += 20
    site.post(link, start=2)

    assert {seconds_left(site.page(link + query)) for query in QUERIES} == {40}
    assert exported() == [("L001", "one")]


def test_time_running_out_on_the_last_task_is_said_with_what_was_saved(invite, site):
    [link] = invite("talk", 1, "--time-limit", 60, "--per-person", 1)
    site.start(link)
    site.post(link, position=1, translation="Half a", draft="yes")
    site.now += 63

    page = site.page(link + "?lang=en")

    assert page.findtext(".//h1") == WORDING["en"]["late_title"]
    assert "Half a" in page.get_element_by_id("late").text_content()
    assert WORDING["en"]["all_saved"] not in page.text_content()


def test_each_question_keeps_its_newest_choice_and_an_old_page_cannot_send_over_it(
    project, designed, invite, site
):
    [link] = invite("bees")
    site.start(link)
    began = round(site.now * 1000)
    site.now += 10

    def post(form):
        return site.request("POST", link, data={"position": 1, **form}, headers=SCRIPT).json()["receipt"]

    assert post({"q1": "C", "q1.version": began + 5000, "draft": "yes"}) == "saved"
    assert (
        post({"q1": "A", "q1.version": began + 1000, "q2": "B", "q2.version": began + 2000}) == "superseded"
    )
    assert post({}) == "saved"
    collect.export(project=project)
    assert rows(project / "collected/bees/responses.csv", "choice") == [("C",), ("B",)]


def test_a_device_whose_clock_is_a_year_ahead_does_not_win_for_ever(invite, site):
    [link] = invite("talk")
    site.start(link)

    for text, ahead in (("first", 365 * 86_400), ("second", 0)):
        site.now += 1
        version = {"translation.version": round((site.now + ahead) * 1000)}
        site.post(link, position=1, translation=text, draft="yes", **version)

    assert site.state(link)["edits"]["translation"]["value"] == "second"


def test_pages_start_in_the_persons_language_and_remember_a_choice(invite, site):
    [link] = invite("talk")

    languages = [site.page(link + query).get("lang") for query in ("", "?lang=en", "", "?lang=xx")]

    assert languages == ["ja", "en", "en", "en"]


def test_both_languages_fill_in_the_same_names():
    def names(phrase):
        return {name for _, name, _, _ in string.Formatter().parse(phrase) if name}

    assert {key: names(text) for key, text in WORDING["ja"].items()} == {
        key: names(text) for key, text in WORDING["en"].items()
    }
