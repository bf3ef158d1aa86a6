"""Finds the layers of a model whose text has no names, from the order in which it reads its inputs."""

from collections.abc import Hashable, Sequence
from itertools import groupby

from irlens_tui.ir.graph import Value
from irlens_tui.ir.modules.by_weights import Weight, weight_readers
from irlens_tui.ir.modules.flow import DataFlow

REPEAT = "repeat"
"""Stands for the unknown name of the layers, as in `repeat.17`."""

_MIN_REPEATS = 3
_MIN_INPUTS_PER_LAYER = 2
_MAX_INPUTS_PER_LAYER = 64


def repeated_weights(flow: DataFlow) -> dict[Value, Weight]:
    """Name the inputs after the longest run in which the same ops read the same types again and again."""
    first_readers: dict[Value, str] = {}
    for op, values in weight_readers(flow, flow.inputs)[1].items():
        for value in values:
            first_readers.setdefault(value, op.name)
    start, period, count = _longest_repeat([(value.type, name) for value, name in first_readers.items()])
    if count < _MIN_REPEATS:
        return {}
    inputs = list(first_readers)[start : start + period * count]
    return {
        value: Weight((REPEAT, str(position // period)), str(position % period))
        for position, value in enumerate(inputs)
    }


def _longest_repeat(items: Sequence[Hashable]) -> tuple[int, int, int]:
    """Return the start, the period and the number of whole repeats of the longest periodic run."""
    numbers: dict[Hashable, int] = {}
    row = [numbers.setdefault(item, len(numbers)) for item in items]
    longest = 0
    best = (0, 1, 0)
    for period in range(_MIN_INPUTS_PER_LAYER, min(_MAX_INPUTS_PER_LAYER, len(row) // _MIN_REPEATS) + 1):
        start = 0
        for is_equal, run in groupby(a == b for a, b in zip(row, row[period:], strict=False)):
            length = len(list(run))
            if is_equal and length > longest:
                longest = length
                best = (start, period, 1 + length // period)
            start += length
    return best
