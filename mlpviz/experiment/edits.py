"""Changes made during a run, and the clock of steps and epochs that follows from them."""

from bisect import bisect_right
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

# How many numbers place an edit of the network: layer, neuron and input, counted from 0.
PLACED_EDITS = {"w": 3, "b": 2, "mute": 2}


class Edit(NamedTuple):
    """A change to a setting, a weight or a neuron during a run.

    Made after `step` optimizer steps, so the run shows it at `step` and trains on with it.
    """

    step: int
    kind: str
    place: tuple[int, ...]
    value: float


def with_edit(edits: Sequence[Edit], new: Edit) -> tuple[Edit, ...]:
    """Later edits go, since they belong to another future; so does one that `new` overwrites."""
    return (*(edit for edit in edits if edit.step <= new.step and edit[:3] != new[:3]), new)


class Position(NamedTuple):
    """How far a run has come.

    `epoch` whole epochs, then `steps` steps that have used `rows` rows of the next.
    """

    epoch: int
    steps: int
    rows: int


class _Stretch(NamedTuple):
    step: int
    start: Position
    batch: int


class EpochClock:
    """Converts between steps and epochs, though the batch size may change even within an epoch."""

    def __init__(self, rows: int, batch: int, edits: Sequence[Edit]) -> None:
        self.rows = max(rows, 1)
        self._stretches = [_Stretch(0, Position(0, 0, 0), batch)]
        for edit in edits:
            if edit.kind == "batch":
                self._stretches.append(
                    _Stretch(edit.step, self.position(edit.step), int(edit.value))
                )

    def position(self, step: int) -> Position:
        stretch = self._stretches[bisect_right(self._stretches, step, key=lambda s: s.step) - 1]
        (epoch, steps, rows), taken = stretch.start, step - stretch.step
        left_in_epoch = ceil((self.rows - rows) / stretch.batch)
        if taken < left_in_epoch:
            return Position(epoch, steps + taken, rows + taken * stretch.batch)
        epochs, steps = divmod(taken - left_in_epoch, ceil(self.rows / stretch.batch))
        return Position(epoch + 1 + epochs, steps, steps * stretch.batch)

    def step_at(self, epoch: int) -> int:
        """The step at which `epoch` whole epochs are done."""
        if epoch == 0:
            return 0
        stretch = next(s for s in reversed(self._stretches) if s.start.epoch < epoch)
        left_in_epoch = ceil((self.rows - stretch.start.rows) / stretch.batch)
        whole_epochs = epoch - stretch.start.epoch - 1
        return stretch.step + left_in_epoch + whole_epochs * ceil(self.rows / stretch.batch)

    def epochs(self, step: int) -> float:
        """Epochs as a fraction, for an axis."""
        position = self.position(step)
        return position.epoch + position.rows / self.rows
