"""What a GPU is called, and the most that it can do."""

import re

from irlens_tui.model.records import Arithmetic, Peaks

GIB = 1 << 30

_AMD_ARCHES = {(9, 4): "gfx942", (9, 5): "gfx950"}
"""9.0 is left out: it stands for several chips."""

_FLOPS_PER_CORE_CYCLE = {
    ("sm_70", 80): 1024,  # V100
    ("sm_75", 40): 1024,  # T4
    ("sm_80", 108): 2048,  # A100, A800
    ("sm_90", 114): 4096,  # H100 PCIe
    ("sm_90", 132): 4096,  # H100, H200, H800
    ("sm_100", 148): 8192,  # B200
    ("gfx942", 228): 2048,  # MI300A
    ("gfx942", 304): 2048,  # MI300X, MI325X
    ("gfx950", 256): 4096,  # MI350X, MI355X
}
"""By architecture and number of cores. An H20 has an H100's architecture, but not its rate."""

_LEAST_HBM3_BYTES_PER_S = {"gfx942": 4e12, "gfx950": 6e12}
"""No chip of that kind is slower. ROCm records two transfers for each clock cycle, where HBM3 makes four."""

_DATA_SHEETS = (
    # Name, least memory in GiB, dense fp16 matrix TFLOP/s, GB/s. The first match counts.
    (r"V100-PCIE", 0, 112, 900),
    (r"V100-(?:SXM2|DGXS)", 0, 125, 900),
    (r"A100.80GB.PCIe", 0, 312, 1935),
    (r"\bA100\b", 64, 312, 2039),
    (r"\bA100\b", 32, 312, 1555),
    (r"H100 PCIe", 0, 756, 2000),
    (r"H100 80GB HBM3", 0, 989, 3350),
    (r"\bH200$", 0, 989, 4800),
    (r"\bB200$", 0, 2250, 8000),
    (r"\bMI210\b", 0, 181, 1638),
    (r"\bMI300X\b", 0, 1307, 5300),
    (r"\bMI325X\b", 0, 1307, 6000),
)


def arch_name(amd: bool, major: int | None, minor: int | None) -> str | None:
    if major is None or minor is None:
        return None
    return _AMD_ARCHES.get((major, minor)) if amd else f"sm_{major}{minor}"


def computed_peaks(arch: str | None, cores: int, kilohertz: int, bytes_per_s: int) -> Peaks | None:
    """Work out the peaks. A chip that is not in the table gets no FLOP rate, rather than its neighbour's."""
    basis = "fp16 matrix rate for the profile's cores and clock, and the profile's bandwidth"
    if 0 < bytes_per_s < _LEAST_HBM3_BYTES_PER_S.get(arch or "", 0):
        bytes_per_s = 2 * bytes_per_s
        basis = f"{basis} doubled, since ROCm records half of HBM3's"
    flops = cores * kilohertz * 1e3 * _FLOPS_PER_CORE_CYCLE.get((arch or "", cores), 0)
    if not flops and not bytes_per_s:
        return None
    if not flops:
        basis = "the profile's bandwidth; this chip's FLOP rate is not known, so no op gets a verdict"
    return Peaks(arch or "the GPU", flops / 1e9 or None, bytes_per_s / GIB or None, basis)


def data_sheet_peaks(name: str, memory_bytes: int) -> Peaks | None:
    for pattern, least_gib, teraflops, gigabytes in _DATA_SHEETS:
        if memory_bytes >= least_gib * GIB and re.search(pattern, name) and "MIG" not in name:
            basis = "the vendor's nominal dense fp16 matrix rate and bandwidth; the profile has neither"
            return Peaks(name, teraflops * 1e3, gigabytes * 1e9 / GIB, basis)
    return None


def matrix_arithmetic(item_bytes: float) -> Arithmetic:
    kinds: dict[float, Arithmetic] = {
        1: "8-bit matrix",
        2: "16-bit matrix",
        4: "fp32 matrix",
        8: "fp64 matrix",
    }
    return kinds.get(item_bytes, "unknown")
