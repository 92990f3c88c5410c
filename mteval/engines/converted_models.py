"""The folder of a CTranslate2 model: its special tokens, vocabularies and SentencePiece models."""

from pathlib import Path
from typing import Literal

import msgspec

from mteval.engines.extras import library_faults
from mteval.errors import InputError

Side = Literal["source", "target"]

# As OPUS-MT, NLLB and M2M-100, T5, and Argos name them.
_SENTENCEPIECE_NAMES = ("{side}.spm", "sentencepiece.bpe.model", "spiece.model", "sentencepiece.model")


class SpecialTokens(msgspec.Struct, frozen=True):
    """From the model's config.json, with CTranslate2's defaults."""

    eos_token: str = "</s>"
    add_source_eos: bool = False
    decoder_start_token: str | None = "<s>"

    @property
    def caller_ends_source(self) -> bool:
        """Whether the end token is ours to append.

        Models converted from Marian or Fairseq append it themselves. OpenNMT's, whose decoders start with
        `<s>`, were trained without it. Those converted from transformers expect it from their tokenizer.
        """
        return not self.add_source_eos and self.decoder_start_token != "<s>"


def require_converted(folder: Path) -> None:
    if not (folder / "model.bin").is_file():
        problem = "has no model.bin" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"The model {folder} {problem}. Set `model` to the output folder of a CTranslate2 converter, "
            "such as ct2-transformers-converter."
        )


def read_special_tokens(folder: Path) -> SpecialTokens | None:
    """None for a model converted before CTranslate2 3.0, which has no config.json."""
    path = folder / "config.json"
    if not path.is_file():
        return None
    with library_faults(f"{path} could not be read"):
        return msgspec.json.decode(path.read_bytes(), type=SpecialTokens)


def read_vocabulary(folder: Path, side: Side) -> set[str]:
    for name in ("shared_vocabulary", f"{side}_vocabulary"):
        with library_faults(f"The vocabulary of {folder} could not be read"):
            if (path := folder / f"{name}.json").is_file():
                return msgspec.json.decode(path.read_bytes(), type=set[str])
            if (path := folder / f"{name}.txt").is_file():
                return set(path.read_text("utf-8").split("\n"))
    raise InputError(f"The model {folder} has no {side} vocabulary. Convert it again.")


def find_sentencepiece(folder: Path, side: Side) -> Path:
    names = [name.format(side=side) for name in _SENTENCEPIECE_NAMES]
    found = [name for name in names if (folder / name).is_file()]
    if len(found) != 1:
        problem = f"both {' and '.join(found)}" if found else f"none of {', '.join(names)}"
        raise InputError(
            f"The model {folder} holds {problem}. Name its SentencePiece model in `sentencepiece`, "
            "or one for each side in `source_sentencepiece` and `target_sentencepiece`."
        )
    return folder / found[0]
