"""The `[checks]` table of mteval.toml."""

from mteval.io.settings import Settings


class CheckSettings(Settings, frozen=True, kw_only=True):
    off: tuple[str, ...] = ()
    """The kinds that are not looked for, or `all`."""
