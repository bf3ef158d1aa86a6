"""What a GPU has room for. On NVIDIA's, the occupancy is worked out as `cuda_occupancy.h` does it."""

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
_AMD_SHARED_KIB = {"gfx950": 160, "gfx1250": 320} | dict.fromkeys(
    ("gfx906", "gfx908", "gfx90a", "gfx94", "gfx10", "gfx11", "gfx120"), 64
)
"""For a workgroup, by the start of the target's name."""
_AMD_WAVES = {"gfx90a": 8, "gfx94": 8, "gfx95": 8, "gfx90": 10, "gfx101": 20, "gfx1": 16}
"""The most on one SIMD, by the first of these that starts the target's name."""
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


def _sm_of(arch: str | None) -> int:
    match = _ARCH.fullmatch(arch or "")
    return int(match[1]) if match else 0


def _reserved_bytes(sm: int) -> int:
    """Return the shared memory that the driver takes for each block."""
    return 1024 if sm >= 80 else 0


def shared_memory_limit(arch: str) -> int | None:
    """Return the most shared memory that one block can have, or None for a GPU that is not in the tables."""
    sm = _sm_of(arch)
    if sm in _PER_SM:
        return _PER_SM[sm].shared_kib * 1024 - _reserved_bytes(sm)
    return next((kib * 1024 for start, kib in _AMD_SHARED_KIB.items() if arch.startswith(start)), None)


def amd_occupancy(arch: str | None, waves_per_simd: int | None) -> float | None:
    """Turn the waves that the AMDGCN states into a percentage."""
    if arch is None or waves_per_simd is None:
        return None
    most = next((waves for start, waves in _AMD_WAVES.items() if arch.startswith(start)), None)
    return most and 100 * waves_per_simd / most


@lru_cache(maxsize=4096)
def occupancy(
    arch: str | None, threads: int | None, registers: int | None, shared: int | None
) -> Occupancy | None:
    """Work out the occupancy. Return None unless the GPU is in the table and every input is known."""
    sm = _sm_of(arch)
    if sm not in _PER_SM or not threads or threads < 0 or registers is None or shared is None:
        return None
    limits = _PER_SM[sm]
    warps = _round_up(threads, _WARP) // _WARP
    unit = 128 if sm >= 80 else 256
    reserved = _reserved_bytes(sm)
    allowed = {"threads": limits.threads // _WARP // warps, "blocks": limits.blocks}
    if registers > 0:
        per_bank = _REGISTERS_PER_BANK // _round_up(_WARP * registers, _REGISTER_UNIT)
        allowed["registers"] = per_bank * _REGISTER_BANKS // warps
    if shared + reserved > 0:
        allowed["shared memory"] = limits.shared_kib * 1024 // _round_up(shared + reserved, unit)
    limiter = min(allowed, key=allowed.__getitem__)
    return Occupancy(100 * allowed[limiter] * warps * _WARP / limits.threads, limiter, allowed[limiter])
