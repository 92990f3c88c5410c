import shutil

import pytest

from mteval.errors import InputError
from mteval.io.digests import digest_files


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model/vocab").mkdir(parents=True)
    (tmp_path / "model/vocab/source.txt").write_text("ab")
    (tmp_path / "blob").write_text("weights")
    (tmp_path / "model/weights.bin").symlink_to(tmp_path / "blob")
    return tmp_path / "model"


def test_a_copy_elsewhere_has_the_same_digest(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / ".DS_Store").write_text("noise")
    (copy / "vocab/up").symlink_to(copy)

    assert digest_files([copy]) == digest_files([model])


@pytest.mark.parametrize(
    "change",
    [
        lambda model: (model / "vocab/source.txt").write_text("ba"),
        lambda model: (model / "vocab/source.txt").rename(model / "vocab/target.txt"),
        lambda model: (model / "empty").touch(),
        lambda model: (model.parent / "blob").write_text("WEIGHTS"),
    ],
    ids=["content", "name", "new file", "behind a link"],
)
def test_any_change_changes_the_digest(model, change):
    before = digest_files([model])
    change(model)

    assert digest_files([model]) != before


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.bin"):
        digest_files([tmp_path / "absent.bin"])
