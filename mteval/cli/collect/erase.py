"""`mteval collect erase`."""

from typing import Annotated

import typer

from mteval.cli.collect.names import shown
from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Json
from mteval.collect.erasure import erase_person, identify
from mteval.collect.store import open_store
from mteval.project.project import find_project


def erase(
    person: Annotated[str, typer.Argument(help="The person's id, such as L007, or their link.")],
    as_json: Json = False,
) -> None:
    """Erase one person's data for good.

    It goes from the store and from exported tables, and their link stops working.
    """
    root = find_project().root
    with open_store(root) as store:
        erasure = erase_person(store, root, identify(store, person))
    if as_json:
        print_json(erasure)
    else:
        say(f"Erased {erasure.role} {erasure.id} of {erasure.corpus} (answers: {erasure.answers:,}).")
        for path in erasure.exports:
            say(f"Removed their rows from {shown(path)}.")
    for path in erasure.edited:
        warn(f"{shown(path)} was edited, so it is left alone. Remove {erasure.id} from it yourself.")
    warn("Copies and backups that you made are not touched.")
