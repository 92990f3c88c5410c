"""`mteval collect`: give tests to learners, readers and judges in the browser."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from mteval import collect
from mteval.cli.console import print_json, print_notes, print_table, say, warn
from mteval.cli.options import Json
from mteval.collect.people import DEFAULT_PORT, LOOPBACK
from mteval.collect.store import FOLDER
from mteval.collect.tasks import SCORE_MONTHS
from mteval.report.collect import erasure_warnings, invited_sentence, next_step, shown

if TYPE_CHECKING:
    from mteval.collect.server import Serving

app = typer.Typer()


@app.command()
def invite(
    corpus: Annotated[str, typer.Argument(help="A corpus, for learners or judges, or a study, for readers.")],
    count: Annotated[int, typer.Option(help="How many people to invite.")],
    base_url: Annotated[
        str | None, typer.Option(help="The address at which people reach the server. It is remembered.")
    ] = None,
    judge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SYSTEM", help="Invite judges, who compare this system with the learners. Repeatable."
        ),
    ] = None,
    per_person: Annotated[
        int | None, typer.Option(help="Give each learner this many sentences, or each judge this many pairs.")
    ] = None,
    time_limit: Annotated[
        int | None, typer.Option(help="Seconds allowed for each sentence or passage.")
    ] = None,
    exam: Annotated[
        tuple[str, float, float, float] | None,
        typer.Option(
            metavar="NAME LOW HIGH STEP", help="The exam to ask for in place of TOEIC, as in IELTS 0 9 0.5."
        ),
    ] = None,
    score_months: Annotated[
        int | None,
        typer.Option(help=f"How many months old a learner's score may be. [default: {SCORE_MONTHS}]"),
    ] = None,
    condition: Annotated[str | None, typer.Option(help="These readers' condition, such as `prize`.")] = None,
    notice: Annotated[
        str, typer.Option(help="Your own text for the consent page, such as whom to contact.")
    ] = "",
    as_json: Json = False,
) -> None:
    """Invite people, and print a private link for each.

    Their texts are frozen now, so later edits of the corpus or study do not change what they see.
    """
    invited = collect.invite(
        corpus,
        count,
        base_url=base_url,
        judge=judge or (),
        per_person=per_person,
        time_limit=time_limit,
        exam=exam,
        score_months=score_months,
        condition=condition,
        notice=notice,
    )
    if as_json:
        print_json({"corpus": invited.corpus, "role": invited.role, "invitations": invited.invitations})
    else:
        say("\n".join(each.link for each in invited.invitations))
    warn(invited_sentence(invited))
    print_notes(invited.notes)
    warn("Next: mteval collect serve")


@app.command()
def serve(
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65_535, help=f"The port to listen on. By default the links', or {DEFAULT_PORT}."
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK,
    as_json: Json = False,
) -> None:
    """Serve every invitation of the project, until Ctrl-C. Answers are saved as they come."""

    def announce(serving: "Serving") -> None:
        print_notes(serving.notes)
        if as_json:
            print_json({"url": serving.url, "organiser": serving.organiser})
        else:
            say(f"Serving at {serving.url}. Stop with Ctrl-C.")
            say(f"The progress page, which is private: {serving.organiser}")

    collect.serve(port=port, host=host, ready=announce)


@app.command()
def status(
    links: Annotated[
        bool, typer.Option("--links", help="Also show everyone's private link, and the progress page's.")
    ] = False,
    as_json: Json = False,
) -> None:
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


@app.command()
def export(
    corpus: Annotated[str | None, typer.Argument(help="A corpus or study. By default, all of them.")] = None,
    output: Annotated[
        Path | None, typer.Option(help=f"The folder for the tables, in place of {FOLDER}/CORPUS.")
    ] = None,
    suffix: Annotated[
        Literal["csv", "tsv", "xlsx"], typer.Option("--format", help="The kind of file.")
    ] = "csv",
    finished: Annotated[
        bool, typer.Option("--finished", help="Leave out those who have not finished.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write the answers so far as tables.

    They are read by `toeic calibrate`, `toeic paired` and `toefl score`.
    """
    exported = collect.export(corpus, output=output, format=suffix, finished=finished)
    print_notes(exported.notes)
    steps = [next_step(step) for step in exported.next]
    if as_json:
        print_json({"files": exported.files, "next": steps})
        return
    for file in exported.files:
        say(f"Wrote {shown(file.path)} (rows: {file.rows:,}).")
    for step in steps:
        say("\n" + "\n    ".join(step.values()))


@app.command()
def erase(
    person: Annotated[str, typer.Argument(help="The person's id, such as L007, or their link.")],
    as_json: Json = False,
) -> None:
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
