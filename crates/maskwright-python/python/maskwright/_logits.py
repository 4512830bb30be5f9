"""Applies masks to logits, wherever they are."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from operator import index
from typing import TYPE_CHECKING, Any, SupportsIndex

from maskwright import _native
from maskwright._native import MaskBatch

if TYPE_CHECKING:
    from torch import Tensor


def apply_masks(logits: Any, masks: Any, rows: Iterable[SupportsIndex] | None = None) -> None:
    """Sets the logit of every token that is not allowed to -inf, in place.

    `logits` is a NumPy array or a torch tensor on any device: one row, or a batch of rows. `masks`
    is a `MaskBatch` or an array of bitmasks. Its row `i` applies to
    row `i` of the logits, and logits past the end of a mask are forbidden. With `rows`, only those
    rows are touched.
    """
    chosen = None if rows is None else _indexes(rows, min(_height(logits), _height(masks)))
    needs_autograd = getattr(logits, "requires_grad", False)

    height, mask_height = _height(logits), _height(masks)
    if rows is None and height != mask_height:
        raise ValueError(f"there are {height} rows of logits, but {mask_height} of masks")
    if _is_tensor(logits) and (needs_autograd or not logits.is_cpu or logits.stride(-1) != 1):
        _apply_with_torch(logits, masks, chosen)
    else:
        on_cpu = masks.cpu() if _is_tensor(masks) else masks
        _native.apply_masks_on_cpu(logits, on_cpu, range(height) if chosen is None else chosen)


def _indexes(rows: Iterable[SupportsIndex], height: int) -> list[int]:
    listed = list(rows.tolist() if hasattr(rows, "tolist") else rows)
    if any(isinstance(row, bool) for row in listed):
        raise TypeError("`rows` takes indexes, not booleans")
    indexes = [index(row) for row in listed]
    if not all(0 <= row < height for row in indexes):
        raise IndexError(f"`rows` must lie within the {height} that have both logits and a mask")
    return indexes


def _is_tensor(array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def _height(array: Any) -> int:
    if isinstance(array, MaskBatch):
        return len(array)
    shape = array.shape if _is_tensor(array) else memoryview(array).shape or ()
    if len(shape) not in (1, 2):
        raise ValueError(f"expected 1 or 2 dimensions, not {len(shape)}")
    return int(shape[0]) if len(shape) == 2 else 1


def _apply_with_torch(logits: Tensor, masks: Any, rows: list[int] | None) -> None:
    import torch

    if isinstance(masks, MaskBatch):
        words = torch.empty(len(masks), -(-logits.shape[-1] // 32), dtype=torch.int32, device="cpu")
        masks.fill(words)
    else:
        words = torch.as_tensor(masks)
    if words.dtype not in (torch.int32, torch.uint32):
        raise TypeError("expected an array of int32 or uint32")
    if not logits.is_floating_point():
        raise TypeError("expected logits of a floating-point type")
    logits = logits[None] if logits.dim() == 1 else logits
    words = words.view(torch.int32).reshape(-1, words.shape[-1])
    if rows is not None:
        words = words[rows]

    # Unpacked a byte at a time on the device, since words would take four times the memory.
    packed = words.to(logits.device).contiguous().view(torch.uint8)
    bits = 1 << torch.arange(8, dtype=torch.uint8, device=logits.device)
    forbidden = (packed.unsqueeze(-1) & bits).flatten(1) == 0
    surplus = logits.shape[1] - forbidden.shape[1]
    forbidden = torch.nn.functional.pad(forbidden, (0, surplus), value=True)
    if rows is None:
        logits.masked_fill_(forbidden, -torch.inf)
    else:
        logits[rows] = logits[rows].masked_fill(forbidden, -torch.inf)
