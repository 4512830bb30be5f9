"""The memory that compiled schemas hold."""

import ctypes
import mmap
from dataclasses import replace
from itertools import islice
from pathlib import Path

from compare import markdown
from compare.alarm import SETUP_LIMIT
from compare.bench import Bench, Failure
from compare.corpus import read_cases
from compare.engines import Engine, Llguidance, Maskwright, Matcher, Start, XGrammarDynamic


def run(bench: Bench, corpus: Path, count: int) -> None:
    bench = bench.among(Maskwright, Llguidance, XGrammarDynamic)
    schemas = _compiled_by_all(bench, corpus, count)
    results = replace(bench, limit=SETUP_LIMIT).run(_megabytes, [schemas])
    [ours] = results[Maskwright.name]

    def cells(size: float | Failure) -> list[str]:
        if isinstance(size, Failure):
            return [size.label, ""]
        if isinstance(ours, Failure) or ours <= 0 or size is ours:
            return [markdown.figure(size), ""]
        return [markdown.figure(size), markdown.ratio(size, ours)]

    markdown.heading("Memory")
    markdown.table(
        f"The first {len(schemas):,} different schemas that all these engines compile, each kept "
        "with a matcher after its first mask. Resident memory above the prepared engine.",
        ["Engine", "MB", "Times ours"],
        [[name, *cells(size)] for name, [size] in results.items()],
    )


def _compiled_by_all(bench: Bench, corpus: Path, count: int) -> list[str]:
    def try_out(engine: Engine, schema: str) -> None:
        _first_mask(engine, schema)

    # Half as many again, since llguidance refuses about one in six.
    cases = islice(read_cases(corpus), count * 3 // 2)
    schemas = list(dict.fromkeys(case.schema for case in cases))
    failures = zip(*bench.run(try_out, schemas).values(), strict=True)
    return [schema for schema, it in zip(schemas, failures, strict=True) if not any(it)][:count]


def _first_mask(engine: Engine, schema: str) -> tuple[Start, Matcher]:
    start = engine.compile({"json_schema": schema})
    matcher = start()
    matcher.fill_mask()
    return start, matcher


def _megabytes(engine: Engine, schemas: list[str]) -> float:
    before = _resident_bytes()
    _kept_alive = [_first_mask(engine, schema) for schema in schemas]
    return (_resident_bytes() - before) / 1e6


def _resident_bytes() -> int:
    # Freed pages would otherwise count as used, or be used again without counting.
    ctypes.CDLL(None).malloc_trim(0)
    _, resident, from_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - from_files) * mmap.PAGESIZE
