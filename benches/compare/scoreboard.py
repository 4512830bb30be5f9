"""Tables with a row for each job, a column for each engine, and our lead over the best peer."""

import sys
from collections.abc import Callable, Mapping, Sequence

from compare import markdown
from compare.bench import Bench, Failure, Result


def by_job(
    names: Sequence[str], by_engine: Mapping[str, Sequence[Result | Failure]]
) -> dict[str, list[Result | Failure]]:
    """Turns results into rows, and says why any job failed."""
    rows: dict[str, list[Result | Failure]] = {name: [] for name in names}
    for engine, outcomes in by_engine.items():
        for name, outcome in zip(names, outcomes, strict=True):
            rows[name].append(outcome)
            if isinstance(outcome, Failure) and outcome.detail:
                print(f"{engine} fails {name!r}: {outcome.detail[:200]!r}", file=sys.stderr)
    return rows


def show(
    caption: str,
    bench: Bench,
    rows: Mapping[str, Sequence[Result | Failure]],
    measure: Callable[[Result], list[float]],
) -> None:
    def cells(outcomes: Sequence[Result | Failure]) -> list[str]:
        figures = [it if isinstance(it, Failure) else measure(it) for it in outcomes]
        return [*map(_cell, figures), _lead(*figures)]

    markdown.table(
        f"{caption} The time limit is {bench.limit:g} s.",
        ["", *(engine.name for engine in bench.engines), "Times the best peer's speed"],
        [[name, *cells(outcomes)] for name, outcomes in rows.items()],
    )


def _cell(figures: list[float] | Failure) -> str:
    if isinstance(figures, Failure):
        return figures.label
    return " / ".join(map(markdown.figure, figures))


def _lead(ours: list[float] | Failure, *peers: list[float] | Failure) -> str:
    finishers = [it for it in peers if not isinstance(it, Failure)]
    if isinstance(ours, Failure) or not finishers:
        return ""
    return " / ".join(map(markdown.ratio, map(min, zip(*finishers, strict=True)), ours))
