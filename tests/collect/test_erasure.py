import pytest

from tests.collect.projects import rows, token_of

SECRET = "my-private-words"


def files_holding(project, text):
    return [path.name for path in project.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.fixture
def links(cli, translated, invite, site):
    """Two learners and a judge have finished and been exported. The app still has the store open."""
    learners = invite("talk", 2)
    site.start(learners[0])
    site.post(learners[0], position=1, translation=f"draft of {SECRET}", draft="yes")
    site.take(learners[0], lambda page: {"translation": SECRET * 300})
    site.take(learners[1], lambda page: {"translation": "staying"})
    judges = invite("talk", 1, "--judge", "zebra")
    site.take(judges[0], lambda page: {"better": "A"})
    cli("collect", "export")
    cli("collect", "export", "--output", "elsewhere", "--format", "tsv")
    return learners + judges


def test_an_erased_learner_is_in_no_file_and_no_judges_task(cli, project, links, site):
    assert {"answers.csv", "answers.tsv", "store.sqlite-wal"} <= set(files_holding(project, SECRET))

    assert cli("collect", "erase", "l001").code == 0

    assert files_holding(project, SECRET) == files_holding(project, token_of(links[0])) == []
    assert files_holding(project, "L001") == []
    assert rows(project / "collected/talk/judgments.csv", "learner") == [("L002",)] * 4
    assert rows(project / "elsewhere/answers.tsv", "translation") == [("staying",)] * 4
    assert [site.request("GET", link).status_code for link in links] == [404, 200, 200]
    assert cli("collect", "export").code == 0


def test_an_erased_judge_takes_only_their_judgments(cli, project, links):
    assert cli("collect", "erase", links[2], "--json").json["answers"] == 8

    assert not (project / "collected/talk/judgments.csv").exists()
    assert len(rows(project / "collected/talk/answers.csv", "learner")) == 8


def test_an_erased_reader_leaves_the_others_rows_as_they_were(cli, project, designed, invite, site):
    for link in invite("bees", 2):
        site.take(link, lambda page: {"q1": "B"})
    cli("collect", "export")
    path = project / "collected/bees/responses.csv"
    before = path.read_text().splitlines()

    cli("collect", "erase", "R01")

    assert path.read_text().splitlines() == [before[0], *before[5:]]


def test_an_edited_export_is_named_and_left_alone(cli, project, links):
    edited = project / "collected/talk/answers.csv"
    edited.write_bytes(edited.read_bytes() + b"L009,1,mine,1\n")

    result = cli("collect", "erase", "L001", "--json")

    assert result.json["edited"] == [str(edited)]
    assert "answers.csv" in result.stderr
    assert files_holding(project, SECRET) == ["answers.csv"]


def test_an_id_is_never_given_to_someone_else(cli, invite):
    invite("talk", 2)
    cli("collect", "erase", "L002")

    assert cli("collect", "invite", "talk", "--count", 1, "--json").json["invitations"][0]["id"] == "L003"
    assert cli("collect", "erase", "L002").code == 2


def test_an_id_that_two_readers_share_erases_neither(cli, designed, invite, site):
    links = invite("bees")
    cli("toefl", "design", "bees", "--replace", "--seed", 5)
    links += invite("bees")

    assert cli("collect", "erase", "R01").code == 2
    assert cli("collect", "erase", token_of(links[1])).code == 0
    assert [site.request("GET", link).status_code for link in links] == [200, 404]
