"""`mteval collect`: give tests to learners, readers and judges in the browser."""

from typing import TYPE_CHECKING, Any

import msgspec
from click import Choice, IntRange, argument, option

from mteval import collect
from mteval.cli import options
from mteval.cli.console import print_json, print_notes, print_table, say, warn
from mteval.cli.main import Commands
from mteval.cli.options import flag, folder, repeated
from mteval.collect.people import DEFAULT_PORT, LOOPBACK
from mteval.collect.store import FOLDER
from mteval.collect.tasks import SCORE_MONTHS
from mteval.report.collect import erasure_warnings, invited_sentence, next_step, shown

if TYPE_CHECKING:
    from mteval.collect.server import Serving

app = Commands()


@app.command
@argument("corpus", help="A corpus, for learners or judges, or a study, for readers.")
@option("--count", type=int, required=True, metavar="N", help="How many people to invite.")
@option("--base-url", metavar="URL", help="The address at which people reach the server. It is remembered.")
@repeated(
    "--judge",
    metavar="SYSTEM",
    help="Invite judges, who compare this system with the learners. Repeat for more.",
)
@option("--per-person", type=int, metavar="N", help="Sentences for each learner, or pairs for each judge.")
@option("--time-limit", type=int, metavar="SECONDS", help="The time allowed for each sentence or passage.")
@options.exam
@option(
    "--score-months",
    type=int,
    metavar="N",
    help=f"How many months old a learner's score may be. Default: {SCORE_MONTHS}.",
)
@option("--condition", metavar="NAME", help="These readers' condition, such as `prize`.")
@option("--notice", default="", help="Your own text for the consent page, such as whom to contact.")
@options.as_json
def invite(as_json: bool, **given: Any) -> None:
    """Invite people, and print a private link for each.

    Their texts are frozen now, so later edits of the corpus or study do not change what they see.
    """
    invited = collect.invite(**given)
    if as_json:
        print_json({"corpus": invited.corpus, "role": invited.role, "invitations": invited.invitations})
    else:
        say("\n".join(each.link for each in invited.invitations))
    warn(invited_sentence(invited))
    print_notes(invited.notes)
    warn("Next: mteval collect serve")


@app.command
@option("--port", type=IntRange(0, 65_535), metavar="N", help=f"Default: the links' port, or {DEFAULT_PORT}.")
@option("--host", default=LOOPBACK, metavar="ADDRESS", help="The address to listen on.")
@options.as_json
def serve(port: int | None, host: str, as_json: bool) -> None:
    """Serve every invitation of the project, until Ctrl-C. Answers are saved as they come."""

    def announce(serving: "Serving") -> None:
        print_notes(serving.notes)
        if as_json:
            print_json({"url": serving.url, "organiser": serving.organiser})
        else:
            say(f"Serving at {serving.url}. Stop with Ctrl-C.")
            say(f"The progress page, which is private: {serving.organiser}")

    collect.serve(port=port, host=host, ready=announce)


@app.command
@flag("--links", help="Also show everyone's private link, and the progress page's.")
@options.as_json
def status(links: bool, as_json: bool) -> None:
    """Show how far each person has come."""
    current = collect.status()
    people = [
        msgspec.structs.asdict(person) | ({"link": link} if links else {})
        for person, link in zip(current.people, current.links, strict=True)
    ]
    if as_json:
        print_json({"people": people} | ({"organiser": current.organiser} if links else {}))
        return
    if people:
        columns = [key for key in people[0] if key != "condition" or any(person[key] for person in people)]
        print_table(
            [key.replace("_", " ") for key in columns], ([each[key] for key in columns] for each in people)
        )
    say(f"{sum(person.state == 'finished' for person in current.people)} of {len(people)} have finished.")
    if links:
        say(f"The progress page: {current.organiser}")


@app.command
@argument("corpus", required=False, help="A corpus or study. By default, all of them.")
@folder("--output", help=f"The folder for the tables, in place of {FOLDER}/CORPUS.")
@option("--format", type=Choice(["csv", "tsv", "xlsx"]), default="csv", help="The kind of file.")
@flag("--finished", help="Leave out those who have not finished.")
@options.as_json
def export(as_json: bool, **given: Any) -> None:
    """Write the answers so far as tables.

    They are read by `toeic calibrate`, `toeic paired` and `toefl score`.
    """
    exported = collect.export(**given)
    print_notes(exported.notes)
    steps = [next_step(step) for step in exported.next]
    if as_json:
        print_json({"files": exported.files, "next": steps})
        return
    for file in exported.files:
        say(f"Wrote {shown(file.path)} (rows: {file.rows:,}).")
    for step in steps:
        say("\n" + "\n    ".join(step.values()))


@app.command
@argument("person", help="The person's id, such as L007, or their link.")
@options.as_json
def erase(person: str, as_json: bool) -> None:
    """Erase one person's data for good.

    It goes from the store and from exported tables, and their link stops working.
    """
    erasure = collect.erase(person)
    if as_json:
        print_json(erasure)
    else:
        say(f"Erased {erasure.role} {erasure.id} of {erasure.corpus} (answers: {erasure.answers:,}).")
        for path in erasure.exports:
            say(f"Removed their rows from {shown(path)}.")
    warn("\n".join(erasure_warnings(erasure)))
