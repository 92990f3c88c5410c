import errno
import os

import msgspec
import pytest

from mteval.errors import InputError, RunError
from mteval.io.files import decode_stored, write_atomically


class Stored(msgspec.Struct):
    format: int
    name: str


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)

    with pytest.raises(RunError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]


def test_a_newer_format_is_refused_as_newer_whatever_its_shape():
    with pytest.raises(InputError, match=r"format 2, which is newer .* Upgrade"):
        decode_stored(b'{"format": 2, "name": []}', Stored, "file", newest=1)


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (tmp_path / "answers.csv").touch(0o600)

    write_atomically(tmp_path / "answers.csv", "new")

    assert (tmp_path / "answers.csv").stat().st_mode & 0o777 == 0o600
