"""Outputs from files of any format, each paired with the segments of its test set."""

from collections.abc import Sequence
from pathlib import Path

from mteval.corpus.corpus import Corpus, is_many, load_plain, plain_corpus
from mteval.corpus.formats import Content, read_content
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output
from mteval.errors import InputError
from mteval.io.settings import require_lists
from mteval.io.text import STDIN, aligned, file_names, filled_length


def load_outputs(
    files: Sequence[str | Path],
    references: Sequence[str | Path],
    pair: str,
    source: str | Path | None = None,
    encoding: str = "utf-8",
) -> tuple[Corpus, list[Output]]:
    """A test set and its outputs, outside any project. Bilingual outputs can be their own test set."""
    require_lists(files=files, references=references)
    if [*map(Path, [*files, *references, source or ""])].count(STDIN) > 1:
        raise InputError("`-` stands for standard input, which can be only one of the files.")
    paths, languages = list(map(Path, files)), parse_pair(pair)
    contents = [read_content(path, "output", languages, encoding) for path in paths]
    named = dict(zip(file_names(paths), contents, strict=True))
    bilingual = [content for content in contents if any(unit.source for unit in content.units or ())]
    if bilingual and not (references or source):
        from mteval.corpus.pairing import own_test_set

        return own_test_set(plain_corpus(bilingual[0].name, languages, ()), named)
    longest = max(
        (len(content.units or ()) or filled_length(content.lines) for content in contents), default=0
    )
    corpus = load_plain(pair, references, source, encoding, longest)
    if bilingual and not any(segment.source for segment in corpus.segments):
        from mteval.corpus.pairing import with_sources

        corpus = with_sources(corpus, bilingual[0])
    return corpus, [complete(_paired(name, content, corpus), corpus) for name, content in named.items()]


def read_output(path: Path, corpus: Corpus, encoding: str = "utf-8") -> Output:
    """A segment that the file lacks is one of the output's `failures`."""
    return _paired(file_names([path])[0], read_content(path, "output", corpus.pair, encoding), corpus)


def complete(output: Output, corpus: Corpus) -> Output:
    """Refuses an output that lacks segments: scores of different segments cannot be compared."""
    if output.failures:
        ids = [corpus.segments[row].id for row in output.failures]
        raise InputError(
            f"{next(iter(output.failures.values()))}. It lacks {len(ids):,} of the test set's "
            f"{len(corpus.segments):,} segments: {', '.join(ids[:10])}{' ...' * (len(ids) > 10)}. "
            "Translate today's test set, and keep a unit with an empty target where there is no translation."
        )
    return output


def require_same_units(baseline: Output, candidates: Sequence[Output]) -> None:
    """A few units may have been deleted since. Many are a broken export, behind which a fall could hide."""
    total = int(baseline.translated.sum())
    for candidate in candidates:
        lost = int((baseline.translated & ~candidate.translated).sum())
        if is_many(lost, total):
            raise InputError(
                f"{candidate.name} lacks {lost:,} of the {total:,} units of {baseline.name}. "
                "Export it again, or give the units that both should have with `--source`."
            )


def _paired(name: str, content: Content, corpus: Corpus) -> Output:
    if content.units is None and len(corpus.units) in (0, len(corpus.segments)):
        return Output(name, aligned(content.lines, len(corpus.segments), content.name))
    from mteval.corpus.pairing import paired_output

    return paired_output(name, content, corpus)
