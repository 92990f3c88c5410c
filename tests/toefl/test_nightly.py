"""From a study that people have read, through changed text, to an estimate and a top-up wave."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

import mteval
from mteval import InputError, toefl
from mteval.io.sheets import write_table
from mteval.report.toefl import run_score_cell
from mteval.toefl.designs import load_design, read_design
from scripts.benchmarks.toefl_nightly import READERS, estimates, waves
from tests.adapters.servers import Response, Server
from tests.files import FORMATS, toml, write, write_all

PASSAGES, QUESTIONS = 8, 4
COLUMNS = ("examinee", "passage", "question", "choice", "design")


def text(facts):
    """A first paragraph that gives the answers to so many of its passage's questions."""
    return "答え:" + "".join(f"問{n}は赤。" for n in range(facts))


class Lab:
    """A project whose readers, people and model alike, are right just where the text gives the answer."""

    def __init__(self, root):
        self.root, self.folder = root, root / "corpora/s"
        write(root / "mteval.toml", "")
        write(self.folder / "study.toml", toml(pair="en-ja", responses=["1.csv", "2.csv", "3.csv"]))
        questions = "".join(
            "[[questions]]\n" + toml(text=f"問{n}", options=["赤", "青"], answer="A")
            for n in range(QUESTIONS)
        )
        for p in range(PASSAGES):
            passage = toml(source=f"Facts {p}.\n\nThe end.", control=f"{text(4)}{p}\n\n終。")
            write(self.folder / f"passages/p{p}.toml", passage + questions)
        self.translate("mt", [3] * PASSAGES)
        self.translate("weak", [1, 2] * 4)

    def translate(self, system, facts):
        lines = [line for p, count in enumerate(facts) for line in (f"{text(count)}{p}。", "終わり。")]
        settings = toml(adapter="file", pair="en-ja", path=f"{system}.txt")
        write_all(self.root, {f"systems/{system}.toml": settings, f"{system}.txt": lines})

    def read(self, name, miss=0):
        """The newest booklets are answered, by readers who `miss` so many answers that the text gives."""
        design = load_design(self.folder)
        rows = [
            (
                booklet.reader,
                passage.id,
                question.id,
                "AB"[f"問{n + miss}は" not in paragraphs[0]],
                design.fingerprint,
            )
            for booklet in design.latest_booklets
            for passage, paragraphs in design.pages(booklet)
            for n, question in enumerate(passage.questions)
        ]
        write_table(self.folder / name, COLUMNS, rows)

    def run(self, system="mt"):
        return mteval.run(self.root, systems=[system]).runs[0].header.toefl

    def score(self):
        return toefl.score(sorted(self.folder.glob("?.csv")))

    def use_reader(self, server):
        write(
            self.root / "mteval.toml",
            "[reader]\n" + toml(model="m", base_url=f"{server.url}/v1", version="1"),
        )

    def report(self):
        html = (self.root / "results/report.html").read_text("utf-8")
        return html[html.index('<section id="reading">') :].partition("</section>")[0]


def choose(colour_for):
    def respond(request):
        prompt = request.json["messages"][0]["content"]
        letter = re.search(rf"([AB])\. {colour_for(prompt)}", prompt)[1]
        return Response({"choices": [{"message": {"content": letter}, "finish_reason": "stop"}]})

    return respond


def from_the_text(prompt):
    return "赤" if re.search(r"Question: (問\d)", prompt)[1] + "は" in prompt else "青"


@pytest.fixture
def lab(tmp_path):
    made = Lab(tmp_path)
    toefl.design(made.folder, readers=12)
    made.read("1.csv")
    return made


def accuracies(result):
    return {system.name: system.accuracy for system in result.systems}


def test_a_study_that_nobody_has_read_has_no_score(tmp_path):
    assert Lab(tmp_path).run() is None


def test_the_text_that_people_read_has_their_score(lab):
    found, [people] = lab.run(), [each for each in lab.score().systems if each.name == "mt"]

    assert (found.segments, found.changed, found.estimated, found.readers_due) == (16, 0, False, 0)
    assert (found.score, found.low, found.high, found.last_score) == (
        people.score,
        people.low,
        people.high,
        people.score,
    )
    assert "earlier text" not in lab.report()


def test_a_text_that_nobody_read_has_no_score_anywhere(lab, cli):
    before = lab.run().score
    write(
        lab.root / "mt.txt", ["翻訳できません。"] * 12 + (lab.root / "mt.txt").read_text("utf-8").split()[12:]
    )

    log, [run] = cli("run", "--system", "mt").stdout, cli("run", "--system", "mt", "--json").json["runs"]

    expected = {"segments": 16, "changed": 12, "score": None, "low": None, "high": None, "estimated": False}
    assert run["toefl"] == run["toefl"] | expected | {"last_score": before, "band": None, "readers_due": 18}
    assert "12 of 16 paragraphs" in log
    assert "12 of 16 unread" in (lab.root / "results/summary.md").read_text("utf-8")
    assert "12 of 16 paragraphs" in lab.report()
    assert "mt (earlier text)" in lab.report()
    assert f'"muted">{before:.2f}<' not in (lab.root / "results/report.html").read_text("utf-8")
    assert cli("history").stdout.count(f"{before:.0f} (") == 1
    assert mteval.runs_frame(lab.root)["toefl_changed"].tolist() == [0, 12, 12]


def without_fingerprints(lab):
    """Keeps the answers as a table that names each system, but no design."""
    systems = toefl.design(lab.folder).frame()[["examinee", "passage", "system"]]
    answers = pd.read_csv(lab.folder / "1.csv", dtype=str).drop(columns="design").merge(systems)
    answers.to_csv(lab.folder / "1.csv", index=False)


def test_answers_that_may_be_a_replaced_designs_do_not_score_the_new_text(lab):
    without_fingerprints(lab)
    assert lab.run().accuracy == 75
    (lab.folder / "1.csv").rename(lab.root / "1.csv")
    lab.translate("mt", [0] * PASSAGES)
    toefl.design(lab.folder, readers=12, replace=True, fresh=True)
    (lab.root / "1.csv").rename(lab.folder / "1.csv")

    found, items = lab.run(), toefl.items(lab.folder / "1.csv")

    assert (found.score, found.last_score, found.obstacle.kind) == (None, None, "toefl.unknown-text")
    assert accuracies(lab.score())["mt"] == 75
    assert {bool(each.translation) for each in items.shortfalls} == {False}


def test_a_lost_design_is_not_made_again_over_answers_that_name_none(lab):
    without_fingerprints(lab)
    (lab.folder / "design.json").unlink()

    assert lab.run().obstacle.kind == "toefl.unknown-text"
    with pytest.raises(InputError, match="never saw"):
        toefl.design(lab.folder)


def test_passages_that_people_read_in_another_system_keep_those_answers(lab):
    lab.translate("mt", [3] * 4 + [1, 2] * 2)

    found = lab.run()

    assert (found.changed, found.estimated, found.accuracy) == (0, False, pytest.approx(100 * 18 / 32))


def test_a_model_that_predicts_people_gives_an_estimate_from_the_changed_passages(lab):
    with Server(choose(from_the_text)) as server:
        lab.use_reader(server)
        lab.translate("mt", [0, 0] + [3] * 6)
        found = lab.run()
        asked = len(server.requests)
        assert (lab.run(), len(server.requests)) == (found, asked)

    assert (found.changed, found.estimated, found.band, found.reader) == (2, True, None, "m")
    assert found.accuracy_low < found.accuracy == pytest.approx(100 * 18 / 32)
    assert found.low < found.score < found.last_score
    assert (found.beyond, found.unproven) == ("below", False)


def test_a_model_that_only_likes_the_control_better_bounds_no_fall(tmp_path):
    lab = Lab(tmp_path)
    toefl.design(lab.folder, readers=12, systems=["mt"])
    lab.read("1.csv")
    lab.translate("mt", [0] * 4 + [3] * 4)

    # It never looks for the answers: it is right on the control, and misses question 0 on any other text.
    with Server(choose(lambda prompt: "青" if "終わり" in prompt and ": 問0" in prompt else "赤")) as server:
        lab.use_reader(server)
        found = lab.run()

    assert (found.estimated, found.unproven, found.beyond, found.accuracy) == (True, True, None, 75)
    assert found.accuracy_low < 100 * 12 / 32
    assert found.readers_due


def test_the_estimate_for_refusals_does_not_reach_the_score_of_the_text_that_was_read(lab):
    write(lab.root / "mt.txt", ["翻訳できません。"] * 16)
    with Server(choose(from_the_text)) as server:
        lab.use_reader(server)
        found = lab.run()

    assert (found.estimated, found.low, found.score) == (True, 310, 310)
    assert found.high < found.last_score
    assert "extrapolated" in run_score_cell(found)


@pytest.mark.parametrize(
    ("respond", "kind"),
    [
        (choose(lambda prompt: "赤"), "toefl.useless-reader"),
        (lambda request: Response({}, 404), "toefl.reader-failed"),
    ],
)
def test_a_model_that_adds_nothing_gives_no_estimate(lab, respond, kind):
    with Server(respond) as server:
        lab.use_reader(server)
        lab.translate("mt", [0, 0] + [3] * 6)
        found = lab.run()

    assert (found.score, found.changed, found.obstacle.kind, found.readers_due) == (None, 2, kind, 18)


def test_a_passage_added_since_the_study_is_unread(lab):
    shutil.copy(lab.folder / "passages/p0.toml", lab.folder / "passages/p8.toml")
    lab.translate("mt", [3] * 9)

    found = lab.run()

    assert (found.changed, found.score, found.obstacle.figures) == (2, None, {"passages": ["p8"]})
    with pytest.raises(InputError, match="--replace"):
        toefl.design(lab.folder, add="mt")


def test_a_design_takes_the_text_that_was_gated(tmp_path):
    lab = Lab(tmp_path)
    lab.run()
    lab.translate("mt", [0] * PASSAGES)

    toefl.design(lab.folder)
    gated = load_design(lab.folder).texts["mt"]["p0"][0]
    toefl.design(lab.folder, replace=True, fresh=True)

    assert (gated, load_design(lab.folder).texts["mt"]["p0"][0]) == (f"{text(3)}0。", f"{text(0)}0。")


@pytest.mark.parametrize("miss", [0, 1])
def test_a_wave_reads_what_changed_and_allows_for_weaker_readers(lab, miss):
    before, fingerprint = lab.score(), load_design(lab.folder).fingerprint
    lab.translate("mt", [4, 4] + [3] * 6)
    due = lab.run().readers_due

    printed = toefl.design(lab.folder, add="mt")
    assert "mt@2" not in accuracies(lab.score())
    lab.read("2.csv", miss)

    assert (printed.readers, printed.fingerprint, printed.systems) == (
        due,
        fingerprint,
        ["mt@2", "mt", "control"],
    )
    assert set(printed.frame()["passage"]) == {"p0", "p1"}
    assert accuracies(lab.score()) == accuracies(before) | {"mt@2": pytest.approx(100 * 26 / 32)}
    found = lab.run()
    assert (found.changed, found.version, found.estimated, found.score) == (
        0,
        "mt@2",
        False,
        found.last_score,
    )
    assert re.findall(r">(\S+) \(earlier text\)</text>", lab.report()) == ["mt"]


def test_a_third_wave_builds_on_the_second_and_a_new_system_joins(lab):
    for name, system, facts in (("2.csv", "mt", [4, 4] + [3] * 6), ("3.csv", "new", [4] * 4 + [3] * 4)):
        lab.translate(system, facts)
        printed = toefl.design(lab.folder, add=system)
        lab.read(name, miss=1)

    assert (printed.wave, set(printed.frame()["passage"])) == (3, {"p2", "p3"})
    assert accuracies(lab.score())["new"] == lab.run("new").accuracy == pytest.approx(100 * 28 / 32)


def test_a_wave_that_was_never_read_is_not_built_on(lab):
    for facts in ([4, 4] + [3] * 6, [4] * 3 + [3] * 5):
        lab.translate("mt", facts)
        printed = toefl.design(lab.folder, add="mt")

    assert (printed.systems, printed.passages) == (["mt@3", "mt", "control"], 3)


def test_answers_to_a_wave_that_was_undone_do_not_count_for_its_successor(lab):
    frozen = (lab.folder / "design.json").read_bytes()
    lab.translate("mt", [4, 4] + [3] * 6)
    toefl.design(lab.folder, add="mt")
    lab.read("2.csv")
    (lab.folder / "2.csv").rename(lab.root / "2.csv")
    (lab.folder / "design.json").write_bytes(frozen)
    lab.translate("mt", [0, 0] + [3] * 6)
    toefl.design(lab.folder, add="mt")

    with pytest.raises(InputError, match="unknown reader"):
        toefl.score([lab.folder / "1.csv", lab.root / "2.csv"])


def test_asking_for_a_wave_again_prints_it_or_adds_readers(lab):
    with pytest.raises(InputError, match="no wave is needed"):
        toefl.design(lab.folder, add="mt")
    lab.translate("mt", [4, 4] + [3] * 6)

    first, again = (toefl.design(lab.folder, add="mt", readers=6) for _ in range(2))
    more = toefl.design(lab.folder, readers=9)

    assert first.booklets == again.booklets == more.booklets[:6]
    assert (more.readers, len(load_design(lab.folder).waves)) == (9, 1)


def test_a_waves_answers_need_the_first_waves_and_are_not_counted_twice(lab):
    lab.translate("mt", [4, 4] + [3] * 6)
    toefl.design(lab.folder, add="mt")
    lab.read("2.csv")

    with pytest.raises(InputError, match="top-up wave"):
        toefl.score(lab.folder / "2.csv")
    with pytest.raises(InputError, match="both"):
        toefl.score([lab.folder / "1.csv", lab.folder / "1.csv"])


def test_marked_answers_of_two_waves_are_never_pooled_without_their_design(
    lab, tmp_path_factory, monkeypatch
):
    tables = [toefl.design(lab.folder).frame()]
    lab.translate("new", [4, 4] + [3] * 6)
    tables.append(toefl.design(lab.folder, add="new").frame())
    lab.read("2.csv", miss=1)
    answers = pd.concat(pd.read_csv(path, dtype=str) for path in lab.folder.glob("?.csv"))
    marked = answers.merge(pd.concat(tables)).assign(correct=lambda rows: rows.pop("choice") == "A")

    monkeypatch.chdir(lab.root)
    assert accuracies(toefl.score(marked)) == accuracies(lab.score())
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(InputError, match="top-up wave"):
        toefl.score(marked)
    with pytest.raises(InputError, match="top-up wave"):
        toefl.score(marked.assign(design="d0000000"), study=lab.folder)


def test_the_stored_design_with_a_wave_opens_whole():
    first, second = (read_design(FORMATS / f"design-{number}.json") for number in (1, 2))

    assert second.fingerprint == first.fingerprint
    assert second.booklets_by_wave[0] == first.booklets
    assert [(wave.version, wave.passages) for wave in second.waves] == [("rough@2", ("tides",))]


def test_estimates_cover_and_a_useless_model_gives_few():
    rng = np.random.default_rng(1)

    biased, useless = (estimates(READERS[name], 12, 25, rng) for name in ("biased by system", "useless"))

    assert biased["covered"] >= 0.88
    assert useless["estimated"] <= 0.12 < 0.6 <= biased["estimated"]


def test_the_interval_reaches_a_collapse_that_a_dull_model_hardly_notices():
    found = estimates(READERS["too harsh, and dull"], 12, 30, np.random.default_rng(1), level=-1.3)

    assert found["covered"] >= 0.8


def test_a_wave_matches_a_new_study_with_under_half_its_readings():
    found = waves(15, np.random.default_rng(1), lead=0.7, fixed=False)

    assert found["wave"]["readings"] <= found["new study"]["readings"] / 2
    assert found["wave"]["half-width"] <= 1.1 * found["new study"]["half-width"]
