"""sacrebleu's test sets, through its own downloader and cache."""

from pathlib import Path
from typing import Any

from sacrebleu.dataset import DATASETS

from mteval.corpus.formats import SACREBLEU, Content
from mteval.corpus.languages import Pair, language_code
from mteval.corpus.units import Unit
from mteval.errors import InputError, RunError
from mteval.io.settings import suggest
from mteval.io.text import read_aligned, read_lines


def read_named_set(name: str, pair: Pair) -> Content:
    """The sources and the references that `sacrebleu -t NAME` scores against, with documents and domains."""
    if name not in DATASETS:
        raise InputError(f"sacrebleu has no test set `{name}`. {suggest(name, DATASETS)}")
    dataset: Any = DATASETS[name]
    pairs = [each for each in dataset.langpairs if "-".join(map(language_code, each.split("-"))) == str(pair)]
    if not pairs:
        raise InputError(f"sacrebleu's {name} has no {pair}. Its pairs are: {', '.join(dataset.langpairs)}.")
    try:
        files = dict(zip(dataset.fieldnames(pairs[0]), dataset.get_files(pairs[0]), strict=True))
        reference_files = dataset.get_reference_files(pairs[0])
    except (Exception, SystemExit) as error:  # It exits on a wrong checksum, after saying so.
        raise RunError(
            f"sacrebleu could not fetch {name} ({type(error).__name__}: {error}). Without a network, "
            "set SACREBLEU to a folder into which it has been downloaded."
        ) from None
    sources = read_lines(Path(files["src"]))
    references = [read_aligned(Path(file), len(sources)) for file in reference_files]
    documents, tags = (
        read_aligned(Path(files[field]), len(sources)) if field in files else [""] * len(sources)
        for field in ("docid", "domain")
    )
    rows = enumerate(zip(sources, documents, tags, *references, strict=True), 1)
    units = [
        Unit(str(n), None, n, source, tuple(targets), "translated", document or None, tag or None)
        for n, (source, document, tag, *targets) in rows
    ]
    return Content(SACREBLEU + name, units=units)
