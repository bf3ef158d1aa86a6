"""Tells from a kernel's name that it uses tensor cores, or AMD's matrix cores."""

import re
from functools import lru_cache

_MATRIX_KERNEL = re.compile(
    # NVIDIA: instruction shapes and names, then families of library kernels.
    r"[chis](?:16816|1688|884|8816|16832)|hmma|gmma|wmma|tensorop|xmma_(?:gemm|implicit|sparse|warp|[fdw]\w{4}_)"
    r"|^nvjet_|flash_(?:fwd|bwd)_(?:splitkv_|dq_dk_dv_loop_\w{0,20})?kernel|FlashAttn(?:Fwd|Bwd)Sm"
    # AMD
    r"|_MI\d{1,3}x\d{1,3}x\d|^Custom_Cijk_|mfma|_xdl|igemm_(?:fwd|bwd|wrw)_gtc|TileFmha(?:Bwd)?Shape"
    r"|aiter::\w{0,40}(?:fmha|gemm|fmoe)"
    # XLA's Triton GEMMs, on either
    r"|^gemm_fusion"
)
_SCALAR_KERNEL = re.compile(r"_ffma|_simt")
"""These libraries give their plain kernels the same family names."""


@lru_cache(maxsize=4096)
def uses_tensor_cores(name: str) -> bool | None:
    """Return True if a kernel's name shows tensor cores, and else None: a name cannot rule them out."""
    return True if _MATRIX_KERNEL.search(name) and not _SCALAR_KERNEL.search(name) else None
