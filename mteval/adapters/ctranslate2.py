"""A CTranslate2 translation model, with SentencePiece on both sides."""

from collections.abc import Collection, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import msgspec

from mteval.adapters.base import Adapter, Batch, Failure, Identity, Job
from mteval.adapters.codes import LANGUAGE_TOKEN, is_mbart25, model_code, target_tokens
from mteval.adapters.local import Answer, cut_off, translate_by_length
from mteval.corpus.languages import Pair, Tag
from mteval.engines.models import import_extra, library_faults, model_path
from mteval.engines.sentencepiece import open_sentencepiece
from mteval.errors import InputError
from mteval.io.digests import digest_files
from mteval.io.settings import Count, suggest

Side = Literal["source", "target"]

_SIDES: tuple[Side, Side] = ("source", "target")
# As OPUS-MT, NLLB and M2M-100, T5, and Argos name them.
_SENTENCEPIECE_NAMES = ("{side}.spm", "sentencepiece.bpe.model", "spiece.model", "sentencepiece.model")


class SpecialTokens(msgspec.Struct, frozen=True):
    """The tokens in a model's config.json, with CTranslate2's defaults."""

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


class _Frame(msgspec.Struct, frozen=True):
    """The tokens that the model expects around a text."""

    opening: list[str]
    closing: list[str]
    forced: list[str]
    """The start of the decoder's input."""
    echoed: int
    """How many of `forced` come back in the output."""
    end: str


class CTranslate2Adapter(Adapter, frozen=True, kw_only=True):
    """A converted model. It reads `source_tags`, the pieces of `prefix` and the source, and any end token."""

    model: str
    sentencepiece: str | None = None
    source_sentencepiece: str | None = None
    target_sentencepiece: str | None = None
    prefix: str = ""
    source_tags: tuple[str, ...] = ()
    target_tags: tuple[str, ...] = ()
    """Forced as the first tokens of the output, and then dropped from it."""
    end_token: bool | None = None
    """Whether to append the end token to the source. By default, as the model's config.json implies."""
    split_sentences: bool = True
    beam_size: Count = 2
    batch_size: Count = 32
    max_input_tokens: Count = 512
    max_output_tokens: Count = 512
    device: str = "auto"
    compute_type: str = "default"

    def __post_init__(self) -> None:
        if self.sentencepiece and (self.source_sentencepiece or self.target_sentencepiece):
            raise ValueError("give either `sentencepiece`, or a SentencePiece model for each side")

    def translate(self, job: Job) -> Iterator[Batch]:
        folder = self._folder(job.root)
        source, target = (open_sentencepiece(self._sentencepiece_file(job.root, side)) for side in _SIDES)
        frame = self._frame(folder, job.corpus.pair, source)
        library = import_extra("ctranslate2", "ctranslate2")
        with library_faults(f"{self.model} could not be loaded"):
            translator = library.Translator(str(folder), device=self.device, compute_type=self.compute_type)

        def encode(texts: list[str], positions: list[int]) -> list[list[str]]:
            # Tags join after encoding, because SentencePiece would split them.
            pieces = source.encode([self.prefix + text for text in texts], out_type=str)
            return [[*frame.opening, *each, *frame.closing] for each in pieces]

        def translate(batch: list[list[str]], texts: list[str]) -> list[Answer]:
            replies = self._search(translator, batch, frame.forced)
            return [(self._output(tokens, frame, target), len(tokens)) for tokens in replies]

        yield from translate_by_length(
            job,
            encode,
            translate,
            split=self.split_sentences,
            limit=self.max_input_tokens,
            batch_size=self.batch_size,
        )

    def identity(self, root: Path) -> Identity:
        files = digest_files([self._folder(root), *(self._sentencepiece_file(root, side) for side in _SIDES)])
        gpus = import_extra("ctranslate2", "ctranslate2").get_cuda_device_count()
        facts = {name: version(name) for name in ("ctranslate2", "sentencepiece")}
        settings = msgspec.structs.asdict(self)
        return Identity({"settings": settings, "files": files, "gpu": gpus > 0, **facts}, pins_model=True)

    def plan(self, job: Job) -> str:
        return (
            f"run {self.model} with CTranslate2 on {len(job.wanted):,} segments, {self.batch_size} at a time"
        )

    def _folder(self, root: Path) -> Path:
        folder = root / model_path(self.model)
        if not (folder / "model.bin").is_file():
            problem = "has no model.bin" if folder.is_dir() else "is not a folder"
            raise InputError(
                f"The model {folder} {problem}. Set `model` to the output folder of a CTranslate2 converter, "
                "such as ct2-transformers-converter."
            )
        return folder

    def _sentencepiece_file(self, root: Path, side: Side) -> Path:
        if named := getattr(self, f"{side}_sentencepiece") or self.sentencepiece:
            return root / model_path(named)
        folder, names = self._folder(root), [name.format(side=side) for name in _SENTENCEPIECE_NAMES]
        found = [name for name in names if (folder / name).is_file()]
        if len(found) != 1:
            problem = f"both {' and '.join(found)}" if found else f"none of {', '.join(names)}"
            raise InputError(
                f"The model {folder} holds {problem}. Name its SentencePiece model in `sentencepiece`, "
                "or one for each side in `source_sentencepiece` and `target_sentencepiece`."
            )
        return folder / found[0]

    def _frame(self, folder: Path, pair: Pair, pieces: Any) -> _Frame:
        sources, targets = (_read_vocabulary(folder, side) for side in _SIDES)
        opening = self._language_tags("source", sources, pair.source_tag)
        opening = opening or self._target_token(target_tokens(sources), pair.target_tag, pieces)
        forced = self._language_tags("target", targets, pair.target_tag)
        special = self._special_tokens(folder)
        ends = special.caller_ends_source if self.end_token is None else self.end_token
        closing = [special.eos_token] * ends
        # Without a start token of its own, the decoder starts from the first forced one, and omits it.
        unstarted = special.decoder_start_token is None
        if is_mbart25(sources):
            opening, closing = [], closing + opening
        elif unstarted and "en_XX" in targets and forced[0] != special.eos_token:
            forced = [special.eos_token, *forced]  # An mBART-50 that the converter took for the first mBART.
        return _Frame(opening, closing, forced, max(len(forced) - unstarted, 0), special.eos_token)

    def _language_tags(self, side: Side, vocabulary: Collection[str], language: Tag) -> list[str]:
        """The user's tags, or else the pair's. Without one, a model would translate into any language."""
        tags = list(getattr(self, f"{side}_tags"))
        for tag in tags:
            if tag not in vocabulary:
                hint = suggest(tag, (token for token in vocabulary if len(token) > 3))
                raise InputError(f"`{side}_tags`: {self.model} has no token `{tag}`. {hint}")
        if tags or not any(english in vocabulary for english in ("eng_Latn", "__en__", "en_XX")):
            return tags
        codes = sorted(filter(LANGUAGE_TOKEN.fullmatch, vocabulary))
        if code := model_code(language, codes):
            return [code]
        raise InputError(
            f"{self.model} is multilingual, and has no one tag for `{language}`. "
            f"Name its {side} language in `{side}_tags`. {suggest(str(language), codes)}"
        )

    def _target_token(self, choices: list[str], language: Tag, pieces: Any) -> list[str]:
        """The tokens that tell OPUS-MT or MADLAD its target language, unless `prefix` does."""
        # MADLAD's tags are pieces of its SentencePiece model, and were trained as text. OPUS-MT's are not.
        known = tuple(tag for tag in choices if pieces.piece_to_id(tag) != pieces.unk_id())
        if not choices or self.prefix.startswith(known):
            return []
        if self.prefix or not (tag := model_code(language, choices)):
            hint = suggest(self.prefix.strip() or str(language), choices)
            raise InputError(f"{self.model} needs a target language in `source_tags`. {hint}")
        return list(pieces.encode(tag, out_type=str)) if tag in known else [tag]

    def _special_tokens(self, folder: Path) -> SpecialTokens:
        if (path := folder / "config.json").is_file():
            with library_faults(f"{path} could not be read"):
                return msgspec.json.decode(path.read_bytes(), type=SpecialTokens)
        # Models that were converted before CTranslate2 3.0 have none.
        if self.end_token is None:
            raise InputError(
                f"{folder} has no config.json to say how a source ends. Set `end_token = true` if the model "
                "was converted from transformers, or else `end_token = false`."
            )
        return SpecialTokens()

    def _search(self, translator: Any, batch: list[list[str]], forced: list[str]) -> list[list[str]]:
        with library_faults(f"{self.model} could not run"):
            results = translator.translate_batch(
                batch,
                target_prefix=[forced] * len(batch) if forced else None,
                beam_size=self.beam_size,
                max_input_length=0,
                max_decoding_length=self.max_output_tokens,
                return_end_token=True,
            )
        return [result.hypotheses[0] for result in results]

    def _output(self, tokens: list[str], frame: _Frame, target: Any) -> str | Failure:
        if tokens[-1:] != [frame.end]:
            return cut_off(self.max_output_tokens)
        # A piece that only the source side knows comes back with its word marker.
        return str(target.decode(tokens[frame.echoed : -1])).replace("▁", " ").strip()


def _read_vocabulary(folder: Path, side: Side) -> set[str]:
    for name in ("shared_vocabulary", f"{side}_vocabulary"):
        with library_faults(f"The vocabulary of {folder} could not be read"):
            if (path := folder / f"{name}.json").is_file():
                return msgspec.json.decode(path.read_bytes(), type=set[str])
            if (path := folder / f"{name}.txt").is_file():
                return set(path.read_text("utf-8").split("\n"))
    raise InputError(f"The model {folder} has no {side} vocabulary. Convert it again.")
