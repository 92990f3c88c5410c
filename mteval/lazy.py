"""Public names that are imported on first use, so that a command loads only what it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_getattr(package: str, homes: Mapping[str, list[str]]) -> Callable[[str], object]:
    """A `__getattr__` for `package`. `homes` maps each module to the names that come from it.

    The names that `homes` gives for the package itself are its subpackages.
    """

    def find(name: str) -> object:
        for home, names in homes.items():
            if name in names:
                if home == package:
                    return import_module(f"{package}.{name}")
                return getattr(import_module(home), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
