"""One step's masks for a GPU, for a host that expects to fill and edit a tensor of bits."""

from contextlib import suppress

import torch

from maskwright import InternalError, Mask, MaskBatch, Matcher, MatchError
from maskwright.hosts._sequence import ServedSequence


class StepMasks:
    """Notes which sequence each row belongs to, and writes a row out only if the host indexes it.

    SGLang does that to filter tokens during reasoning. It then finds a tensor on the CPU.
    """

    device = torch.device("cpu")
    dtype = torch.int32

    def __init__(self, rows: int, words: int) -> None:
        self.shape = (rows, words)
        self._rows: list[ServedSequence | torch.Tensor | None] = [None] * rows

    def assign(self, row: int, sequence: ServedSequence) -> None:
        """The sequence must not move until `to_batch`."""
        self._rows[row] = sequence

    def __getitem__(self, index: int | tuple[int, int]) -> torch.Tensor:
        return self._bits(index[0])[index[1]] if isinstance(index, tuple) else self._bits(index)

    def to_batch(self) -> MaskBatch:
        with suppress(MatchError, InternalError):
            return MaskBatch([_as_batch_row(row) for row in self._rows])
        # Filling row by row ends the request that is to blame, and no other.
        return MaskBatch(Mask(self._bits(row)) for row in range(len(self._rows)))

    def _bits(self, row: int) -> torch.Tensor:
        source = self._rows[row]
        if isinstance(source, torch.Tensor):
            return source
        bits = torch.full((1, self.shape[1]), -1, dtype=self.dtype, device=self.device)
        if source is not None:
            source.fill_row(bits, 0)
        self._rows[row] = bits[0]
        return bits[0]


def _as_batch_row(row: ServedSequence | torch.Tensor | None) -> Matcher | Mask | None:
    if isinstance(row, ServedSequence):
        return row.matcher
    return None if row is None else Mask(row)
