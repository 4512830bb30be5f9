"""Regexes, choices, grammars and tools."""

from collections.abc import Callable

import numpy as np

from compare import markdown, scoreboard, workloads
from compare.bench import Bench
from compare.engines import Engine
from compare.timing import Times, Trial, best_trial, trial
from compare.workloads import Workload


def _mean_and_p99(steps: Times) -> list[float]:
    return [float(np.mean(steps)), float(np.percentile(steps, 99))]


MEASURES: dict[str, Callable[[Trial], list[float]]] = {
    "From the text to the first mask": lambda it: [it.compile],
    "A step on first use, mean / p99": lambda it: _mean_and_p99(it.first_use),
    "A step on second use, mean / p99": lambda it: _mean_and_p99(it.second_use),
}


def run(bench: Bench, only: str) -> None:
    chosen = [it for it in workloads.everything() if only.lower() in it.name.lower()]
    outcomes = scoreboard.by_job([it.name for it in chosen], bench.run(_measure, chosen))

    markdown.heading("Regexes, choices, grammars and tools")
    for caption, measure in MEASURES.items():
        scoreboard.show(f"{caption}, in µs.", bench, outcomes, measure)


def _measure(engine: Engine, workload: Workload) -> Trial:
    def encoded(workload: Workload) -> list[list[int]]:
        return [engine.tokenizer.encode(text) for text in workload.texts]

    def warm_up(fresh: Engine) -> None:
        if workload.after:
            trial(fresh, workload.after.constraint, encoded(workload.after))

    return best_trial(engine, workload.constraint, encoded(workload), warm_up)
