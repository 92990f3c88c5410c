import re
import subprocess

import pytest

from tests.collect.projects import OUTPUTS, rows, source_on, token_of


def test_invite_prints_one_unguessable_link_a_line_and_remembers_the_base_url(invite):
    links = invite("talk", 3, "--base-url", "https://tests.example.org/panel/") + invite("corpora/talk")

    assert len(set(map(token_of, links))) == 4
    assert all(re.fullmatch(r"https://tests\.example\.org/panel/test/[0-9a-f]{32}", link) for link in links)


def test_the_store_keeps_itself_out_of_git_and_from_other_users(invite, project):
    invite("talk")
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)

    untracked = subprocess.run(["git", "status", "-s"], cwd=project, capture_output=True, text=True).stdout

    assert "corpora/" in untracked
    assert "collected" not in untracked
    assert (project / "collected/store.sqlite").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tlak"], "`talk`"),
        (["talk", "--base-url", "tests.example.org"], "not a base URL"),
        (["talk", "--base-url", "https://example.org/?a=1"], "not a base URL"),
        (["talk", "--per-person", "5"], "has 4 sentences"),
        (["talk", "--exam", "IELTS", "9", "0", "1"], "--exam"),
        (["talk", "--condition", "prize"], "--condition"),
        (["talk", "--judge", "zebar"], "`zebra`"),
        (["talk", "--judge", "zebra"], "mteval run --system zebra"),
        (["bees"], "mteval toefl design"),
    ],
)
def test_a_bad_invitation_says_what_to_do(cli, project, arguments, message):
    result = cli("collect", "invite", *arguments, "--count", 1)

    assert (result.code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("command", [["export"], ["status"], ["erase", "L001"]])
def test_other_commands_ask_for_an_invitation_first(cli, project, command):
    result = cli("collect", *command)

    assert result.code == 2
    assert "collect invite" in result.stderr


def test_invite_shows_each_id_beside_its_link_on_stderr(cli, project):
    result = cli("collect", "invite", "talk", "--count", 2)

    beside = [line.split() for line in result.stderr.splitlines() if "/test/" in line]
    assert beside == [
        [name, link] for name, link in zip(("L001", "L002"), result.stdout.split(), strict=True)
    ]


def test_a_later_invitation_overlaps_the_earlier_ones(cli, project, invite, site):
    for link in invite("talk", 1, "--per-person", 2) + invite("talk", 1, "--per-person", 2):
        site.take(link, lambda page: {})

    cli("collect", "export")

    assert len(set(rows(project / "collected/talk/answers.csv", "segment"))) == 2


def test_a_panel_has_one_exam(cli, invite):
    invite("talk", 1, "--exam", "IELTS", 0, 9, 0.5)

    assert "IELTS" in cli("collect", "invite", "talk", "--count", 1, "--exam", "TOEIC", 10, 990, 5).stderr


def test_readers_get_the_designs_booklets_and_an_erased_readers_is_free_again(cli, designed, invite):
    invite("bees", 3)
    assert "1 of the 4" in cli("collect", "invite", "bees", "--count", 2).stderr

    cli("collect", "erase", "R02")
    invited = cli("collect", "invite", "bees", "--count", 2, "--json").json["invitations"]

    assert [each["id"] for each in invited] == ["R02", "R04"]


def test_a_condition_picks_among_the_designs_booklets(cli, project, invite):
    cli("toefl", "design", "bees", "--readers", 4, "--condition", "plain", "--condition", "prize")

    invite("bees", 2, "--condition", "prize")

    people = cli("collect", "status", "--json").json["people"]
    assert [(each["id"], each["condition"]) for each in people] == [("R02", "prize"), ("R04", "prize")]
    assert "plain, prize" in cli("collect", "invite", "bees", "--count", 1, "--condition", "cash").stderr


def test_judges_wait_for_learners_with_a_score(cli, translated, invite, site):
    site.take(*invite("talk"), lambda page: {"translation": "Words."}, {"certificate": "none"})

    result = cli("collect", "invite", "talk", "--count", 1, "--judge", "zebra")

    assert (result.code, "[panel]" in result.stderr) == (2, True)
    assert len(cli("collect", "status", "--json").json["people"]) == 1


def test_a_pair_is_allocated_once_and_a_new_version_is_not_pooled_with_the_old(
    cli, project, translated, invite, site
):
    site.take(*invite("talk"), lambda page: {"translation": f"On {source_on(page)}"})
    judges = invite("talk", 1, "--judge", "zebra")
    assert "0 pairs" in cli("collect", "invite", "talk", "--count", 1, "--judge", "zebra").stderr
    (project / "zebra.txt").write_text("\n".join(["A cat.", *OUTPUTS[1:]]))
    cli("run", "--system", "zebra")

    for link in judges + invite("talk", 1, "--judge", "zebra"):
        site.take(link, lambda page: {"better": "equal"})

    cli("collect", "export")
    assert rows(project / "collected/talk/judgments.csv", "system") == [("zebra",)] * 4 + [("zebra (2)",)] * 4


def test_status_shows_links_only_when_asked(cli, invite, site):
    links = invite("talk", 3)
    site.take(links[0], lambda page: {"translation": "a"})
    site.take(links[1], lambda page: {"translation": "a"}, stop_after=1)

    people = cli("collect", "status", "--json").json["people"]

    assert [(each["state"], each["answered"]) for each in people] == [
        ("finished", 4),
        ("started", 1),
        ("invited", 0),
    ]
    assert token_of(links[2]) not in cli("collect", "status").stdout
    assert links[2] in cli("collect", "status", "--links").stdout
