"""Simulate the learners of corpora/travel: writes learners.csv and answers.csv.

A simulated answer is one of the segment's references with a learner's errors put into it. Errors are
more frequent on hard segments and for weak learners. The constants are assumptions, not estimates.
"""

import argparse
import csv
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import NormalDist, fmean

from mteval.corpus.corpus import Segment
from mteval.corpus.files import load_corpus

CORPUS = Path(__file__).parents[1] / "corpora" / "travel"
SEED = 2004
LEARNERS = 30
LOWEST, HIGHEST = 300, 850
CERTIFICATE_SD = 35  # A certificate is good to about 69 points, 95% of the time.
KNACK_SD = 50  # TOEIC tests listening and reading, so it explains only part of skill at writing.


def replacements(text: str) -> dict[str, str]:
    """Reads `right=wrong` pairs, in which `_` stands for a space and nothing after `=` drops the word."""
    return dict(pair.replace("_", " ").split("=") for pair in text.lower().split())


ERRORS = {
    "articles": replacements("a= an=a the= some= any= my=the another=other"),
    "verbs": replacements("""
        is= are=is am= was=is were=was does=do did=do didn't=don't doesn't=don't has=have had=have been=
        will= would= won't=don't hasn't=don't I'm=I I've=I I'll=I I'd=I it's=it what's=what where's=where
        took=take left=leave lost=lose bought=buyed came=come went=go got=get ate=eated caught=catched
        stolen=stealed built=build broken=break found=find missed=miss ordered=order dropped=drop made=make
        going=go looking=look staying=stay coming=come waiting=wait traveling=travel working=work
        seems=seem takes=take hurts=hurt included=include canceled=cancel arrived=arrive asked=ask
    """),
    "prepositions": replacements("""
        to= for=to at=in in=at on=in of= by=until until=by from=of with=by since=from about= up= off= out=
    """),
    "words": replacements("""
        tell=teach show=teach rent=borrow borrow=rent could=can may=can expensive=high price=money
        fare=money fee=money charge=money refund=money_back reservation=reserve booking=reserve
        available=OK possible=OK luggage=baggages baggage=baggages bags=bag recommend=introduce
        arrive=reach leave=go depart=start see=look speak=talk noisy=loud quiet=silent nearest=most_near
        nearby=near cheaper=more_cheap bigger=more_big better=more_good delicious=good_taste
        take=bring get=take need=want like=want much=many long=many_time where=what_place
        reception=front conditioner=con ticket=chicket restroom=WC headache=head_pain fever=heat
        flight=airplane pants=zubon sign=write really=very little=few find=search lost=missed
    """),
    "romanised": replacements("""
        station=eki platform=homu temple=otera castle=shiro souvenir=omiyage pharmacy=yakkyoku
        medicine=kusuri medication=kusuri prescription=shohosen insurance=hoken embassy=taishikan
        wallet=saifu umbrella=kasa blanket=mofu receipt=reshito onions=tamanegi broth=dashi
        oysters=kaki hives=jinmashin antibiotics=koseibusshitsu ambulance=kyukyusha ankle=ashikubi
        valuables=kichohin aisle=tsuro declare=shinkoku landmarks=mejirushi alley=roji festival=matsuri
        discount=waribiki entrance=iriguchi exit=deguchi fog=kiri summit=chojo dizzy=memai tax=zeikin
        pregnant=ninshin fragile=waremono detector=tanchiki construction=koji sightseeing=kanko
    """),
}
VAGUE_WORDS = ("thing", "that", "do", "it", "something", "good", "place", "make")


@dataclass(frozen=True)
class Learner:
    """`skill` is on the TOEIC scale; `habits` multiplies the rate of each kind of error."""

    id: str
    certificate: int
    skill: float
    habits: dict[str, float]


# Python promises the same stream in every version only for Random.random(), so all draws are built on it.
def normal(rng: Random, sd: float) -> float:
    return NormalDist(0, sd).inv_cdf(rng.random())


def pick(rng: Random, count: int) -> int:
    return int(rng.random() * count)


def draw_learner(number: int, rng: Random) -> Learner:
    """True scores are evenly spaced; the certificate and the skill each stray from them."""
    true_score = LOWEST + (HIGHEST - LOWEST) * number / (LEARNERS - 1)
    certificate = min(5 * round((true_score + normal(rng, CERTIFICATE_SD)) / 5), 990)
    habits = {kind: math.exp(normal(rng, 0.35)) for kind in (*ERRORS, "order", "gaps", "giving up")}
    return Learner(f"sim-{number + 1:02}", certificate, true_score + normal(rng, KNACK_SD), habits)


def draw_difficulty(segment: Segment, rng: Random) -> float:
    """The skill at which a learner struggles half the time. Longer sentences tend to be harder."""
    length = fmean(len(reference) for reference in segment.references)
    return 620 + 380 * math.log(length / 34) + normal(rng, 90)


def misspell(word: str, rng: Random) -> str:
    """Confuses l with r, or else loses a letter."""
    confused = word.translate(str.maketrans("lr", "rl"))
    if confused != word and rng.random() < 0.4:
        return confused
    lost = 1 + pick(rng, len(word) - 1)
    return word[:lost] + word[lost + 1 :]


def write_word(word: str, learner: Learner, struggle: float, rng: Random) -> str:
    """The word as the learner writes it, which may be nothing."""
    for kind, wrong in ERRORS.items():
        if word.lower() in wrong and rng.random() < 0.65 * struggle * learner.habits[kind]:
            return wrong[word.lower()]
    # Length stands in for rarity: long words are the ones that a learner lacks.
    if len(word) > 3 and rng.random() < 0.07 * len(word) * struggle**2 * learner.habits["gaps"]:
        return ("", VAGUE_WORDS[pick(rng, len(VAGUE_WORDS))], misspell(word, rng))[pick(rng, 3)]
    return word


def answer(segment: Segment, difficulty: float, learner: Learner, rng: Random) -> str:
    """An empty answer is a learner who gave up."""
    struggle = 1 / (1 + math.exp((learner.skill - difficulty) / 190 + normal(rng, 0.5) - 0.6))
    giving_up = 0.3 * struggle**4 * learner.habits["giving up"]
    if rng.random() < giving_up:
        return ""
    reference = segment.references[pick(rng, len(segment.references))]
    written = (write_word(word, learner, struggle, rng) for word in re.findall(r"[\w'-]+", reference))
    words = [word for word in written if word]
    if len(words) > 3 and rng.random() < 0.5 * struggle * learner.habits["order"]:
        words.append(words.pop(pick(rng, len(words) - 1)))  # Japanese puts the verb last.
    ending = "?" if reference.endswith("?") else "."
    if len(words) > 5 and rng.random() < giving_up:
        words, ending = words[: len(words) // 2], "..."
    text = " ".join("I" if word == "i" else word for word in words)
    return text and text[0].upper() + text[1:] + ending


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def simulate(segments: Sequence[Segment], output: Path, seed: int) -> None:
    rng = Random(seed)
    learners = [draw_learner(number, rng) for number in range(LEARNERS)]
    difficulties = [draw_difficulty(segment, rng) for segment in segments]
    answers = (
        (learner.id, segment.id, answer(segment, difficulty, learner, rng))
        for learner in learners
        for segment, difficulty in zip(segments, difficulties, strict=True)
    )
    output.mkdir(parents=True, exist_ok=True)
    write_csv(output / "learners.csv", ("learner", "score"), ((x.id, x.certificate) for x in learners))
    write_csv(output / "answers.csv", ("learner", "segment", "translation"), answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=CORPUS, help="the folder to write to")
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    simulate(load_corpus(CORPUS).segments, arguments.output, arguments.seed)


if __name__ == "__main__":
    main()
