"""What other packages add through entry points."""

from importlib.metadata import entry_points
from typing import Any

from mteval.errors import RunError


def plugin_names(group: str) -> list[str]:
    return sorted(entry_points(group=group).names)


def find_plugin(group: str, name: str) -> Any | None:
    """The object that an installed package offers as `name` in `group`, or None if none does."""
    offers = {entry.value: entry for entry in entry_points(group=group, name=name)}
    if not offers:
        return None
    if len(offers) > 1:
        raise RunError(f"Several packages offer `{name}` in {group}: {', '.join(sorted(offers))}. Keep one.")
    [entry] = offers.values()
    try:
        return entry.load()
    except Exception as error:
        raise RunError(
            f"The plugin `{name}` ({entry.value}) does not load: {type(error).__name__}: {error}"
        ) from None
