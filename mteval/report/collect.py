"""The wording of `mteval collect`: its notes, and the steps that follow an export."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from mteval.reasons import Note
from mteval.report.wording import Sentences, counted, sentence

if TYPE_CHECKING:
    from mteval.collect.erasure import Erasure
    from mteval.collect.invitations import Invited

_TASKS = {"learner": "sentence", "reader": "passage", "judge": "pair"}
_ORIGINS = {
    "collected": "collected here",
    "panel": "of the corpus's panel",
    "simulated": "of the corpus's simulated panel",
}
_COMMANDS = {
    "collect.calibrate": (
        "mteval toeic calibrate {folder} --learners {learners} --answers {path} --output {scale}"
    ),
    "collect.place": "mteval toeic paired --learners {learners} --judgments {path}",
    "collect.place-on-panel": "mteval toeic paired {folder} --judgments {path}",
    "collect.score": "mteval toefl score {path} --study {subject}",
    "collect.score-marked": "mteval toefl score {path}",
}


def shown(path: Path) -> str:
    """The path as it can be typed in the current folder."""
    whole = path.absolute()
    return shlex.quote(str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole))


def invited_sentence(invited: "Invited") -> str:
    first, last = invited.invitations[0], invited.invitations[-1]
    who = f"{invited.role} {first.id}" if first is last else f"{invited.role}s {first.id} to {last.id}"
    tasks = counted(max(each.tasks for each in invited.invitations), _TASKS[invited.role])
    width = max(len(each.id) for each in invited.invitations)
    links = (f"  {each.id:<{width}}  {each.link}" for each in invited.invitations)
    return "\n".join([f"Invited {who}, with {tasks} each. Give everyone their own link:", *links])


def erasure_warnings(erasure: "Erasure") -> list[str]:
    edited = [
        f"{shown(path)} was edited, so it is left alone. Remove {erasure.id} from it yourself."
        for path in erasure.edited
    ]
    return [*edited, "Copies and backups that you made are not touched."]


def next_step(step: Note) -> dict[str, str]:
    """A step's `purpose`, with the `command` to run or the `settings` to paste, if it has either."""
    worded = {"purpose": sentence(step)}
    if step.kind in _COMMANDS:
        paths = {name: shown(value) for name, value in step.figures.items() if isinstance(value, Path)}
        worded["command"] = _COMMANDS[step.kind].format(subject=shlex.quote(step.subject), **paths)
        if step.figures.get("encoding", "utf-8") != "utf-8":  # The corpus's encoding is not the exports'.
            worded["command"] += " --encoding utf-8"
        if exam := step.figures.get("exam"):
            worded["command"] += f" --exam {shlex.quote(exam.name)} {exam.low:g} {exam.high:g} {exam.step:g}"
    if step.kind == "collect.name-scale":
        worded["settings"] = f'scale = "{step.figures["scale"]}"'
    return worded


def _judged(note: Note) -> str:
    systems, origin = ", ".join(note.figures["systems"]), _ORIGINS[note.figures["origin"]]
    return f"Judges compare {systems} with the learners {origin} ({note.figures['learners']})."


def _name_scale(note: Note) -> str:
    place = f", in place of its {note.figures['replaces']}" if note.figures["replaces"] else ""
    return f"To use it in `mteval run`, put this in {shown(note.figures['path'])}{place}:"


SENTENCES: Sentences = {
    "collect.learners-per-sentence": (
        "Sentences in use so far: {in_use:,} of {sentences:,}, with {learners:.1f} learners each on average. "
        "More come into use as you invite more learners."
    ),
    "collect.judged": _judged,
    "collect.walkovers": (
        "Pairs with a blank, or with the same text twice, need no judge ({pairs:,}). They are exported too."
    ),
    "collect.corrected-keys": "{subject}: {table} is marked by the corrected key (questions: {questions}).",
    "collect.long-test": "That is a long test. With --per-person N, each person gets a subset.",
    "collect.earlier-design": (
        "Readers of an earlier design keep their links and texts. Their answers are exported apart."
    ),
    "collect.local-links": (
        "These links work on this computer only. For other people's devices, see --base-url."
    ),
    "collect.unencrypted-links": (
        "These links are not HTTPS, so others on the network can read them and the answers."
    ),
    "collect.unencrypted-server": (
        "Other machines can connect, without encryption. Prefer an HTTPS proxy on this machine."
    ),
    "collect.other-port": "The newest links expect the server on port {linked}, not {port}.",
    "collect.corpus-gone": (
        "corpora/{subject} is gone, so its answers are not exported. Put it back under that name."
    ),
    "collect.unfinished-left-out": "{subject}: those who have not finished ({people}) are left out.",
    "collect.unfinished-included": (
        "{subject}: those who have not finished ({people}) are included as far as they came; "
        "--finished leaves them out."
    ),
    "collect.sentences-changed": (
        "{subject}: left out {rows} {table} on sentences that were since edited or removed."
    ),
    "collect.not-ignored": lambda note: (
        f"{shown(note.figures['path'])} will hold people's answers. Keep them out of git."
    ),
    "collect.remove-simulated": lambda note: (
        f"Remove the simulated [panel] from {shown(note.figures['path'])}, "
        "or the scale will be called simulated."
    ),
    "collect.calibrate": "Fit a scale. It names no learner, so it can be committed:",
    "collect.name-scale": _name_scale,
    "collect.place": "Place the judged systems:",
    "collect.place-on-panel": "Place the judged systems:",
    "collect.score": "Score the readers:",
    "collect.score-marked": "Score the readers of the earlier design {design}, whose answers come marked:",
}
