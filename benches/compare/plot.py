"""Draws the results on JSON Schema, in colours that suit both light and dark pages."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from compare.sections.schemas import Results, passed_by_all

OURS, INK = "#2f81f7", "#78828e"
STYLE = {
    "axes.edgecolor": INK,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "text.color": INK,
    "xtick.color": INK,
    "xtick.labelsize": 9,
    "ytick.color": INK,
    "ytick.left": False,
}


def draw(engines: list[Results], vocabulary: str, path: Path) -> None:
    schemas = passed_by_all(engines)
    figures = [engine.figures(schemas) for engine in engines]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 3.4), layout="constrained")
        passes, steps, compiles = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.06})
        passes.set_yticks(range(len(engines)), [engine.name for engine in engines])
        passes.set_ylim(len(engines) - 0.5, -0.5)
        _draw_passes(passes, engines)
        steps.set_title("Step: ● mean, ○ p99")
        _draw_spans(steps, [(it["Step, mean"], it["Step, p99"]) for it in figures])
        compiles.set_title("Compile: ● p50, ○ p99")
        _draw_spans(compiles, [(it["Compile, p50"], it["Compile, p99"]) for it in figures])
        figure.supxlabel(
            f"{len(engines[0].cases):,} JSON Schemas, {vocabulary}, one thread, through Python. "
            f"Times are on log scales, for the {len(schemas):,} that every engine passes.",
            fontsize=9,
        )
        figure.savefig(path, transparent=True, metadata={"Date": None})


def _colour(row: int) -> str:
    return INK if row else OURS


def _draw_passes(axes: Axes, engines: list[Results]) -> None:
    axes.set_title("Schemas passed")
    axes.set_xlim(0, 100)
    axes.xaxis.set_major_formatter("{x:.0f}%")
    for row, engine in enumerate(engines):
        share = 100 * engine.passes() / len(engine.cases)
        label = f"{share:.1f}%"
        if len(engine.cases) < len(engines[0].cases):
            label += f" of {len(engine.cases):,}"
        if engine.timeouts():
            label += f", {engine.timeouts()} timed out"
        axes.barh(row, share, height=0.6, color=_colour(row))
        axes.text(2, row, label, size=9, color="white", va="center_baseline")


def _draw_spans(axes: Axes, spans: list[tuple[float, float]]) -> None:
    axes.set_xscale("log")
    axes.set_xlim(min(map(min, spans)) / 30, max(map(max, spans)) * 30)
    axes.xaxis.set_major_formatter(lambda time, _: _duration(time))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.locator_params("x", numticks=5)
    for row, (typical, tail) in enumerate(spans):
        colour = _colour(row)
        axes.plot([typical, tail], [row, row], color=colour, alpha=0.35)
        for time, fill, side, offset in (typical, "full", "right", -7), (tail, "none", "left", 7):
            axes.plot(time, row, "o", color=colour, fillstyle=fill)
            axes.annotate(
                _duration(time),
                (time, row),
                (offset, 0),
                textcoords="offset points",
                color=colour,
                ha=side,
                va="center_baseline",
            )


def _duration(microseconds: float) -> str:
    rounded = float(f"{microseconds:.2g}")
    size, unit = (1e6, "s") if rounded >= 1e6 else (1e3, "ms") if rounded >= 1e3 else (1, "µs")
    return f"{rounded / size:g} {unit}"
