"""Test sets and outputs in each format, languages, glossaries, and finding a segment again after an edit."""
