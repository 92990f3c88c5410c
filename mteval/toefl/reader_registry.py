"""Which reader a `[reader]` table describes."""

from pathlib import Path

from mteval.toefl.reader import Reader
from mteval.toefl.reader_local import LocalReader
from mteval.toefl.reader_served import ServedReader
from mteval.toefl.reader_settings import ReaderSettings


def build_reader(settings: ReaderSettings, root: Path) -> Reader:
    """Build one for a whole command: it holds the loaded model, and remembers its answers."""
    return (
        LocalReader(settings, root)
        if settings.base_url is None
        else ServedReader(settings, settings.base_url)
    )
