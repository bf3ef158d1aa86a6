"""Kernel ids, and the names of the files that carry them."""

import re
from typing import NamedTuple

KERNEL_ID = r"(?:[a-z_]{1,40}_f\d{1,9}_c\d{1,9}_r\d{1,9}_g\d{1,9}|\d{1,9})"
"""A bare number with `NVFUSER_ENABLE=static_fusion_count`."""

GRAPH = "fusion_ir_graph"
CUDA_FILE = "cuda_to_file"
_STAGES = {"dot": GRAPH, "cu": CUDA_FILE, "ptx": "ptx", "sass": "sass"}
_FILE = rf"__tmp_(?:{GRAPH}|kernel|nvfuser)_({KERNEL_ID})\.({'|'.join(_STAGES)})(?:\.gz|\.zst)?"


class KernelId(NamedTuple):
    scheduler: str
    fusion: str
    runtime: str
    """With its fusion and concretization, as in `f0_c1_r0`."""
    segment: str


def split_id(kernel_id: str) -> KernelId | None:
    """Split a kernel's id from the right, since a scheduler's name has underscores too."""
    parts = kernel_id.rsplit("_", 4)
    if len(parts) < 5:
        return None
    scheduler, fusion, concretization, runtime, segment = parts
    return KernelId(scheduler, fusion, f"{fusion}_{concretization}_{runtime}", segment)


class KernelFile(NamedTuple):
    kernel_id: str
    stage: str


def kernel_file(file_name: str) -> KernelFile | None:
    """Parse a file name such as `__tmp_nvfuser_pointwise_f0_c1_r0_g0.ptx`."""
    match = re.fullmatch(_FILE, file_name) if file_name.startswith("__tmp_") else None
    return KernelFile(match[1], _STAGES[match[2]]) if match else None
