"""Tunes a kernel over the emulated driver, and launches it three times."""

import emulated_gpu  # noqa: F401
import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"B": size}) for size in (128, 256)], key=["n"])
@triton.jit
def bump(x_ptr, n, B: tl.constexpr):
    at = tl.arange(0, B)
    tl.store(x_ptr + at, tl.load(x_ptr + at, at < n) + 1, at < n)


for _ in range(3):
    bump[(1,)](torch.zeros(256), 256)
