"""`MaskBatch`, on the CPU and, where there is one, on a GPU."""

import numpy as np
import pytest
import torch

import maskwright
from maskwright import Mask, MaskBatch, MatchError, apply_masks

A, B, STOP, WIDTH = ord("a"), ord("b"), 256, 300
EVERYTHING = list(range(WIDTH))

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request):
    return request.param


@pytest.fixture
def failing():
    compiler = maskwright.Compiler(maskwright.Vocabulary.bytes(), step_work=1)
    return compiler.json_schema({"type": "object"}).matcher()


def finite(logits):
    return [row.isfinite().nonzero().flatten().tolist() for row in logits]


def allowed(masks, device, rows=None):
    logits = torch.zeros(len(masks), WIDTH, device=device)
    apply_masks(logits, masks, rows)
    return finite(logits)


@pytest.mark.parametrize("repeats", [1, 50])
def test_rows_are_matchers_masks_or_free(compiler, device, repeats):
    only_b = compiler.regex("b").matcher().mask()
    rows = [it for _ in range(repeats) for it in (compiler.regex("a?").matcher(), None, only_b)]
    batch = MaskBatch(rows)
    assert rows[0].accept(A)
    assert allowed(batch, device) == [[A, STOP], EVERYTHING, [B]] * repeats
    assert allowed(batch, device, rows=[2])[:3] == [EVERYTHING, EVERYTHING, [B]]


@pytest.mark.parametrize(
    "make",
    [
        lambda device: torch.zeros(2, WIDTH, dtype=torch.float64, device=device),
        lambda device: torch.zeros(WIDTH, 2, device=device).T,
        lambda device: torch.zeros(2, WIDTH, device=device, requires_grad=True) * 1,
    ],
)
def test_logits_that_no_kernel_takes_are_masked_too(compiler, device, make):
    logits = make(device)
    apply_masks(logits, MaskBatch([compiler.regex("a").matcher(), None]))
    assert finite(logits) == [[A], EVERYTHING]


def test_drafts_get_the_rows_of_fill_draft_masks(compiler, device):
    matcher, batch = compiler.regex("ab|b").matcher(), MaskBatch()
    batch.extend([matcher])
    tree = [(A, None), (B, None), (A, 0), (B, 0)]
    assert batch.extend_with_drafts(matcher, tree) == [True, True, False, True]
    assert allowed(batch, device) == [[A, B], [B], [STOP], [], [STOP]]


def test_a_batch_can_be_written_as_bits(compiler):
    bits = np.zeros((2, 9), np.int32)
    MaskBatch([compiler.regex("a").matcher(), None]).fill(bits)
    assert list(Mask(bits[0])) == [A] and (bits[1] == -1).all()


def test_a_failed_matcher_is_named_and_may_only_stop(compiler, failing, device):
    batch = MaskBatch()
    with pytest.raises(MatchError, match="matcher 1 of the batch") as raised:
        batch.extend([None, failing, compiler.regex("a").matcher()])
    assert list(raised.value.details["failures"]) == [1]
    assert allowed(batch, device) == [EVERYTHING, [STOP], [A]]


def test_misuse_is_refused(compiler, device):
    matcher = compiler.regex("a").matcher()
    with pytest.raises(TypeError, match="not str"):
        MaskBatch([matcher, "a"])
    with pytest.raises(RuntimeError, match="twice"):
        MaskBatch([matcher, matcher])
    logits = torch.zeros(2, WIDTH, device=device)
    with pytest.raises(ValueError, match="2 rows of logits, but 1"):
        apply_masks(logits, MaskBatch([matcher]))
    with pytest.raises(IndexError):
        apply_masks(logits, MaskBatch([matcher]), [1])
    with pytest.raises(TypeError, match="int32"):
        apply_masks(logits, torch.zeros(2, 9, device=device))
    with pytest.raises((ValueError, RuntimeError), match="memory"):
        apply_masks(logits[:1].expand(2, WIDTH), MaskBatch([matcher, None]))
    assert finite(logits) == [EVERYTHING] * 2
