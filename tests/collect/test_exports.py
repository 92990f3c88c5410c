import csv
import shlex
import shutil

import openpyxl
import pytest

from mteval import collect
from mteval.io.sheets import write_table
from mteval.toeic.scale import load_scale
from tests.collect.projects import OUTPUTS, PASSAGE, REFERENCES, SOURCES, make_project, rows, source_on

AWKWARD = [
    *("=1+1", "+81 90", "-no", "@home", "'=quoted", "＝wide", "\t=tab", " =HYPERLINK(1)"),
    *("None", "NA", "007", "1e5", "TRUE", "  padded  ", "", " ", "'tis", 'say "hi", then; go'),
    *("two\nlines", "\nfirst", "a\u2028b\x85c", "\x1b[31m", "_x000D_", "<b>x</b> &amp;", "😀", "\ufeffmark"),
]


def echo(page):
    return {"translation": f"On {source_on(page)}"}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_what_was_typed_is_read_back_exactly_and_is_never_a_formula(cli, project, invite, site, suffix):
    make_project(project, [str(n) for n in range(len(AWKWARD))], ["ref"] * len(AWKWARD))
    site.take(*invite("talk"), lambda page: {"translation": AWKWARD[int(source_on(page))]})
    site.take(*invite("talk"), echo, stop_after=1)
    cli("collect", "export", "--format", suffix)
    cli("collect", "erase", "L002")  # Rewrites the file, which must not change the other rows.

    path = project / f"collected/talk/answers.{suffix}"

    assert dict(rows(path, "segment", "translation")) == {str(n): text for n, text in enumerate(AWKWARD, 1)}
    if suffix == "xlsx":
        assert not any(cell.data_type == "f" for row in openpyxl.load_workbook(path).active for cell in row)
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [
                cell for row in csv.reader(file, delimiter="," if suffix == "csv" else "\t") for cell in row
            ]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_following_the_printed_steps_gives_a_scale(cli, project, invite, site):
    for kept, link in enumerate(invite("talk", 6), 1):
        answers = {source: text[: 3 * kept] for source, text in zip(SOURCES, REFERENCES, strict=True)}
        site.take(
            link, lambda page, answers=answers: {"translation": answers[source_on(page)]}, 300 + 100 * kept
        )

    command, settings = cli("collect", "export", "--json").json["next"]
    result = cli(*shlex.split(command["command"])[1:], "--json")
    with (project / "corpora/talk/corpus.toml").open("a") as file:
        file.write(settings["settings"])
    assert cli("collect", "export", "--json").json["next"] == [command]
    shutil.rmtree(project / "collected")  # As on a CI runner.

    assert result.json["mean_error"] < 60
    assert cli("run", "--system", "zebra", "--json").json["runs"][0]["toeic"]["simulated"] is False


def test_judgments_on_a_simulated_panel_are_placed_as_simulated(cli, project, translated, invite, site):
    folder = project / "corpora/talk"
    write_table(folder / "l.csv", ["learner", "score"], [(f"L00{n}", 400 + 100 * n) for n in range(5)])
    answers = [(f"L00{n}", s, "good" if s <= n else "bad") for n in range(5) for s in range(1, 5)]
    write_table(folder / "a.csv", ["learner", "segment", "translation"], answers)
    with (folder / "corpus.toml").open("a") as file:
        file.write('[panel]\nlearners = "l.csv"\nanswers = "a.csv"\nsimulated = true\n')

    def judge(page):
        a, b = (text.text for text in page.find_class("pair")[0].iter("p"))
        return {"better": "A" if a == "good" or b == "bad" else "B"}

    site.take(*invite("talk", 1, "--judge", "zebra"), judge)
    [step] = cli("collect", "export", "--json").json["next"]
    invite("talk")
    cli("collect", "erase", "L001")  # A collected learner, who only shares an id with one of the panel's.

    [placement] = cli(*shlex.split(step["command"])[1:], "--json").json["placements"]
    assert (placement["score"], placement["learners"], placement["simulated"]) == (600, 5, True)


def test_answers_follow_their_sentences_when_the_corpus_is_edited(cli, project, invite, site):
    [link] = invite("talk")
    make_project(project, ["新しい文。", SOURCES[0], "犬が歩く。", SOURCES[3], SOURCES[2]], ["ref"] * 5)
    site.take(link, echo)

    [note] = collect.export(project=project).notes

    expected = {"2": f"On {SOURCES[0]}", "4": f"On {SOURCES[3]}", "5": f"On {SOURCES[2]}"}
    assert dict(rows(project / "collected/talk/answers.csv", "segment", "translation")) == expected
    assert (note.kind, note.figures["rows"]) == ("collect.sentences-changed", 1)


def test_a_sentence_never_reached_has_no_row(cli, project, invite, site):
    links = invite("talk", 3)
    site.take(links[0], echo, 705)
    site.take(links[1], echo, 410, stop_after=1)
    site.start(links[2])

    cli("collect", "export")
    assert rows(project / "collected/talk/answers.csv", "learner") == [("L001",)] * 4 + [("L002",)]
    assert rows(project / "collected/talk/learners.csv", "learner", "score") == [
        ("L001", "705"),
        ("L002", "410"),
    ]
    cli("collect", "export", "--finished")
    assert rows(project / "collected/talk/learners.csv", "learner") == [("L001",)]


def test_export_leaves_files_that_it_did_not_write(cli, project, invite, site):
    site.take(*invite("talk"), echo)
    theirs = project / "corpora/talk/answers.csv"
    theirs.write_text("precious")

    result = cli("collect", "export", "--output", "corpora/talk")

    assert (result.code, theirs.read_text()) == (2, "precious")
    assert not (project / "corpora/talk/learners.csv").exists()


def test_export_leaves_its_own_file_once_it_was_edited(cli, project, invite, site):
    site.take(*invite("talk"), echo)
    assert cli("collect", "export").code == cli("collect", "export").code == 0
    (project / "collected/talk/learners.csv").write_text("learner,score\nL001,650\n")

    assert cli("collect", "export").code == 2
    assert rows(project / "collected/talk/learners.csv", "score") == [("650",)]


def test_an_outcome_is_the_systems_whichever_side_it_was_on(cli, project, translated, invite, site):
    site.take(*invite("talk"), echo)

    def judge(page):
        system = "A" if page.find_class("pair")[0].findtext("section/p") in OUTPUTS else "B"
        choices = [system, system, "equal", {"A": "B", "B": "A"}[system]]
        return {"better": choices[SOURCES.index(source_on(page))]}

    site.take(*invite("talk", 1, "--judge", "zebra"), judge)
    cli("collect", "export")

    outcomes = dict(rows(project / "collected/talk/judgments.csv", "segment", "outcome"))
    assert outcomes == {"1": "win", "2": "win", "3": "tie", "4": "loss"}


def right_only_on_the_control(page):
    text = page.find(".//article").text_content()
    return {"q1": "A" if "1" in text else "B", "q2": "A"} if "匹" in text else {"q1": "C"}


@pytest.mark.parametrize("redesigned", [False, True])
def test_readers_choices_are_scored_with_their_times_and_condition(
    cli, project, designed, invite, site, redesigned
):
    links = invite("bees", 4, "--condition", "prize")
    if redesigned:
        assert cli("toefl", "design", "bees", "--replace", "--seed", 5).code == 0
    for link in links:
        site.take(link, right_only_on_the_control)

    exported = cli("collect", "export", "--json").json
    scored = cli(*shlex.split(exported["next"][0]["command"])[1:], "--json").json

    assert {(each["name"], each["condition"], each["accuracy"]) for each in scored["systems"]} == {
        ("quagga", "prize", 100),
        ("okapi", "prize", 0),
    }
    assert rows(project / exported["files"][0]["path"], "seconds") == [("3.0",)] * 16


def choices_of_readers(site, links):
    for link in links:
        site.take(link, lambda page: {"q1": "C", "q2": "A"})


def test_readers_of_a_replaced_design_are_marked_by_the_corrected_key(cli, project, designed, invite, site):
    choices_of_readers(site, invite("bees", 2))
    (project / "corpora/bees/passages/one.toml").write_text(PASSAGE.format(n=1, key="C"), encoding="utf-8")
    reworded = PASSAGE.format(n=2, key="C").replace("三匹", "二匹だけ")
    (project / "corpora/bees/passages/two.toml").write_text(reworded, encoding="utf-8")
    assert cli("toefl", "design", "bees", "--replace").code == 0

    exported = collect.export(project=project)

    marks = set(rows(exported.files[0].path, "passage", "question", "correct"))
    assert marks == {("one", "1", "1"), ("one", "2", "1"), ("two", "1", "0"), ("two", "2", "1")}
    assert [(note.kind, note.figures["questions"]) for note in exported.notes] == [
        ("collect.corrected-keys", 1)
    ]


def test_a_blank_or_equal_pair_is_decided_without_a_judge(cli, project, translated, invite, site):
    answers = dict(zip(SOURCES, ["", " ", OUTPUTS[2], "Words."], strict=True))
    site.take(*invite("talk"), lambda page: {"translation": answers[source_on(page)]})
    [judge] = collect.invite("talk", 1, judge="zebra", project=project).invitations
    assert [file.table for file in collect.export(project=project).files] == ["learners", "answers"]
    seen = []

    site.take(judge.link, lambda page: seen.append(source_on(page)) or {"better": "equal"})

    cli("collect", "export")
    assert (seen, judge.tasks) == (SOURCES[3:], 1)
    outcomes = dict(rows(project / "collected/talk/judgments.csv", "segment", "outcome"))
    assert outcomes == {"1": "win", "2": "win", "3": "tie", "4": "tie"}


def test_another_exams_result_or_none_is_never_taken_for_a_score(cli, project, invite, site):
    other = {"certificate": "other", "other_exam": "英検", "other_score": "準１級"}
    for link, score in zip(invite("talk", 4), (705, other, {"certificate": "none"}, 500), strict=True):
        site.take(link, echo, score)

    cli("collect", "export")
    cli("collect", "erase", "L004")

    assert rows(project / "collected/talk/learners.csv", "score", "other_exam", "other_score") == [
        ("705", "", ""),
        ("", "英検", "準1級"),
        ("", "", ""),
    ]


def test_a_panel_on_another_exam_is_calibrated_on_it(cli, project, invite, site):
    links = invite("talk", 3, "--exam", "IELTS", 0, 9, 0.5) + invite("talk", 3)
    for kept, link in enumerate(links, 1):
        answers = {source: text[: 3 * kept] for source, text in zip(SOURCES, REFERENCES, strict=True)}
        site.take(link, lambda page, a=answers: {"translation": a[source_on(page)]}, 4 + kept / 2)

    command = cli("collect", "export", "--json").json["next"][0]["command"]

    assert cli(*shlex.split(command)[1:]).code == 0
    scale = load_scale(project / "corpora/talk/scale.json")
    panel = scale.scoring.panel
    assert (scale.exam.name, panel.lowest_score, panel.highest_score) == ("IELTS", 4.5, 7)


def test_a_waves_readers_are_scored_on_its_text_and_never_on_another_waves(
    cli, project, designed, invite, site
):
    design = project / "corpora/bees/design.json"
    choices_of_readers(site, invite("bees", 4))
    first_wave = design.read_bytes()

    def top_up(text):
        """Add a wave in place of the last, as after a `git checkout`, and have two of its readers read."""
        design.write_bytes(first_wave)
        (project / "okapi.txt").write_text(f"{text}\n{text}\n", encoding="utf-8")
        assert cli("toefl", "design", "bees", "--add", "okapi", "--fresh", "--readers", 4).code == 0
        invited, read = collect.invite("bees", 4, project=project).invitations, []
        for each in invited:
            site.take(each.link, lambda page: read.append(page.findtext(".//article/p")) or {"q2": "A"})
        assert text in read
        return {each.id for each in invited}

    waves = [top_up(text) for text in ("蟻の一。", "蟻の二。", "蟻の三。")]

    exported = cli("collect", "export", "--json").json
    readers = [{name for (name,) in rows(project / file["path"], "examinee")} for file in exported["files"]]
    assert readers == [{"R01", "R02", "R03", "R04"} | waves[2], waves[0], waves[1]]
    scored = cli(*shlex.split(exported["next"][0]["command"])[1:], "--json").json
    assert {each["name"] for each in scored["systems"]} == {"quagga", "okapi", "okapi@2"}
