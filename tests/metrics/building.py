"""Metrics on a few segments, outside any project."""

import io
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import sentencepiece

from mteval.corpus.corpus import plain_corpus
from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.io.progress import ignore_progress
from mteval.metrics.base import Context
from mteval.metrics.registry import build_metrics


def metrics_on(segments, pair, settings, root=Path(), cache=None, advance=ignore_progress):
    """`cache` is a dict that outlives them."""
    sections = None if cache is None else SimpleNamespace(section=lambda *name: cache)
    workspace = Workspace(root, sections, lambda label, total: nullcontext(advance))
    return build_metrics(Context(plain_corpus("test", pair, segments), segments, settings, workspace))


def train_pieces(path, size, texts):
    model = io.BytesIO()
    lines = iter(texts * 5)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, model_type="bpe", vocab_size=size, minloglevel=2
    )
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def measured(metric, hypotheses):
    return metric.evaluate(Output("system", hypotheses))
