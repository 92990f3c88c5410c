import random
import shutil

from mteval.io.tables import read_table
from mteval.toefl.designs import load_design
from mteval.toefl.scoring import score_study
from mteval.toefl.study import load_study
from scripts.simulate_readers import CARELESS, COLUMNS, LEVELS, STUDY, simulate


def test_the_responses_are_what_the_script_makes_from_the_frozen_design():
    table = read_table(STUDY / "responses.csv", COLUMNS)

    made = [tuple(map(str, row)) for row in simulate(load_design(STUDY), random.Random(0))]

    assert list(zip(*map(table.text, COLUMNS), strict=True)) == made
    assert load_design(STUDY).passages == load_study(STUDY).passages


def test_scoring_finds_what_was_planted():
    result = score_study(load_study(STUDY))

    assert result.simulated
    assert [system.name for system in result.systems] == sorted(LEVELS, key=LEVELS.get, reverse=True)
    assert {reader.name for reader in result.readers if reader.flags} == CARELESS


def test_a_copy_of_the_responses_is_still_simulated_and_finds_the_projects_study(cli, tmp_path):
    shutil.copytree(STUDY, tmp_path / "corpora" / "reading")
    (tmp_path / "mteval.toml").touch()
    shutil.copy(STUDY / "responses.csv", tmp_path / "copy.csv")

    assert "Accuracy and score (simulated readers)" in cli("toefl", "score", "copy.csv").stdout
    assert cli("toefl", "power", "--pilot", "copy.csv", "--json").json["simulated"]
