"""Looking before running: what a run would send, and whether each system, metric and reader answers."""

from contextlib import closing
from dataclasses import dataclass

from msgspec.structs import replace

from mteval.adapters.base import Failure, Job
from mteval.errors import RunError
from mteval.metrics.registry import build_metrics
from mteval.project.bench import Bench
from mteval.project.gating import gates_reading
from mteval.project.memory import Memory
from mteval.project.systems import System
from mteval.project.translation import checked_batches
from mteval.toefl.model_reading import longest_item, prompt_count
from mteval.toefl.reader import NO_CHOICE


@dataclass(frozen=True)
class Preview:
    system: str
    corpus: str
    segments: int
    characters: int
    reused: int
    action: str


def preview(system: System, bench: Bench, resume: bool) -> Preview:
    workspace = bench.workspace
    memory = Memory(workspace.project, workspace.cache, system, bench.corpus, resume=resume)
    known = memory.recall(bench.positions)
    job = Job(bench.corpus, [at for at in bench.positions if at not in known], workspace.project.root)
    action = system.adapter.plan(job) if job.wanted else "reuse everything"
    if bench.reader and bench.study:
        # With the passages, with none, and where it is gated with the baseline's.
        prompts = prompt_count(bench.study) * (3 if gates_reading(workspace.project.settings) else 2)
        action += f"; give the reader {bench.reader.name} up to {prompts:,} prompts"
    return Preview(
        system.name, bench.corpus.name, len(job.wanted), sum(map(len, job.sources)), len(known), action
    )


def try_system(system: System, bench: Bench) -> str:
    """The system's translation of the bench's first segment."""
    root = bench.workspace.project.root
    if system.settings.reuse and not system.adapter.recorded:
        system.output_key(root)
    first = bench.positions[0]
    with closing(checked_batches(system, Job(bench.corpus, [first], root))) as batches:
        [output] = [output for batch in batches for output in batch.outputs.values()]
    if isinstance(output, Failure):
        raise RunError(f"The segment failed: {output.reason}")
    return output


def try_metric(bench: Bench, name: str) -> str:
    """Its value for one reference, taken as a translation. A cached value would hide a broken metric."""
    project = bench.workspace.project
    segment = next((each for each in bench.segments if each.source), bench.segments[0])
    settings = replace(project.settings.metrics, chosen=(name,))
    [metric] = build_metrics([segment], bench.corpus.pair, settings, root=project.root)
    return f"{float(metric.measure.score(metric.statistics(segment.references[:1]).sum(0))):.4g}"


def try_reader(bench: Bench) -> str:
    """The option that the reader chooses for one question of the bench's study. Never from the cache."""
    assert bench.reader
    assert bench.study
    item = longest_item(bench.study)
    [choice] = [choice for batch in bench.reader.choose([item]) for choice in batch.values()]
    return "(named no option)" if choice == NO_CHOICE else item.options[choice]
