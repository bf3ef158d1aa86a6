"""Theoretical occupancy on NVIDIA GPUs, as `cuda_occupancy.h` works it out."""

import re
from functools import lru_cache
from typing import NamedTuple


class _Limits(NamedTuple):
    threads: int
    blocks: int
    shared_kib: int


_PER_SM = {
    70: _Limits(2048, 32, 96),
    75: _Limits(1024, 16, 64),
    80: _Limits(2048, 32, 164),
    86: _Limits(1536, 16, 100),
    87: _Limits(1536, 16, 164),
    89: _Limits(1536, 24, 100),
    90: _Limits(2048, 32, 228),
    100: _Limits(2048, 32, 228),
    103: _Limits(2048, 32, 228),
    110: _Limits(1536, 24, 228),
    120: _Limits(1536, 24, 100),
    121: _Limits(1536, 24, 100),
}
_ARCH = re.compile(r"sm_?(\d{2,3})[a-z]?")
_WARP = 32
_REGISTER_BANKS = 4
_REGISTERS_PER_BANK = 16384
_REGISTER_UNIT = 256


class Occupancy(NamedTuple):
    percent: float
    limiter: str
    blocks: int


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


@lru_cache(maxsize=4096)
def occupancy(
    arch: str | None, threads: int | None, registers: int | None, shared: int | None
) -> Occupancy | None:
    """Work out the occupancy. Return None unless the GPU is in the table and every input is known."""
    match = _ARCH.fullmatch(arch or "")
    sm = int(match[1]) if match else 0
    if sm not in _PER_SM or not threads or threads < 0 or registers is None or shared is None:
        return None
    limits = _PER_SM[sm]
    warps = _round_up(threads, _WARP) // _WARP
    unit, reserved = (128, 1024) if sm >= 80 else (256, 0)
    allowed = {"threads": limits.threads // _WARP // warps, "blocks": limits.blocks}
    if registers > 0:
        per_bank = _REGISTERS_PER_BANK // _round_up(_WARP * registers, _REGISTER_UNIT)
        allowed["registers"] = per_bank * _REGISTER_BANKS // warps
    if shared + reserved > 0:
        allowed["shared memory"] = limits.shared_kib * 1024 // _round_up(shared + reserved, unit)
    limiter = min(allowed, key=allowed.__getitem__)
    return Occupancy(100 * allowed[limiter] * warps * _WARP / limits.threads, limiter, allowed[limiter])
