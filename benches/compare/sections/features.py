"""What a host asks for besides a mask and a token, under a schema for a list of records."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from os.path import commonprefix
from statistics import mean, median
from typing import Any

import torch

from compare import markdown, scoreboard
from compare.alarm import SETUP_LIMIT, time_limit
from compare.bench import Bench, Failure
from compare.engines import (
    Engine,
    GLRMask,
    Llguidance,
    Maskwright,
    Matcher,
    Start,
    XGrammar,
    XGrammarDynamic,
)
from compare.timing import Trial, best_trial, once, repeated

Feature = Callable[[Engine], float]

FIELDS: list[tuple[str, dict[str, Any], object]] = [
    ("summary", {"type": "string"}, "The printer on the third floor jams on every second page."),
    ("quantity", {"type": "integer", "minimum": 0, "maximum": 1000}, 250),
    ("status", {"enum": ["open", "on hold", "closed"]}, "on hold"),
    ("reference", {"type": "string", "pattern": "^[A-Z]{2}-[0-9]{4}$"}, "NO-5003"),
    ("tags", {"type": "array", "items": {"type": "string"}}, ["hardware", "printing"]),
]
SMALL, LARGE = 5, 100
"""The properties of a record."""


def run(bench: Bench, only: str) -> None:
    bench = bench.among(Maskwright, Llguidance, XGrammar, XGrammarDynamic, GLRMask)
    outcomes: dict[str, list[float | Failure]] = {}
    # Our pool of threads lasts as long as its process, so each size of pool gets a new one.
    for group in [*_single_calls(), *_batches(threads=1)], list(_batches(threads=2)):
        features = {name: feature for name, feature in group if only.lower() in name.lower()}
        results = bench.run(lambda engine, feature: feature(engine), list(features.values()))
        outcomes |= scoreboard.by_job(list(features), results)

    markdown.heading("Features")
    caption = "In µs. XGrammar's any order lets keys repeat, and required ones go missing."
    scoreboard.show(caption, bench, outcomes, lambda time: [time])


def _single_calls() -> Iterator[tuple[str, Feature]]:
    yield "Vocabulary loading, up to a first mask", _vocabulary_loading
    for keys in SMALL, LARGE:
        yield f"Cache hit and new matcher, {keys} keys", partial(_cache_hit, keys)
    for keys in SMALL, LARGE:
        yield from _cold(f"Any order, {keys} keys", partial(_any_order, keys))
    for keys in SMALL, LARGE:
        for name, spare in ("far", 100_000), ("near", 4):
            yield from _cold(f"Budget {name}, {keys} keys", partial(_budget, keys, spare))
    for keys in SMALL, LARGE:
        yield f"Fast-forward, asked at each step, {keys} keys", partial(_fast_forward, keys)
    for records in 1, 1000:
        yield f"Clone, after record {records:,}", partial(_clone, records)
    for records in 1, 1000:
        yield f"Rollback of 12 tokens, after record {records:,}", partial(_rollback, records)
    for width, depth in (2, 4), (4, 16):
        yield f"Draft tree, {width * depth} nodes", partial(_draft_tree, width, depth)
    for name, dtype in ("f32", torch.float32), ("bf16", torch.bfloat16):
        yield f"Apply, {name}, a dense mask", partial(_apply, dtype, [8])
        yield f"Apply, {name}, a sparse mask", partial(_apply, dtype, [0])
        yield f"Apply, {name}, 32 masks", partial(_apply, dtype, list(range(32)))


def _batches(threads: int) -> Iterator[tuple[str, Feature]]:
    for size in 16, 256:
        name = f"Batch of {size} masks, {threads} thread{'s' * (threads > 1)}"
        yield name, partial(_batch, size, threads)


def _cold(name: str, trial: Callable[[Engine], Trial]) -> Iterator[tuple[str, Feature]]:
    yield f"{name}: first mask", lambda engine: trial(engine).compile
    yield f"{name}: mean step on first use", lambda engine: float(trial(engine).first_use.mean())


def _fields(keys: int) -> list[tuple[str, dict[str, Any], object]]:
    numbered = zip(range(keys), cycle(FIELDS))
    return [(f"{name}_{number}", schema, value) for number, (name, schema, value) in numbered]


def _schema(keys: int) -> str:
    properties = {name: schema for name, schema, _ in _fields(keys)}
    record = {"type": "object", "properties": properties, "required": list(properties)}
    return json.dumps({"type": "array", "items": record | {"additionalProperties": False}})


def _record(keys: int) -> dict[str, object]:
    return {name: value for name, _, value in _fields(keys)}


def _tokens(engine: Engine, records: list[dict[str, object]]) -> list[int]:
    return engine.tokenizer.encode(json.dumps(records))


def _compile(engine: Engine, keys: int = SMALL) -> Start:
    return engine.compile({"json_schema": _schema(keys)})


def _advance(matcher: Matcher, tokens: list[int]) -> Matcher:
    if any(matcher.accept(token) is False for token in tokens):
        raise ValueError("it rejects a valid text")
    return matcher


def _after_records(engine: Engine, count: int) -> Matcher:
    text = "[" + ", ".join([json.dumps(_record(SMALL))] * count) + ","
    return _advance(_compile(engine)(), engine.tokenizer.encode(text))


def _next_record(engine: Engine, summary: str) -> list[int]:
    return engine.tokenizer.encode(" " + json.dumps(_record(SMALL) | {"summary_0": summary}))


def _vocabulary_loading(engine: Engine) -> float:
    with time_limit(SETUP_LIMIT):
        return min(once(partial(engine.warmed_up, engine.tokenizer)) for _ in range(3))


def _cache_hit(keys: int, engine: Engine) -> float:
    """An engine with no cache compiles again."""
    schema = _schema(keys)
    return repeated(lambda: engine.compile({"json_schema": schema})())


def _any_order(keys: int, engine: Engine) -> Trial:
    schema, backwards = _schema(keys), dict(reversed(_record(keys).items()))
    texts = [_tokens(engine, [backwards])]
    return best_trial(engine, {"json_schema_in_any_order": schema}, texts)


def _budget(keys: int, spare: int, engine: Engine) -> Trial:
    schema, tokens = _schema(keys), _tokens(engine, [_record(keys)])
    budget = len(tokens) + 1 + spare  # It counts the stop token.
    return best_trial(engine, {"json_schema_with_budget": (schema, budget)}, [tokens])


def _fast_forward(keys: int, engine: Engine) -> float:
    start, tokens = _compile(engine, keys), _tokens(engine, [_record(keys)])

    def walk() -> float:
        matcher, times = start(), []
        find_forced_tokens = engine.forcing(matcher.native)
        for token in tokens:
            times.append(once(find_forced_tokens))
            _advance(matcher, [token])
        return mean(times)

    return min(walk() for _ in range(5))


def _clone(records: int, engine: Engine) -> float:
    return repeated(engine.cloning(_after_records(engine, records).native))


def _rollback(records: int, engine: Engine) -> float:
    draft = _next_record(engine, "Paper jam")[:12]
    return repeated(engine.rolling_back(_after_records(engine, records).native, draft))


def _draft_tree(width: int, depth: int, engine: Engine) -> float:
    """Branches that part ways within a string, and run on through the keys after it."""
    drafts = [_next_record(engine, word) for word in ["jam", "ink", "paper", "cable"][:width]]
    shared = len(commonprefix(drafts))
    matcher = _advance(_after_records(engine, 1), drafts[0][:shared])
    branches = [draft[shared : shared + depth] for draft in drafts]
    masks = engine.new_masks(1 + width * depth)
    time = repeated(engine.drafting(matcher.native, branches, masks))
    # The last row shows that the whole tree was walked.
    _advance(matcher, branches[-1]).fill_mask()
    if (masks[-1] != engine.row).any():
        raise ValueError("a draft's mask differs from a step's")
    return time


def _apply(dtype: torch.dtype, positions: list[int], engine: Engine) -> float:
    """Applies the masks that come after so many tokens of a record."""
    start, tokens = _compile(engine), _tokens(engine, [_record(SMALL)])
    masks = engine.new_masks(len(positions))
    for row, position in zip(masks, positions, strict=True):
        _advance(start(), tokens[:position]).fill_mask()
        row[:] = engine.row
    logits = torch.ones(len(masks), len(engine.tokenizer.tokens), dtype=dtype)
    apply = engine.applying(logits, masks)
    with time_limit(SETUP_LIMIT):
        apply()  # llguidance compiles its kernel.
    return repeated(apply)


def _batch(size: int, threads: int, engine: Engine) -> float:
    """The sequences are spread over a record, and each moves on between batches."""
    matcher, tokens = _compile(engine)(), _tokens(engine, [_record(SMALL)] * 4)
    record_length = len(tokens) // 4
    for token in tokens[:record_length]:  # Warms the caches that the clones take with them.
        _advance(matcher, [token]).fill_mask()
    clone = engine.cloning(matcher.native)
    sequences = []
    for row in range(size):
        position = record_length + row * record_length // size
        sequence = _advance(engine.bind(clone()), tokens[record_length:position])
        sequences.append((sequence, iter(tokens[position:])))
    masks, times = engine.new_masks(size), []
    fill_masks = engine.batching([sequence.native for sequence, _ in sequences], masks, threads)
    for _ in range(record_length):
        times.append(once(fill_masks))
        for sequence, rest in sequences:
            _advance(sequence, [next(rest)])
    return median(times)
