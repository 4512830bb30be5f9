"""Prints figures and tables."""

import math
from collections.abc import Iterable, Sequence


def figure(value: float) -> str:
    """Three significant digits, or more before the decimal point."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}"


def ratio(theirs: float, ours: float) -> str:
    """How many times better ours is, in bold where it is not better."""
    text = f"{figure(theirs / ours)}×"
    return text if theirs > ours else f"**{text}**"


def heading(text: str) -> None:
    print(f"\n## {text}")


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{caption}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
