"""Moved to `reader`."""

from mteval.toefl.reader import build_reader as build_reader
