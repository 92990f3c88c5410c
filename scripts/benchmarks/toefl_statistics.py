"""Coverage, false alarms and power of the reading study's statistics, in simulated studies.

An answer is right with probability logistic(system + reader + passage + question + system-by-passage),
each effect but the system's being normal. Passages and readers are drawn afresh for every study.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from mteval.stats.clustered import Cells
from mteval.toefl.allocation import allocate
from mteval.toefl.comparison import Evidence, differences, system_results
from mteval.toefl.conversion import PAPER
from mteval.toefl.planning import Planner, Spread, assumed_spread, pilot_spread
from mteval.toefl.waves import Arm, Tally, Waves


@dataclass(frozen=True)
class World:
    """Standard deviations and the systems' means are in logits."""

    reader: float
    passage: float
    interaction: float
    question: float = 0.0
    means: tuple[float, ...] = (0.9, 0.9, 0.9, 0.9)
    readers: int = 60
    passages: int = 12
    per_reader: int = 12
    questions: int = 5

    def accuracies(self) -> np.ndarray:
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        sd = np.linalg.norm([self.reader, self.passage, self.interaction, self.question])
        return 100 * expit(np.add.outer(self.means, sd * nodes)) @ weights / weights.sum()

    def with_gap(self, points: float) -> "World":
        """The first system falls `points` below the second; the others lie halfway."""
        drops = np.linspace(0, 3, 601)
        accuracies = replace(self, means=tuple(self.means[1] - drops)).accuracies()
        drop = np.interp(points, accuracies[0] - accuracies, drops)
        return replace(self, means=tuple(self.means[1] - drop * np.array([1, 0, 0.5, 0.5])))

    def draw(self, rng: np.random.Generator) -> Cells:
        systems = len(self.means)
        allocated = allocate([""] * self.passages, systems, self.readers, self.per_reader, rng)
        passage, system = (each.ravel() for each in allocated)
        reader = np.repeat(np.arange(self.readers), self.per_reader)
        logits = (
            np.take(self.means, system)
            + rng.normal(0, self.reader, self.readers)[reader]
            + rng.normal(0, self.passage, self.passages)[passage]
            + rng.normal(0, self.interaction, (self.passages, systems))[passage, system]
        )[:, None] + rng.normal(0, self.question, (self.passages, self.questions))[passage]
        right = (rng.random(logits.shape) < expit(logits)).sum(axis=1)
        return Cells(reader, passage, system, right, np.full(len(right), self.questions))


READERS_VARY = World(reader=1.2, passage=0.3, interaction=0.15)
PASSAGES_VARY = World(reader=0.3, passage=1.2, interaction=0.15)
BOTH_VARY = World(reader=0.7, passage=0.7, interaction=0.4, question=0.7)
NEAR_DEFAULTS = World(reader=0.53, passage=0.63, interaction=0.25, means=(1.25,) * 4)
WORLDS = {
    "readers vary most": READERS_VARY,
    "passages vary most": PASSAGES_VARY,
    "all vary, questions too": BOTH_VARY,
    "8 readers": replace(BOTH_VARY, readers=8),
    "4 passages": replace(BOTH_VARY, passages=4, per_reader=4),
    "3 passages a reader": replace(BOTH_VARY, per_reader=3),
    "2 systems, 6 passages, 400 readers": replace(
        BOTH_VARY, means=(0.9, 0.9), readers=400, passages=6, per_reader=6
    ),
    "2 systems, 400 readers of 2 passages": replace(BOTH_VARY, means=(0.9, 0.9), readers=400, per_reader=2),
    "near the ceiling": replace(BOTH_VARY, means=(4.5,) * 4),
    "near the ceiling, rare hard passages": World(0.5, 2.0, 0.4, means=(6.0,) * 4),
}


def evidence(cells: Cells, fixed: bool = False) -> Evidence:
    waves = Waves(
        Tally(cells, {(1, Arm("", str(code))): code for code in range(cells.system.max() + 1)}, {}, {})
    )
    return Evidence(waves, waves, fixed)


def error_rates(world: World, studies: int, rng: np.random.Generator) -> tuple[float, float, float]:
    """For equal systems: the coverage of accuracies and of differences, and the share of false alarms."""
    truth, covered, gaps, alarms = world.accuracies()[0], [], [], []
    for _ in range(studies):
        study = evidence(world.draw(rng))
        covered += [s.accuracy_low <= truth <= s.accuracy_high for s in system_results(study, None, PAPER)]
        pairs = differences(study)
        gaps += [pair.low <= 0 <= pair.high for pair in pairs]
        alarms.append(any(pair.significant for pair in pairs))
    return np.mean(covered), np.mean(gaps), np.mean(alarms)


def simulated_power(world: World, studies: int, rng: np.random.Generator) -> float:
    """How often the second system is called better than the first."""
    found = (differences(evidence(world.draw(rng))) for _ in range(studies))
    return np.mean([any(p.significant and (p.a, p.b) == ("1", "0") for p in pairs) for pairs in found])


def promised_power(world: World, gap: float, spread: Spread) -> float:
    return Planner(gap, len(world.means), spread, world.per_reader).plan(world.readers, world.passages).power


def main() -> None:
    rng = np.random.default_rng(0)
    print("1,000 studies each: accuracy, coverage of accuracies and of differences, false alarms")
    for name, world in WORLDS.items():
        rates = "".join(f"{rate:8.1%}" for rate in error_rates(world, 1000, rng))
        print(f"{name:38}{world.accuracies()[0]:6.1f}{rates}", flush=True)
    print("\nPower in 500 studies; promised from 100 pilots of that size (median, 10th and 90th percentile)")
    for name in list(WORLDS)[:3]:
        for gap in (8, 12, 16):
            world = WORLDS[name].with_gap(gap)
            promised = [promised_power(world, gap, pilot_spread(world.draw(rng))) for _ in range(100)]
            spread = "".join(f"{each:6.0%}" for each in np.percentile(promised, [50, 10, 90]))
            print(f"{name:26}{gap:3} points{simulated_power(world, 500, rng):6.0%} |{spread}", flush=True)
    print("\nPower in 500 studies; promised from the defaults")
    for readers, passages, gap in ((60, 12, 10), (60, 12, 14), (24, 24, 10), (48, 20, 10)):
        world = replace(NEAR_DEFAULTS, readers=readers, passages=passages, per_reader=passages).with_gap(gap)
        promised = promised_power(world, gap, assumed_spread(70, 5, 10, 12, 5))
        found = simulated_power(world, 500, rng)
        print(f"{readers} readers, {passages} passages{gap:6} points{found:6.0%} |{promised:6.0%}")


if __name__ == "__main__":
    main()
