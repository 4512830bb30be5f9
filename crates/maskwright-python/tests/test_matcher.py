import copy

import numpy as np
import pytest
import torch

import maskwright
from maskwright import DraftNode, Mask, MatchError

STOP = 256
A, B = b"ab"


@pytest.fixture
def matcher(compiler):
    return compiler.regex("a+b").matcher()


def test_a_sequence_from_start_to_stop_and_back(matcher):
    assert matcher.accept(B) is False and matcher.allows(A) and matcher.token_count() == 0
    assert matcher.accept(A) is True and list(matcher.mask()) == [A, B]
    assert matcher.accept(B) and matcher.can_stop() and not matcher.is_stopped()
    assert matcher.accept(STOP) and matcher.is_stopped() and list(matcher.mask()) == [STOP]
    matcher.rollback(2)
    assert (matcher.token_count(), list(matcher.mask())) == (1, [A, B])
    matcher.reset()
    assert list(matcher.mask()) == [A]


@pytest.mark.parametrize("clone", [maskwright.Matcher.clone, copy.copy, copy.deepcopy])
def test_clones_are_independent(matcher, clone):
    matcher.accept(A)
    other = clone(matcher)
    assert other.accept(B) and other.can_stop() and not matcher.can_stop()


@pytest.mark.parametrize("token", [np.int64(A), np.uint8(A), torch.tensor(A), torch.tensor([A])])
def test_a_token_is_any_integer(matcher, token):
    assert matcher.accept(token)


@pytest.mark.parametrize(
    "tokens", [(A, B), b"ab", np.array([A, B]), torch.tensor([A, B]), [np.int32(A), B]]
)
def test_tokens_are_any_iterable(matcher, tokens):
    assert matcher.accept_all(tokens) and matcher.can_stop()


@pytest.mark.parametrize("token", [-1, 257, 2**32 + A, 2**100, np.int64(-100), torch.tensor(-1)])
def test_a_token_out_of_range_raises_and_changes_nothing(matcher, token):
    for call in matcher.accept, matcher.allows, lambda token: matcher.accept_all([A, token]):
        with pytest.raises(MatchError) as caught:
            call(token)
        assert (caught.value.kind, caught.value.details["token"]) == ("token_out_of_range", token)
    assert matcher.token_count() == 0


@pytest.mark.parametrize("token", [97.0, "a", None, np.float32(97), torch.tensor(97.0)])
def test_other_things_are_not_tokens(matcher, token):
    with pytest.raises(TypeError):
        matcher.accept(token)


def test_rollback_stays_within_the_text(matcher):
    with pytest.raises(MatchError) as caught:
        matcher.rollback(1)
    assert caught.value.details == {"count": 1, "accepted": 0}
    with pytest.raises(ValueError, match="negative"):
        matcher.rollback(-1)


def test_drafts_change_nothing(matcher):
    assert matcher.acceptable_prefix(b"aabb") == 3
    assert not matcher.accept_all(b"aabb")
    masks = np.full((4, 9), -1, np.int32)
    tree = [DraftNode(A), (B, 0), (B, None), DraftNode(A, parent=2)]
    assert matcher.fill_draft_masks(tree, masks) == [True, True, False, False]
    assert [list(Mask(row)) for row in masks] == [[A, B], [STOP], [], []]
    assert matcher.token_count() == 0
    with pytest.raises(MatchError, match="parent"):
        matcher.fill_draft_masks([(A, 0)], masks)


def test_a_budget_forces_an_ending(compiler):
    grammar = compiler.regex("a+b")
    with pytest.raises(MatchError) as caught:
        grammar.matcher(max_tokens=2)
    assert (caught.value.kind, caught.value.details["needed"]) == ("budget_too_small", 3)

    matcher = grammar.matcher(max_tokens=3)
    assert (matcher.tokens_needed(), matcher.ending()) == (3, [A, B])
    matcher.accept(A)
    assert list(matcher.mask()) == [B]
    assert matcher.exceeds_budget(A) and not matcher.exceeds_budget(ord("c"))


def test_a_request_has_its_own_stop_tokens():
    vocabulary = maskwright.Vocabulary([b"a", None, None], stop_tokens=[1])
    grammar = maskwright.Compiler(vocabulary).regex("a?")
    assert list(grammar.matcher(stop_tokens={2}).mask()) == [0, 2]
    with pytest.raises(MatchError, match="at least one"):
        grammar.matcher(stop_tokens=[])


def forcing(encode):
    vocabulary = maskwright.Vocabulary([b"a", b"b", b"ab"], stop_tokens=[3], encode=encode)
    return maskwright.Compiler(vocabulary).regex("abab").matcher()


def test_forced_text_is_split_by_the_encoder():
    matcher = forcing(lambda text: np.full(len(text) // 2, 2))
    assert (matcher.forced_bytes(), matcher.forced_tokens()) == (b"abab", [2, 2])


@pytest.mark.parametrize(
    ("encode", "error"),
    [
        (None, MatchError),
        (lambda text: 1 / 0, ZeroDivisionError),
        (lambda text: text, TypeError),
    ],
)
def test_a_failing_encoder_raises_and_leaves_the_matcher_usable(encode, error):
    matcher = forcing(encode)
    with pytest.raises(error):
        matcher.forced_tokens()
    assert matcher.accept(2)


def test_an_encoder_cannot_reenter_its_matcher():
    matcher = forcing(lambda text: matcher.accept(0))
    with pytest.raises(RuntimeError, match="in use"):
        matcher.forced_tokens()


@pytest.mark.parametrize("count", [0, 3, 200])
def test_a_batch_equals_its_rows(compiler, count):
    matchers = [compiler.choice([chr(33 + row % 90)]).matcher() for row in range(count)]
    masks = torch.full((count + 1, 10), -1, dtype=torch.int32)
    maskwright.fill_masks(matchers, masks)
    assert [list(Mask(row)) for row in masks[:count]] == [list(it.mask()) for it in matchers]
    assert (masks[count] == -1).all()


def test_a_failure_in_a_batch_spares_the_other_rows(matcher):
    wider = maskwright.Vocabulary([b"a"], stop_tokens=[1000])
    masks = np.full((2, 9), -1, np.int32)
    with pytest.raises(MatchError, match="buffer"):
        maskwright.fill_masks([maskwright.Compiler(wider).regex("a").matcher(), matcher], masks)
    assert [list(Mask(row)) for row in masks] == [[], [A]]


def test_a_batch_takes_each_matcher_once(matcher):
    with pytest.raises(RuntimeError, match="twice"):
        maskwright.fill_masks([matcher, matcher], np.empty((2, 9), np.int32))
    assert matcher.accept(A)
