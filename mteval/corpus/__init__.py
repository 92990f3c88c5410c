"""Test sets in each format, their languages, and finding a segment again after an edit."""
