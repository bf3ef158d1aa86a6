"""Compiles a kernel over the emulated driver. With the argument `fail`, a pass of the compiler fails."""

import sys

import emulated_gpu  # noqa: F401
import triton
import triton.language as tl


class Pointer:
    dtype = tl.float32

    def data_ptr(self):
        return 4096


@triton.jit
def scale(x_ptr, out_ptr, B: tl.constexpr):
    at = tl.arange(0, B)
    tl.store(out_ptr + at, tl.load(x_ptr + at) * 2)


@triton.jit
def prefix(x_ptr, out_ptr, B: tl.constexpr):
    at = tl.arange(0, B)[:, None] * B + tl.arange(0, B)[None, :]
    tl.store(out_ptr + at, tl.cumsum(tl.load(x_ptr + at), 0) + tl.cumsum(tl.load(x_ptr + at), 1))


print(scale[(1,)](Pointer(), Pointer(), B=256).hash)
if "fail" in sys.argv:
    prefix[(1,)](Pointer(), Pointer(), B=64, num_ctas=2)
