"""Processes, HTTP and model loading."""
