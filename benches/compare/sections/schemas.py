"""JSON Schema: coverage, steps and compiles on a corpus."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from compare import markdown
from compare.bench import TIMED_OUT, Bench, Failure
from compare.corpus import Case, read_cases
from compare.engines import Engine, GLRMask, Llguidance, Maskwright, XGrammar, XGrammarDynamic
from compare.timing import Times, Trial, trial


@dataclass(frozen=True)
class Sample:
    """The times of many trials, pooled."""

    compiles: Times
    first_use: Times
    second_use: Times


MEASURES: dict[str, Callable[[Sample], np.floating]] = {
    "Step, mean": lambda it: np.mean(it.first_use),
    "Step, p50": lambda it: np.percentile(it.first_use, 50),
    "Step, p99": lambda it: np.percentile(it.first_use, 99),
    "Step, p99.9": lambda it: np.percentile(it.first_use, 99.9),
    "Second use, p99.9": lambda it: np.percentile(it.second_use, 99.9),
    "Compile, p50": lambda it: np.percentile(it.compiles, 50),
    "Compile, p99": lambda it: np.percentile(it.compiles, 99),
}


@dataclass(frozen=True)
class Results:
    """What became of each case that one engine reached."""

    name: str
    cases: list[Case]
    outcomes: list[Trial | Failure]

    def passes(self) -> int:
        return sum(map(_passes, self.cases, self.outcomes))

    def accepts_invalid(self) -> int:
        return sum(map(_accepts_invalid, self.cases, self.outcomes))

    def timeouts(self) -> int:
        return self.outcomes.count(TIMED_OUT)

    def passed_trials(self) -> dict[str, Trial]:
        """By schema, at its first sight: a repeat might be found in a cache."""
        trials: dict[str, Trial] = {}
        for case, outcome in zip(self.cases, self.outcomes, strict=True):
            if isinstance(outcome, Trial) and _passes(case, outcome):
                trials.setdefault(case.schema, outcome)
        return trials

    def figures(self, schemas: Iterable[str]) -> dict[str, float]:
        trials = list(map(self.passed_trials().__getitem__, schemas))
        sample = Sample(
            np.array([it.compile for it in trials]),
            np.concatenate([it.first_use for it in trials]),
            np.concatenate([it.second_use for it in trials]),
        )
        return {name: float(measure(sample)) for name, measure in MEASURES.items()}


def passed_by_all(engines: Iterable[Results]) -> set[str]:
    return set.intersection(*(set(engine.passed_trials()) for engine in engines))


def run(bench: Bench, corpus: Path, first: int, allowance: float) -> list[Results]:
    bench = bench.among(Maskwright, Llguidance, XGrammar, XGrammarDynamic, GLRMask)
    cases = [
        Case(case.schema, [it for it in case.instances if bench.tokenizer.can_spell(it[0])])
        for case in islice(read_cases(corpus), first)
    ]
    outcomes = bench.run(_replay, cases, allowance)
    results = [Results(name, cases[: len(it)], it) for name, it in outcomes.items()]

    markdown.heading("JSON Schema")
    markdown.table(
        f"The first {len(cases):,} cases of `{corpus.name}`, or as many as an engine gets through "
        f"in {allowance:g} s. One case may take {bench.limit:g} s.",
        ["Engine", "Cases", "Passes", "Accepts invalid", "Timed out"],
        map(_coverage_row, results),
    )
    ours, *peers = results
    markdown.table(
        "In µs, on the different schemas that both engines pass.",
        ["Engine", "Schemas", *MEASURES],
        [row for peer in peers for row in _paired_rows(ours, peer)],
    )
    return results


def _replay(engine: Engine, case: Case) -> Trial:
    texts = [engine.tokenizer.encode(text) for text, _ in case.instances]
    return trial(engine, {"json_schema": case.schema}, texts)


def _passes(case: Case, outcome: Trial | Failure) -> bool:
    labels = [is_valid for _, is_valid in case.instances]
    if isinstance(outcome, Trial):
        return outcome.verdicts == labels
    # A refusal is right where the engine says that no value is valid, and the instances agree.
    return "unsatisfiable" in outcome.detail.lower() and set(labels) == {False}


def _accepts_invalid(case: Case, outcome: Trial | Failure) -> bool:
    return isinstance(outcome, Trial) and any(
        is_accepted and not is_valid
        for is_accepted, (_, is_valid) in zip(outcome.verdicts, case.instances, strict=True)
    )


def _coverage_row(engine: Results) -> list[str]:
    passes = f"{engine.passes():,} ({engine.passes() / len(engine.cases):.1%})"
    faults = map(str, (engine.accepts_invalid(), engine.timeouts()))
    return [engine.name, f"{len(engine.cases):,}", passes, *faults]


def _paired_rows(ours: Results, peer: Results) -> list[list[str]]:
    schemas = passed_by_all([ours, peer])
    our_figures, their_figures = (it.figures(schemas).values() for it in (ours, peer))
    return [
        [peer.name, f"{len(schemas):,}", *map(markdown.figure, their_figures)],
        [ours.name, "", *map(markdown.figure, our_figures)],
        ["*Times faster*", "", *map(markdown.ratio, their_figures, our_figures)],
    ]
