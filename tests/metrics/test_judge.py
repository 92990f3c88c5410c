"""The judge, with a stand-in server that objects to planted words."""

import json

import pytest

import mteval
from tests.adapters.servers import Server, chat_reply
from tests.project.conftest import project  # noqa: F401

FAULTS = {"zebra": "minor", "quick": "Major", "vexed": "critical"}


def texts_of(request):
    return json.loads(request.json["messages"][0]["content"].splitlines()[-1])


def stand_in(request):
    translation = texts_of(request)["translation"]
    if "baffling" in translation:
        return chat_reply("I would rather not say.")
    errors = [
        {"span": w, "severity": s, "reason": f"<b>{w}</b> is wrong"}
        for w, s in FAULTS.items()
        if w in translation
    ]
    return chat_reply(f"Here it is:\n```json\n{json.dumps({'errors': errors})}\n```")


@pytest.fixture
def server():
    with Server(stand_in) as running:
        yield running


@pytest.fixture
def judged(project, server):  # noqa: F811
    def define(more=""):
        settings = f'[metrics.judge]\nmodel = "m"\nbase_url = "{server.url}/v1"\n{more}'
        project.write("mteval.toml", f'[checks]\noff = ["all"]\n[metrics]\nnames = ["judge"]\n{settings}')
        return project

    return define


def test_errors_are_weighed_and_marked_and_what_cannot_be_judged_is_counted(judged):
    folder = judged()
    folder.system(["a zebra", "quick zebra", "vexed quick", "", "baffling", *folder.references[5:]])

    [run] = mteval.run(folder.root).runs

    assert [line.scores.get("judge") for line in run.segments[:6]] == [96, 76, 0, 0, None, 100]
    assert run.header.scores["judge"].score == pytest.approx((96 + 76 + 95 * 100) / 99)
    assert [(c.severity, c.span) for c in run.segments[1].comments] == [("minor", (6, 11)), ("major", (0, 5))]
    assert [note.segments for note in run.header.verdict.notes if note.kind == "gate.unreviewed"] == [("5",)]


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('It keeps {name}. {"errors": [{"severity": "major"}]} Mind {it}.', 80),
        ('{"errors": [{"severity": "major", "span": null, "reason": null}]}', 80),
        ('It says {"errors": []}, but {"errors": [{"severity": "major"}]}', None),
        ('{"errors": [{"severity": "major"}, {"sever', None),
    ],
)
def test_a_reply_counts_if_it_holds_exactly_one_answer(project, reply, score):  # noqa: F811
    with Server(lambda request: chat_reply(reply)) as server:
        settings = f'[metrics.judge]\nmodel = "m"\nbase_url = "{server.url}/v1"'
        project.write("mteval.toml", f'[metrics]\nnames = ["chrf", "judge"]\n{settings}')

        [run] = mteval.run(project.root).runs

    assert run.segments[0].scores.get("judge") == score


def test_a_fall_regresses_with_the_judges_reasons_which_are_withheld_like_the_text(judged):
    folder = judged()
    folder.release()
    folder.system(folder.output(2))

    shown = folder("run")
    folder.corpus(folder.sources, folder.references, settings="withhold_text = true")
    withheld = folder("run")

    assert (shown.code, "quick</b> is wrong" in shown.stdout) == (1, True)
    files = [path.read_text("utf-8") for path in (folder.root / "results").glob("*.*")]
    assert (withheld.code, any("is wrong" in text for text in (withheld.stdout, *files))) == (1, False)


def test_it_needs_no_references_and_sends_them_only_if_allowed(judged, server):
    judged().run()
    judged("use_references = false").run()
    assert ["references" in texts_of(server.requests[n]) for n in (0, -1)] == [True, False]

    folder = judged()
    folder.write("corpora/c/corpus.toml", 'pair = "ja-en"\nsource = "s"')
    assert folder.run()[1]["scores"]["judge"]["score"] == 96
    assert folder("check").code == 0


@pytest.mark.parametrize(("setting", "requests"), [("", 200), ('version = "1"', 100)])
def test_replies_are_kept_only_for_a_model_with_a_version(judged, server, setting, requests):
    folder = judged(setting)
    folder.release()
    folder.run()

    assert len(server.requests) == requests


@pytest.mark.parametrize(("before", "after", "code"), [(0, 10, 0), (0, 11, 3), (40, 45, 0), (60, 60, 3)])
def test_a_gated_judge_that_read_too_little_never_passes_a_candidate(judged, before, after, code):
    folder = judged()
    folder.system(["baffling"] * before + folder.output(1)[before:])
    folder.release()
    folder.system(["baffling"] * after + folder.output(1)[after:])

    assert folder.run()[0] == code


def test_a_span_marks_the_same_words_among_inline_codes(judged):
    folder, text = judged(), '<x id="1"/>a <g id="2">zebra</g>'
    folder.corpus(['<x id="1"/>一頭の<g id="2">馬</g>'], ['<x id="1"/>a <g id="2">horse</g>'])
    folder.system([text])

    [comment] = mteval.run(folder.root).runs[0].segments[0].comments

    assert text[slice(*comment.span)] == "zebra"
