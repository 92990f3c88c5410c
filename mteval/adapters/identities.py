"""The identity of a system whose model is in files that only its user can name."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mteval.adapters.base import Identity
from mteval.io.digests import digest_files, named_files

# Any other file that a command names may be one that it writes, such as a log.
_SCRIPTS = frozenset({".py", ".sh", ".js", ".pl", ".rb", ".jar"})


def identity_with_files(
    facts: Mapping[str, object],
    root: Path,
    model_files: Sequence[str],
    *,
    command: Sequence[str] = (),
    function: str | None = None,
) -> Identity:
    """`model_files` stand in for a version, so the code that runs the model counts with them."""
    if not model_files:
        return Identity(facts)
    program = [root / part for part in command[:1]]
    code = [
        path for path in named_files(root, command, function) if path.suffix in _SCRIPTS or path in program
    ]
    digest = digest_files([*(root / name for name in model_files), *code])
    return Identity({**facts, "model_files": digest}, pins_model=True)
