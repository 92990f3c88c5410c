"""Where a transformers model is: in a folder, or at one commit of a repository on the Hugging Face Hub."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from mteval.engines.extras import import_extra, library_faults
from mteval.errors import InputError
from mteval.io.digests import digest_files


@dataclass(frozen=True)
class Checkpoint:
    """`location` is an absolute folder, or a hub name if there is a `commit`."""

    location: str
    commit: str | None = None

    def facts(self) -> dict[str, str]:
        """What changes with the content of the model's files, and the libraries that run them."""
        # transformers reads only the top of a folder; earlier checkpoints often lie beneath it.
        files = self.commit or digest_files(sorted(filter(Path.is_file, Path(self.location).iterdir())))
        return {"files": files} | {name: version(name) for name in ("tokenizers", "torch", "transformers")}


def model_path(name: str) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on `~models/mine`, which is only a wrong path."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def local_folder(model: str, root: Path) -> Path | None:
    """The folder that `model` names, existing or not; None if it is a hub name. Asks nothing of the hub."""
    path = model_path(model)
    # A misspelt `models/mine` must not fetch a stranger's model of that name.
    local = model.startswith((".", "~")) or path.is_absolute() or len(path.parts) > 2
    return (root / path).resolve() if local or (root / path.parts[0]).exists() else None


def find_checkpoint(model: str, revision: str | None, root: Path) -> Checkpoint:
    folder = local_folder(model, root)
    if folder is not None:
        _require_model(folder, revision)
    for module in ("torch", "transformers"):
        import_extra(module, "transformers")
    return Checkpoint(model, _hub_commit(model, revision)) if folder is None else Checkpoint(str(folder))


def _require_model(folder: Path, revision: str | None) -> None:
    if (folder / "model.bin").is_file():
        raise InputError(f'{folder} holds a CTranslate2 model. Use `adapter = "ctranslate2"` for it.')
    if not (folder / "config.json").is_file():
        problem = "has no config.json" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"The model {folder} {problem}. Set `model` to a folder written by `save_pretrained`, "
            "or to a name on the Hugging Face Hub."
        )
    if revision is not None:
        raise InputError(f"`revision` is for a model on the hub, but {folder} is a folder. Remove the key.")


@cache
def _hub_commit(model: str, revision: str | None) -> str:
    """Asked once, so that the model loaded is the one that was identified, even if a branch moves."""
    hub = import_extra("huggingface_hub", "transformers")
    with library_faults(f"`{model}` is not a folder, and could not be fetched from the Hugging Face Hub"):
        return Path(hub.hf_hub_download(model, "config.json", revision=revision)).parent.name
