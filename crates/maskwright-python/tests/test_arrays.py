import array
import ctypes
import sys

import numpy as np
import pytest
import torch

import maskwright
from maskwright import Mask, MatchError, apply_masks

WORDS = 9
ALLOWED = [ord("?"), ord("a"), 256]


class Subclass(torch.Tensor):
    pass


@pytest.fixture
def matcher(compiler):
    return compiler.regex("[?a]?").matcher()


def words(*shape):
    return np.full(shape, -1, np.int32)


@pytest.mark.parametrize(
    "row",
    [
        words(WORDS),
        words(WORDS + 3).view(np.uint32),
        words(1, WORDS),
        words(3, WORDS)[1],
        torch.tensor(words(3, WORDS))[2],
        torch.tensor(words(1, WORDS)).view(torch.uint32),
        torch.tensor(words(3, WORDS))[1].as_subclass(Subclass),
        array.array("i", [-1] * WORDS),
        memoryview(bytearray(b"\xff" * 4 * WORDS)).cast("I"),
        (ctypes.c_int32 * WORDS)(*[-1] * WORDS),
    ],
)
def test_a_row_is_overwritten_in_place(matcher, row):
    references = sys.getrefcount(row)
    matcher.fill_mask(row)
    expected = [0, 1 << 31, 0, 2, 0, 0, 0, 0, 1]
    written = np.asarray(row).view(np.uint32).ravel().tolist()
    assert written == expected + [0] * (len(written) - WORDS)
    assert sys.getrefcount(row) == references


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_an_index_picks_one_row_of_a_batch(matcher, wrap):
    whole = words(6, WORDS + 1)
    matcher.fill_mask(wrap(whole)[::2, :WORDS], 1)
    assert list(Mask(whole[2, :WORDS])) == ALLOWED
    assert (whole != -1).sum() == WORDS
    with pytest.raises(IndexError):
        matcher.fill_mask(wrap(whole), 6)
    with pytest.raises(ValueError, match="negative"):
        matcher.fill_mask(wrap(whole), -1)


@pytest.mark.parametrize(
    ("row", "error", "reason"),
    [
        (words(WORDS - 1), MatchError, "at least 9"),
        (torch.empty(0, dtype=torch.int32), MatchError, "at least 9"),
        (np.zeros(WORDS, np.float32), TypeError, "int32"),
        (np.zeros(WORDS, np.int64), TypeError, "int32"),
        (np.zeros(WORDS, np.dtype(np.int32).newbyteorder()), TypeError, "int32"),
        (bytearray(4 * WORDS), TypeError, "int32"),
        (torch.zeros(WORDS), TypeError, "int32"),
        (torch.zeros(WORDS, dtype=torch.int64), TypeError, "int32"),
        ([0] * WORDS, TypeError, "not list"),
        (np.frombuffer(bytes(4 * WORDS), np.int32), ValueError, "read-only"),
        (np.frombuffer(bytearray(4 * WORDS + 1), np.int32, offset=1), ValueError, "misaligned"),
        (words(2 * WORDS)[::2], ValueError, "strided"),
        (words(WORDS)[::-1], ValueError, "strided"),
        (torch.tensor(words(WORDS, 2))[:, 0], ValueError, "strided"),
        (torch.zeros(1, dtype=torch.int32).expand(WORDS), ValueError, "strided"),
        (words(2, WORDS), ValueError, "one row"),
        (words(1, 1, WORDS), ValueError, "dimensions"),
        (torch.tensor(0, dtype=torch.int32), ValueError, "dimensions"),
        (torch.empty(WORDS, dtype=torch.int32, device="meta"), ValueError, "CPU"),
        (torch.zeros(WORDS, dtype=torch.int32).to_sparse(), ValueError, "CPU"),
    ],
)
def test_an_unfit_row_is_refused(matcher, row, error, reason):
    with pytest.raises(error, match=reason):
        matcher.fill_mask(row)


def test_a_buffer_is_released_after_an_error(matcher):
    row = array.array("i", [0])
    with pytest.raises(MatchError):
        matcher.fill_mask(row)
    row.extend([0] * WORDS)
    matcher.fill_mask(row)
    assert list(Mask(row)) == ALLOWED


@pytest.mark.parametrize(
    ("masks", "reason"),
    [
        (words(1, WORDS), "buffer"),
        (words(2, 0), "buffer"),
        (words(2, 2 * WORDS)[:, :WORDS], "contiguous"),
        (words(2, WORDS)[::-1], "contiguous"),
        (torch.tensor(words(1, WORDS)).expand(2, WORDS), "share memory"),
    ],
)
def test_an_unfit_batch_is_refused(matcher, masks, reason):
    with pytest.raises(ValueError, match=reason):
        maskwright.fill_masks([matcher, matcher.clone()], masks)


def test_a_mask_is_a_set(matcher):
    mask = matcher.mask()
    assert (list(mask), len(mask), len(mask.words)) == (ALLOWED, 3, WORDS)
    assert [token in mask for token in (-1, 0, np.int64(256), 2**40)] == [False, False, True, False]
    assert mask == Mask(np.array(mask.words, np.uint32))
    logits = np.zeros(300, np.float32)
    mask.apply(logits)
    assert np.flatnonzero(logits == 0).tolist() == ALLOWED


LOGITS = {
    "numpy float16": lambda it: it.astype(np.float16),
    "numpy float32": lambda it: it.astype(np.float32),
    "numpy float64": lambda it: it.astype(np.float64),
    "torch float16": lambda it: torch.tensor(it, dtype=torch.float16),
    "torch bfloat16": lambda it: torch.tensor(it, dtype=torch.bfloat16),
    "torch float32": lambda it: torch.tensor(it, dtype=torch.float32),
    "torch float64": lambda it: torch.tensor(it, dtype=torch.float64),
    "last position": lambda it: torch.tensor(np.stack([it, it], 1), dtype=torch.float32)[:, -1],
    # These two take the route that other devices do.
    "transposed": lambda it: torch.tensor(it.T.copy(), dtype=torch.bfloat16).T,
    "autograd": lambda it: torch.tensor(it, dtype=torch.float32, requires_grad=True) * 1,
}


@pytest.mark.parametrize("make", LOGITS.values(), ids=LOGITS)
@pytest.mark.parametrize("width", [70, 96, 130])
@pytest.mark.parametrize("rows", [None, [], [3, 1], torch.tensor([2])])
def test_applying_forbids_exactly_the_unset_bits(make, width, rows):
    random = np.random.default_rng(1)
    masks = random.integers(0, 2**32, (4, 3), np.uint32)
    before = random.integers(-50, 50, (4, width))
    chosen = range(4) if rows is None else rows
    expected = [
        [
            -np.inf if row in chosen and (t >= 96 or not masks[row, t >> 5] >> (t & 31) & 1) else x
            for t, x in enumerate(before[row].tolist())
        ]
        for row in range(4)
    ]
    for given in masks, torch.from_numpy(masks.view(np.int32)):
        logits = make(before)
        apply_masks(logits, given, rows)
        assert logits.tolist() == expected


def test_logits_may_be_on_another_device():
    logits = torch.empty(2, 70, device="meta")
    apply_masks(logits, words(2, 3))
    apply_masks(logits[0], words(3), rows=[0])
    assert logits._version == 2


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    ("shape", "dtype", "masks", "rows", "error"),
    [
        ((2, 64), torch.float32, words(3, 2), None, ValueError),
        ((2, 1, 64), torch.float32, words(2, 2), None, ValueError),
        ((2, 64), torch.float32, words(2, 2), [2], IndexError),
        ((2, 64), torch.float32, words(2, 2), [-1], IndexError),
        ((2, 64), torch.float32, words(2, 2), np.array([True, False]), TypeError),
        ((2, 64), torch.float32, np.zeros((2, 2), np.int64), None, TypeError),
        ((2, 64), torch.int32, words(2, 2), None, TypeError),
    ],
)
def test_unfit_logits_are_refused(device, shape, dtype, masks, rows, error):
    with pytest.raises(error):
        apply_masks(torch.zeros(shape, dtype=dtype, device=device), masks, rows)


def test_logits_cannot_be_their_own_mask():
    logits = np.zeros(64, np.float32)
    with pytest.raises(ValueError, match="share memory"):
        apply_masks(logits, logits[:2].view(np.int32))
