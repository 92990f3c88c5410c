"""Short runs of the experiments in scripts/benchmarks/gate.py."""

from functools import cache

import numpy as np
import pytest

import mteval
from mteval.io.text import read_lines
from scripts.benchmarks import gate as experiments

pytestmark = pytest.mark.usefixtures("data")

public_set = cache(experiments.PublicSet)


@pytest.mark.parametrize("count", [10, None])
def test_equally_good_systems_seldom_raise_an_alarm(count):
    public, rng = public_set("flores-ja-en"), np.random.default_rng(0)
    a, b = (public.side(public.lines(name)) for name in ("microsoft", "nllb"))

    assert sum(experiments.false_alarm(public, a, b, count, rng) for _ in range(50)) <= 5


@pytest.mark.parametrize("kind", experiments.DAMAGE)
@pytest.mark.parametrize(("name", "system"), [("wmt23-ja-en", "SKIM"), ("wmt24-en-ja", "GPT-4")])
def test_ten_damaged_lines_fail_the_gate_and_are_named(name, system, kind):
    assert experiments.caught(public_set(name), system, kind, 20, np.random.default_rng(0)) >= 0.95


@pytest.mark.parametrize(("name", "system"), experiments.GOOD_SYSTEMS)
def test_a_good_system_has_almost_no_line_flagged(name, system):
    public = public_set(name)

    assert experiments.most_flagged(public, system) < 0.005 * len(public.segments)


def test_a_services_real_html_escaping_is_found():
    public = public_set("flores-ja-en")
    lines = public.lines("google")

    [found] = public.gate(public.side(public.lines("microsoft")), [public.side(lines)])

    escaped = {int(broken.segment) for broken in found.broken if broken.kind == "escaped"}
    assert found.regressed
    assert escaped >= {number for number, line in enumerate(lines, 1) if "&#39;" in line or "&quot;" in line}
    assert len(escaped) > 200


def test_the_two_real_version_steps_that_lose_bleu_regress_on_it():
    first, *others = steps = experiments.version_steps().values()

    assert [found.metrics["bleu"].regressed for found in steps] == [False, True, True]
    assert all(found.regressed for found in others)
    # 938 of the references end politely. This step goes from 720 such lines to 657.
    assert [reason.subject for reason in first.grounds.reasons] == ["politeness"]


def test_four_emptied_documents_fail_the_gate(data):
    folder = data / "wmt24-en-ja"
    documents, references, old = (
        read_lines(folder / name) for name in ("docs.tsv", "ref.A.txt", "systems/GPT-4.txt")
    )
    emptied = list(dict.fromkeys(documents))[1:5]
    new = ["" if document in emptied else line for document, line in zip(documents, old, strict=True)]

    result = mteval.compare(old, new, [[reference] for reference in references], "en-ja")

    assert result.metrics["bleu"].regressed
    assert result.breakage["empty"].regressed
