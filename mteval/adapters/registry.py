"""Adapters by name: ours, imported on demand, and those of other packages."""

from pkgutil import resolve_name

from mteval.adapters.base import Adapter
from mteval.engines.plugins import find_plugin, plugin_names
from mteval.errors import InputError, RunError
from mteval.io.settings import suggest

ENTRY_POINT_GROUP = "mteval.adapters"

_BUILT_IN = {
    "azure": "vendors:AzureAdapter",
    "command": "programs:CommandAdapter",
    "ctranslate2": "ctranslate2:CTranslate2Adapter",
    "deepl": "vendors:DeepLAdapter",
    "file": "file:FileAdapter",
    "google": "vendors:GoogleAdapter",
    "http": "http:HttpAdapter",
    "openai": "vendors:OpenAIAdapter",
    "python": "programs:PythonAdapter",
    "transformers": "transformers:TransformersAdapter",
}


def adapter_names() -> list[str]:
    return sorted({*_BUILT_IN, *plugin_names(ENTRY_POINT_GROUP)})


def adapter_class(name: str) -> type[Adapter]:
    """The class behind `adapter = name`. A plugin cannot replace a built-in adapter."""
    if name in _BUILT_IN:
        found = resolve_name(f"mteval.adapters.{_BUILT_IN[name]}")
    else:
        found = find_plugin(ENTRY_POINT_GROUP, name)
    if found is None:
        raise InputError(f"There is no adapter `{name}`. {suggest(name, adapter_names())}")
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise RunError(f"The plugin `{name}` must be a subclass of mteval.adapters.base.Adapter.")
    return found
