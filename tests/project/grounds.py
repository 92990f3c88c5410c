"""The typed reasons and notes of a run or a comparison, as `--json` gives them."""


def reasons(record):
    return {reason["kind"]: reason for reason in record["grounds"]["reasons"]}


def notes(record):
    return {note["kind"]: note for note in record["grounds"]["notes"]}
