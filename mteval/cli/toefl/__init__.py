"""`mteval toefl`: design, audit and score a reading study."""

import typer

from mteval.cli.toefl.audit import audit
from mteval.cli.toefl.convert import convert
from mteval.cli.toefl.design import design
from mteval.cli.toefl.power import power
from mteval.cli.toefl.read import read
from mteval.cli.toefl.results import print_study as print_study
from mteval.cli.toefl.score import score

app = typer.Typer()
for command in (power, audit, design, score, convert, read):
    app.command()(command)
