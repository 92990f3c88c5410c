"""What systems, metrics and readers run on: processes, HTTP, chat, models and keys."""
