"""Moved to `mteval.cli.toefl`."""

from mteval.cli.toefl import print_study as print_study
