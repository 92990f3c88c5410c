import shutil

import pytest

from mteval.io.sheets import write_table
from mteval.toefl.allocation import make_design
from mteval.toefl.designs import freeze_design
from mteval.toefl.study import load_study
from tests.files import FORMATS, toml, write_all

# It says 蜂の家 where the questions say 巣箱, and leaves Varroa in English.
ROUGH = [
    "蜂は花から花へ花粉を運ぶ。農家は春に蜂の家を借りる。",
    "Varroaというダニが群れを弱らせる。",
    "月は一日に二回の満潮を起こす。",
]


@pytest.fixture
def small_study(tmp_path):
    """Two passages and one system, `rough`, in a project at `tmp_path`."""
    folder = shutil.copytree(FORMATS / "study-1", tmp_path / "corpora" / "nature")
    system = toml(adapter="file", pair="en-ja", path="rough.txt")
    write_all(tmp_path, {"mteval.toml": "", "systems/rough.toml": system, "rough.txt": ROUGH})
    return load_study(folder)


@pytest.fixture
def small_design(small_study):
    design = make_design(small_study, {"rough": small_study.passage_texts(ROUGH)}, readers=4)
    freeze_design(design, small_study)
    return design


@pytest.fixture
def responses_file(tmp_path):
    def write(header, rows, name="responses.csv"):
        write_table(tmp_path / name, header.split(), rows)
        return tmp_path / name

    return write
