"""`mteval collect status`."""

import time
from typing import Annotated

import msgspec
import typer

from mteval.cli.console import print_json, print_table, say
from mteval.cli.options import Json
from mteval.collect.addresses import latest_base_url, organiser_link
from mteval.collect.answers import close_all_overdue
from mteval.collect.people import list_people, progress_of
from mteval.collect.store import open_store
from mteval.project.project import find_project


def status(
    links: Annotated[
        bool, typer.Option("--links", help="Show everyone's private link, and the organiser's.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show how far each person has come."""
    with open_store(find_project().root) as store:
        close_all_overdue(store, time.time())
        people = [
            msgspec.structs.asdict(progress_of(store, person)) | ({"link": person.link} if links else {})
            for person in list_people(store)
        ]
        organiser = {"organiser": organiser_link(store, latest_base_url(store))} if links else {}
    if as_json:
        print_json({"people": people, **organiser})
        return
    if people:
        columns = [key for key in people[0] if key != "condition" or any(person[key] for person in people)]
        print_table(
            [key.replace("_", " ") for key in columns], ([each[key] for key in columns] for each in people)
        )
    say(f"{sum(person['state'] == 'finished' for person in people)} of {len(people)} have finished.")
    if links:
        say(f"The organiser's page: {organiser['organiser']}")
