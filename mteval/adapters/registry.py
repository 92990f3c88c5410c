"""Adapters by name: ours, imported on demand, and those of other packages."""

from pkgutil import resolve_name

from mteval.adapters.base import Adapter
from mteval.engines.plugins import find_plugin, plugin_names
from mteval.errors import InputError, RunError
from mteval.io.settings import suggest

ENTRY_POINT_GROUP = "mteval.adapters"

_BUILT_IN = {
    "azure": "AzureAdapter",
    "command": "CommandAdapter",
    "ctranslate2": "CTranslate2Adapter",
    "deepl": "DeepLAdapter",
    "file": "FileAdapter",
    "google": "GoogleAdapter",
    "http": "HttpAdapter",
    "openai": "OpenAIAdapter",
    "python": "PythonAdapter",
    "transformers": "TransformersAdapter",
}


def adapter_names() -> list[str]:
    return sorted({*_BUILT_IN, *plugin_names(ENTRY_POINT_GROUP)})


def adapter_class(name: str) -> type[Adapter]:
    """The class behind `adapter = name`. A plugin cannot replace a built-in adapter."""
    if name in _BUILT_IN:
        found = resolve_name(f"mteval.adapters.{name}:{_BUILT_IN[name]}")
    else:
        found = find_plugin(ENTRY_POINT_GROUP, name)
    if found is None:
        raise InputError(f"There is no adapter `{name}`. {suggest(name, adapter_names())}")
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise RunError(f"The plugin `{name}` must be a subclass of mteval.adapters.base.Adapter.")
    return found
