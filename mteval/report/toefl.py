"""A reading study's results and notes in words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mteval.toefl.model_reading import ModelReading


def describe_reading(reading: "ModelReading") -> str:
    """A model reader's result as one phrase for a log or a report."""
    caveat = "" if reading.gain.low > 0 else "; not clearly better with the passage"
    return (
        f"model-read accuracy {reading.accuracy:.1f}% ({reading.low:.1f} to {reading.high:.1f}), "
        f"{reading.no_passage:.1f}% with no passage{caveat}; read by {reading.reader}"
    )
