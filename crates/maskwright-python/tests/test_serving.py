"""What a server needs: constraints as values, cancellation, counters, and following tokens."""

import copy
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import maskwright
from maskwright import Cancellation, CompileError, Constraint, Tool, ToolRequest

A, B = b"ab"
REQUEST = ToolRequest("llama-3", [Tool.function("f", {})], choice="required")
TAG = '{"type":"structural_tag","format":{"type":"const_string","value":"a"}}'


@pytest.mark.parametrize(
    ("constraint", "kind", "source", "text"),
    [
        (Constraint.json_schema({"const": 1}), "json_schema", '{"const":1}', b"1"),
        (Constraint.json_value(), "json_value", None, b"[1]"),
        (Constraint.json_object(), "json_object", None, b"{}"),
        (Constraint.regex("a+"), "regex", "a+", b"aa"),
        (Constraint.choice(["a+", "b"]), "choice", ["a+", "b"], b"a+"),
        (Constraint.grammar('# a: b\nroot ::= "a"'), "gbnf", '# a: b\nroot ::= "a"', b"a"),
        (Constraint.grammar('start: "::="'), "lark", 'start: "::="', b"::="),
        (Constraint.structural_tag(TAG), "structural_tag", TAG, b"a"),
        (Constraint.tools(REQUEST), "tools", REQUEST, b'{"name": "f", "parameters": {}}'),
    ],
)
def test_a_constraint_is_a_value(compiler, constraint, kind, source, text):
    assert (constraint.kind, constraint.source) == (kind, source)
    rebuilt = getattr(Constraint, kind)(*([] if source is None else [source]))
    assert {constraint: 1}[rebuilt] and copy.deepcopy(constraint) == constraint
    matcher = compiler.compile(constraint).matcher()
    assert not matcher.allows(ord("x")) and matcher.accept_all(text) and matcher.can_stop()


def test_options_reach_the_schema(compiler):
    compact = compiler.compile(Constraint.json_value(), whitespace="compact")
    assert not compact.matcher().accept_all(b"[ 1]")


def test_a_compile_can_be_cancelled():
    # Only the cancellation can end this compile.
    vocabulary, flag = maskwright.Vocabulary.bytes(), Cancellation()
    compiler = maskwright.Compiler(vocabulary, compile_work=2**62, automaton_size=2**60)
    endless = Constraint.json_schema({"pattern": "a.{40}$"})
    with ThreadPoolExecutor() as pool:
        compiling = pool.submit(compiler.compile, endless, cancellation=flag)
        while not compiler.cache_stats().misses:
            time.sleep(0.001)
        flag.cancel()
        assert compiling.exception().kind == "cancelled" and flag.is_cancelled()


def test_a_limit_names_its_setting():
    compiler = maskwright.Compiler(maskwright.Vocabulary.bytes(), input_bytes=99)
    for grammar, setting, limit in [(" " * 100, "input_bytes", 99), ("a::=" + "(" * 70, None, 64)]:
        with pytest.raises(CompileError) as caught:
            compiler.gbnf(grammar)
        details = caught.value.details
        assert (details["setting"], details["limit"]) == (setting, limit)
        assert details["what"] in str(caught.value)


def test_masks_are_counted(compiler):
    matcher = compiler.regex("a+b").matcher()
    for _ in range(5):
        matcher.mask()
    del matcher
    stats = compiler.cache_stats()
    assert (stats.mask_hits, stats.mask_misses) == (4, 1)


@pytest.mark.parametrize(
    "as_given", [list, np.array, torch.tensor, np.int32, lambda ids: np.repeat(ids, 2)[::2]]
)
def test_a_matcher_moves_to_any_list(compiler, as_given):
    matcher = compiler.regex("a+b").matcher()
    for ids, accepted, allowed in [
        ([A, A, B], 3, [256]),
        ([A], 1, [A, B]),
        ([A, B, B, A], 2, [256]),
        ([A, -100, B], 1, [A, B]),
        ([A, A, 2**31 - 1], 2, [A, B]),
        ([B], 0, [A]),
    ]:
        assert matcher.move_to(as_given(ids)) == accepted == matcher.token_count()
        assert list(matcher.mask()) == allowed


def test_an_id_beyond_32_bits_is_refused_and_a_batch_is_an_error(compiler):
    matcher = compiler.regex("a+b").matcher()
    assert matcher.move_to(np.array([2**32 + A])) == matcher.move_to([2**32 + A]) == 0
    with pytest.raises(TypeError):
        matcher.move_to(np.array([[A], [A]]))
