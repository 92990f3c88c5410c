"""The TOEFL-style score of tonight's text, as a metric of every study that people have read."""

from mteval.metrics.base import Context, Metric


def build(context: Context) -> Metric | None:
    return None
