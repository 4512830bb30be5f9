"""The stopwatches. All results are in microseconds."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import perf_counter_ns
from timeit import timeit

import numpy as np
from numpy.typing import NDArray

from compare.alarm import SETUP_LIMIT, time_limit
from compare.engines import Call, Constraint, Engine, Matcher, Start

Times = NDArray[np.float64]
Tokens = list[int]


@dataclass(frozen=True)
class Trial:
    """A constraint that is new to the engine, taken twice through its texts."""

    compile: float
    """From its text to its first mask."""
    first_use: Times
    """Each step, which is a mask and the next token."""
    second_use: Times
    verdicts: list[bool]
    """Whether each text was accepted, and could then stop."""


def trial(engine: Engine, constraint: Constraint, texts: list[Tokens]) -> Trial:
    began = perf_counter_ns()
    start = engine.compile(constraint)
    start().fill_mask()
    first_mask = (perf_counter_ns() - began) / 1000
    first_use, verdicts = _use(engine, start, texts)
    second_use, second_verdicts = _use(engine, start, texts)
    if second_verdicts != verdicts:
        raise ValueError("its verdicts change on second use")
    return Trial(first_mask, first_use, second_use, verdicts)


def best_trial(
    engine: Engine,
    constraint: Constraint,
    texts: list[Tokens],
    warm_up: Callable[[Engine], object] | None = None,
) -> Trial:
    """Each time at its best of three trials, in an engine that remembers none of the others.

    The texts must be valid. A slow trial is not repeated, since noise matters little to it.
    `warm_up` is run on each engine before its trial.
    """
    engine.syntax_for(constraint)  # Gives up before any costly setting up.
    trials = []
    for _ in range(3):
        with time_limit(SETUP_LIMIT):
            fresh = engine.without_caches()
            if warm_up:
                warm_up(fresh)
        trials.append(last := trial(fresh, constraint, texts))
        if not all(last.verdicts):
            raise ValueError("it rejects a valid text")
        if last.compile + last.first_use.sum() + last.second_use.sum() > 200_000:
            break
    return Trial(
        min(it.compile for it in trials),
        np.min([it.first_use for it in trials], axis=0),
        np.min([it.second_use for it in trials], axis=0),
        last.verdicts,
    )


def _use(engine: Engine, start: Start, texts: Iterable[Tokens]) -> tuple[Times, list[bool]]:
    steps = array("q")
    verdicts = [_feed(start(), engine.row.data, tokens, steps) for tokens in texts]
    return np.array(steps) / 1000, verdicts


def _feed(matcher: Matcher, row: memoryview, tokens: Tokens, steps: "array[int]") -> bool:
    _, fill_mask, accept, can_stop = matcher
    now = perf_counter_ns
    for token in tokens:
        before_mask = now()
        fill_mask()
        after_mask = now()
        # The sampler's part is left out of the time.
        if not row[token // 32] & 1 << token % 32:
            return False
        before_token = now()
        answer = accept(token)
        steps.append(now() - before_token + after_mask - before_mask)
        if answer is False:
            raise ValueError(f"token {token} is in the mask, but was refused")
    return can_stop()


def once(call: Call) -> float:
    began = perf_counter_ns()
    call()
    return (perf_counter_ns() - began) / 1000


def repeated(call: Call) -> float:
    """A warm call's mean time, in the best of five runs of about 10 ms."""
    call()
    count = int(10_000 / once(call)) + 1
    return min(timeit(call, number=count) for _ in range(5)) / count * 1e6
