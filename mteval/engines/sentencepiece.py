"""Loading a SentencePiece model."""

from pathlib import Path
from typing import Any

from mteval.errors import InputError


def open_sentencepiece(path: Path) -> Any:
    """A `SentencePieceProcessor`."""
    import sentencepiece

    model = sentencepiece.SentencePieceProcessor()
    try:
        model.load_from_serialized_proto(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the SentencePiece model {path}: {error.strerror}.") from None
    except RuntimeError:
        raise InputError(f"{path} is not a SentencePiece model. Name its `.model` or `.spm` file.") from None
    return model
