"""A system's definition: the keys that every system has, and its adapter's own."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from mteval import __version__
from mteval.adapters.base import Adapter
from mteval.adapters.registry import adapter_class
from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import Pair, parse_pair
from mteval.errors import InputError
from mteval.io.settings import NonNegative, Settings, convert_settings, read_toml
from mteval.io.text import file_name

Price = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class SystemSettings(Settings, frozen=True, kw_only=True):
    adapter: str
    pair: str
    corpora: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] | None = None
    baseline: str | None = None
    gate: bool = True
    reuse: bool = False
    version: str | int | None = None
    max_failed: NonNegative = 0
    prices: dict[Literal["characters", "input_tokens", "output_tokens"], Price] = msgspec.field(
        default_factory=dict
    )
    """The price of a million of each unit, in any one currency."""

    def __post_init__(self) -> None:
        parse_pair(self.pair)


@dataclass(frozen=True)
class System:
    name: str
    pair: Pair
    adapter: Adapter
    settings: SystemSettings

    @property
    def baseline_name(self) -> str:
        return self.settings.baseline or self.name

    def view_of(self, corpus: Corpus) -> Corpus:
        """The corpus as the adapter gets it: a script or region in the system's pair outranks its own."""
        return replace(corpus, pair=self.pair.within(corpus.pair))

    def output_key(self, root: Path, corpus: Corpus) -> str:
        """A digest of all that decides how this system translates, apart from a source and its context."""
        identity = self.adapter.identity(root)
        if self.settings.reuse and not identity.pins_model and self.settings.version is None:
            raise InputError(
                f"systems/{self.name}.toml has `reuse = true`, but nothing shows when its model changes. "
                'Add `version = "..."`, and change it with the system.'
            )
        pair = self.view_of(corpus).pair
        languages = [str(pair.source_tag), str(pair.target_tag)]
        facts = [__version__, self.name, self.settings.adapter, languages, self.settings.version]
        content = msgspec.json.encode([*facts, identity.facts], order="deterministic", enc_hook=str)
        return hashlib.sha256(content).hexdigest()


def system_name(path: Path) -> str:
    return file_name(path).removesuffix(".toml")


def load_system(path: Path) -> System:
    values = read_toml(path)
    if isinstance(values.get("version"), float):
        values["version"] = read_toml(path, parse_float=str)["version"]  # As typed: 1.10 is not 1.1.
    common = SystemSettings.__struct_fields__
    shared = {key: value for key, value in values.items() if key in common}
    own = {key: value for key, value in values.items() if key not in common}
    if not isinstance(values.get("adapter"), str):
        raise InputError(f'{path} needs the key `adapter`, as in `adapter = "command"`.')
    try:
        kind = adapter_class(values["adapter"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    adapter = convert_settings(own, kind, str(path), also=common)
    settings = convert_settings(shared, SystemSettings, str(path))
    return System(system_name(path), parse_pair(settings.pair), adapter, settings)
