"""A layout in reverse: from an element to the warp, lane and register that hold it."""

from typing import NamedTuple

from irlens_tui.analysis.gpu.layouts import Bases, Vector

_BITS_PER_DIMENSION = 32


class Holder(NamedTuple):
    warp: int
    lane: int
    register: int


class Holders:
    """Gaussian elimination over bits. Of several copies it finds the one with the lowest numbers."""

    def __init__(self, bases: Bases) -> None:
        self._register_bits, self._lane_bits = len(bases.register), len(bases.lane)
        self._pivots: dict[int, tuple[int, int]] = {}
        """By highest bit: a packed element, and the bases whose XOR it is."""
        for bit, vector in enumerate([*bases.register, *bases.lane, *bases.warp]):
            rest, chosen = self._reduce(vector)
            if rest:
                self._pivots[rest.bit_length()] = (rest, chosen ^ (1 << bit))

    def of(self, element: Vector) -> Holder | None:
        rest, chosen = self._reduce(element)
        thread, register = divmod(chosen, 1 << self._register_bits)
        warp, lane = divmod(thread, 1 << self._lane_bits)
        return None if rest else Holder(warp, lane, register)

    def _reduce(self, vector: Vector) -> tuple[int, int]:
        rest, chosen = sum(at << (dim * _BITS_PER_DIMENSION) for dim, at in enumerate(vector)), 0
        while pivot := self._pivots.get(rest.bit_length()):
            rest, chosen = rest ^ pivot[0], chosen ^ pivot[1]
        return rest, chosen
