"""Runs each engine in a process of its own, so that a hang or a crash costs one job."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from math import inf
from time import monotonic
from typing import Self, TypeVar

from compare.alarm import time_limit
from compare.engines import Engine, UnsupportedError
from compare.tokenizer import Tokenizer

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    """Why a job has no result."""

    label: str
    detail: str = ""


UNSUPPORTED = Failure("n/a")
TIMED_OUT = Failure("timed out")
CRASHED = Failure("crashed")


@dataclass(frozen=True)
class Bench:
    tokenizer: Tokenizer
    engines: Sequence[type[Engine]]
    """Maskwright, and then its peers."""
    limit: float
    """The seconds that one job may take."""

    def among(self, *engines: type[Engine]) -> Self:
        return replace(self, engines=[it for it in self.engines if it in engines])

    def run(
        self, work: Callable[[Engine, Job], Result], jobs: Sequence[Job], allowance: float = inf
    ) -> dict[str, list[Result | Failure]]:
        """Takes one engine after another through the jobs, and returns results by engine name.

        An engine begins no more jobs after `allowance` seconds, so its list may be short.
        """
        results: dict[str, list[Result | Failure]] = {}
        for engine in self.engines:
            print(f"running {engine.name}", file=sys.stderr)
            deadline = monotonic() + allowance
            done = results[engine.name] = []
            while len(done) < len(jobs) and monotonic() < deadline:
                done += _collect(partial(self._serve, engine, work, jobs[len(done) :], deadline))
        return results

    def _serve(
        self,
        engine_type: type[Engine],
        work: Callable[[Engine, Job], Result],
        jobs: Sequence[Job],
        deadline: float,
    ) -> Iterator[Result | Failure]:
        """Sets the engine up at once, and does each job when its result is asked for."""
        gc.disable()
        engine = engine_type.warmed_up(self.tokenizer)
        # XGrammar warns of each keyword that it ignores.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        return (self._attempt(partial(work, engine, job)) for job in jobs if monotonic() < deadline)

    def _attempt(self, job: Callable[[], Result]) -> Result | Failure:
        try:
            with time_limit(self.limit):
                return job()
        except UnsupportedError:
            return UNSUPPORTED
        except Exception as error:  # noqa: BLE001 - each engine has its own errors
            return Failure("failed", str(error))


def _collect(set_up: Callable[[], Iterator[Result]]) -> list[Result | Failure]:
    """What the iterator yields in a child process, and then a failure if that process dies."""
    # A file rather than a pipe, so that this process sleeps while the other is timed.
    with tempfile.TemporaryFile() as log:

        def record_all() -> None:
            for record in chain(["set up"], set_up()):
                pickle.dump(record, log)
                log.flush()

        child = multiprocessing.get_context("fork").Process(target=record_all)
        child.start()
        child.join()
        log.seek(0)
        records = []
        while log.peek():
            records.append(pickle.load(log))
    if not records:
        raise RuntimeError("an engine could not be set up")
    if child.exitcode:
        records.append(TIMED_OUT if child.exitcode == -signal.SIGALRM else CRASHED)
    return records[1:]
