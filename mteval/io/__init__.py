"""Text, tables, settings, the cache and safe writes."""
