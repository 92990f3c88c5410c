import pytest

from mteval import InputError, collect
from mteval.report.wording import sentence
from tests.collect.projects import REFERENCES, SOURCES, make_project, rows, token_of


def kinds(notes):
    assert all(map(sentence, notes))
    return [note.kind for note in notes]


def test_a_panel_is_collected_from_outside_its_project(project, site):
    invited = collect.invite("talk", 2, per_person=3, project=project)
    site.take(invited.invitations[0].link, lambda page: {"translation": "words"}, 705)
    site.take(invited.invitations[1].link, lambda page: {}, stop_after=1)

    status = collect.status(project=project)
    exported = collect.export(project=str(project))
    erased = collect.erase("L002", project=project)

    assert kinds(invited.notes) == ["collect.learners-per-sentence", "collect.local-links"]
    assert invited.notes[0].figures == {"learners": 2, "in_use": 3, "sentences": 4}
    assert status.to_frame()[["id", "state", "answered"]].to_numpy().tolist() == [
        ["L001", "finished", 3],
        ["L002", "started", 1],
    ]
    assert status.links == [each.link for each in invited.invitations]
    assert token_of(status.links[0]) not in repr(status)
    assert [(file.table, file.rows) for file in exported.files] == [("learners", 2), ("answers", 4)]
    assert kinds(exported.notes) == ["collect.unfinished-included"]
    assert kinds(exported.next) == ["collect.calibrate", "collect.name-scale"]
    assert (erased.answers, erased.exports) == (1, [file.path for file in exported.files])
    assert rows(exported.files[0].path, "learner", "score") == [("L001", "705")]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"count": 0}, "--count"),
        ({"count": 10_001}, "--count"),
        ({"count": 1, "per_person": 0}, "--per-person"),
        ({"count": 1, "time_limit": 0.5}, "--time-limit"),
        ({"count": 1, "score_months": -1}, "--score-months"),
    ],
)
def test_a_number_out_of_range_invites_nobody(project, options, named):
    with pytest.raises(InputError, match=named):
        collect.invite("talk", project=project, **options)

    assert not (project / "collected").exists()


def test_an_invitation_notes_what_could_go_wrong(cli, project, designed):
    collect.invite("bees", 1, project=project)
    cli("toefl", "design", "bees", "--replace", "--seed", 5)
    make_project(project, [str(n) for n in range(101)], ["ref"] * 101)

    readers = collect.invite("bees", 1, base_url="http://tests.example.org", project=project)
    learners = collect.invite("talk", 1, base_url="https://tests.example.org", project=project)

    assert kinds(readers.notes) == ["collect.earlier-design", "collect.unencrypted-links"]
    assert kinds(learners.notes) == ["collect.long-test"]


def test_judgments_follow_their_sentences_when_the_corpus_is_edited(project, translated, invite, site):
    site.take(*invite("talk"), lambda page: {"translation": "words"})
    invited = collect.invite("talk", 1, judge="zebra", project=project)
    site.take(invited.invitations[0].link, lambda page: {"better": "equal"})
    make_project(project, ["一。", "二。", *SOURCES[1:]], ["ref", *REFERENCES])

    exported = collect.export(project=project)

    assert kinds(invited.notes)[0] == "collect.judged"
    assert invited.notes[0].figures == {"systems": ["zebra"], "learners": 1, "origin": "collected"}
    assert sorted(rows(exported.files[2].path, "segment")) == [("3",), ("4",), ("5",)]
    assert kinds(exported.notes) == ["collect.sentences-changed"] * 2
    assert [note.figures for note in exported.notes] == [
        {"rows": 1, "table": "answers"},
        {"rows": 1, "table": "judgments"},
    ]


def test_a_renamed_corpus_is_named_even_when_nothing_else_can_be_exported(project, invite, site):
    site.take(*invite("talk"), lambda page: {})
    (project / "corpora/talk").rename(project / "corpora/chat")

    with pytest.raises(InputError, match="corpora/talk"):
        collect.export(project=project)


def test_an_export_that_became_the_corpuss_panel_is_not_replaced(project, invite, site):
    folder, links = project / "corpora/talk", invite("talk", 2)
    site.take(links[0], lambda page: {})
    assert kinds(collect.export(output=folder, project=project).notes) == ["collect.not-ignored"]
    with (folder / "corpus.toml").open("a") as file:
        file.write('[panel]\nlearners = "learners.csv"\nanswers = "answers.csv"\n')
    site.take(links[1], lambda page: {})

    with pytest.raises(InputError, match=r"corpus\.toml"):
        collect.export(output=folder, project=project)

    assert rows(folder / "learners.csv", "learner") == [("L001",)]
