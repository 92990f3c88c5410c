"""What counts as a word, for BLEU and TER. The rules are sacrebleu's, and follow the target language."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from mteval.corpus.languages import UNSPACED
from mteval.engines.sentencepiece import open_sentencepiece
from mteval.errors import InputError
from mteval.io.digests import digest_files

TokenizerName = Literal["13a", "ja-mecab", "zh", "ko-mecab", "char", "intl", "none"]
TOKENIZERS: tuple[TokenizerName, ...] = get_args(TokenizerName)

# Korean has spaces, but between whole phrases; `ko-mecab` is no default as it needs more packages.
_OWN_TOKENIZERS: dict[str, TokenizerName] = {"ja": "ja-mecab", "zh": "zh", "yue": "zh", "ko": "char"}
_UNSPACED_SCRIPTS = r"[\p{Thai}\p{Lao}\p{Tibetan}\p{Myanmar}\p{Khmer}\p{Hiragana}\p{Katakana}\p{Han}ー]"
_SAMPLED_TEXTS = 200
# 13a splits off each ASCII mark except an apostrophe, a `.` or `,` between digits, and a `-` that follows
# no digit. `_WORD_OR_MARK` does that; sacrebleu is called only for the rare chunks that `_NEEDS_13A` finds.
_NEEDS_13A = re.compile(r"&(?:quot|amp|lt|gt);|<skipped>|\n|[.,]{2}[0-9]")
_WORD_OR_MARK = re.compile(r"(?:[^!-&(-/:-@\[-`{-~]+|(?<=[0-9])[.,](?=[0-9])|(?<![0-9])-)++|.")


@dataclass(frozen=True)
class Tokenizer:
    """Works in two steps, so that the slower one can be done once for each distinct chunk."""

    signature: str
    split: Callable[[str], list[str]]
    """A text into chunks, whose words do not depend on their neighbours."""
    cut: Callable[[str], list[str]] = lambda chunk: [chunk]
    """A chunk into words."""


def words(texts: Sequence[str], language: str) -> list[list[str]]:
    """Each text's words, as BLEU counts them in that language."""
    tokenizer = load_tokenizer(default_tokenizer(language))
    cut = cache(tokenizer.cut)
    return [[word for chunk in tokenizer.split(text) for word in cut(chunk)] for text in texts]


def default_tokenizer(language: str) -> TokenizerName:
    return _OWN_TOKENIZERS.get(language, "char" if language in UNSPACED else "13a")


def choose_tokenizer(language: str, references: Sequence[str]) -> TokenizerName:
    """The language's tokenizer. It is refused if it splits at spaces and the `references` have none."""
    name = default_tokenizer(language)
    sample = "".join(references[:: len(references) // _SAMPLED_TEXTS + 1])
    if name == "13a" and not sample.isascii() and _is_mostly_unspaced(sample):
        raise InputError(
            f"The target language is `{language}`, but the references are in a script written without "
            "spaces, such as Japanese. Write the pair as source-target, as in `en-ja`, "
            "or choose with `--tokenizer` or the `tokenizer` setting."
        )
    return name


def load_tokenizer(name: TokenizerName) -> Tokenizer:
    if name == "13a":
        return Tokenizer(name, _split_13a, _cut_13a)
    if name == "ja-mecab":
        from mteval.engines import mecab

        return Tokenizer(f"ja-mecab-{mecab.version()}", mecab.surfaces)
    tokenize, signature = _from_sacrebleu(name)
    return Tokenizer(signature, lambda text: tokenize(text.rstrip()).split())


def load_sentencepiece(path: Path) -> Tokenizer:
    """The signature names the model by its content."""
    model = open_sentencepiece(path)
    signature = f"spm-{digest_files([path])[:12]}"
    return Tokenizer(signature, lambda text: " ".join(model.encode_as_pieces(text.rstrip())).split())


def _is_mostly_unspaced(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    if len(text.encode(errors="replace")) - len(text) <= letters:  # Each of their letters takes three bytes.
        return False
    import regex

    return 2 * len(regex.findall(_UNSPACED_SCRIPTS, text)) > letters


def _split_13a(text: str) -> list[str]:
    # Its only rule that looks across whitespace joins a word that is hyphenated at a line break.
    text = text.rstrip()
    return [text] if "\n" in text else text.split()


def _cut_13a(chunk: str) -> list[str]:
    if chunk.isalnum():
        return [chunk]
    if not _NEEDS_13A.search(chunk):
        return _WORD_OR_MARK.findall(chunk)
    return _from_sacrebleu("13a")[0](chunk).split()


@cache
def _from_sacrebleu(name: TokenizerName) -> tuple[Callable[[str], str], str]:
    from sacrebleu.metrics.bleu import BLEU

    try:
        bleu = BLEU(tokenize=name)
    except RuntimeError:
        raise InputError(f'The tokenizer `{name}` needs more packages: pip install "sacrebleu[ko]"') from None
    return bleu.tokenizer, bleu.tokenizer_signature
