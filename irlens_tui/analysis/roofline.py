"""Whether an op is bound by compute or by memory."""

from irlens_tui.model.records import Arithmetic, Peaks

_SHARES_OF_PEAK: dict[Arithmetic | None, tuple[float, float]] = {
    None: (1, 1),
    "16-bit matrix": (1, 1),
    "8-bit matrix": (1, 2),
    "fp32 matrix": (1 / 32, 1 / 2),  # Without tensor cores, and as TF32.
    "fp64 matrix": (1 / 256, 1 / 4),
    "vector": (1 / 64, 1 / 4),
    "unknown": (1 / 64, 1),
}
"""The least and the most that a GPU's peak for it can be, as a share of its 16-bit matrix rate."""


def bound_by(peaks: Peaks | None, arithmetic: Arithmetic | None, rate: float, bandwidth: float) -> str | None:
    """None where it depends on which unit did the arithmetic, since a profile does not say."""
    if not (peaks and peaks.gflop_per_s and peaks.gib_per_s) or not (rate or bandwidth):
        return None
    least, most = (share * peaks.gflop_per_s for share in _SHARES_OF_PEAK[arithmetic])
    memory = bandwidth / peaks.gib_per_s
    if rate / most >= memory:
        return "compute"
    return "memory" if rate / least < memory else None
