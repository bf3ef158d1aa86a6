"""A dot that uses Ampere's MMA instruction on a GPU that has a faster one."""

import re
from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.model.wording import listed

_VERSION_2 = re.compile(r"#\w+\.nvidia_mma<\{versionMajor = 2\b")
_WITH_NEWER_MMA = range(90, 120)
_ROWS, _WARPS = 64, 4
_TCGEN05_WARPS = (4, 8)


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    if kernel.sm not in _WITH_NEWER_MMA:
        return
    ttgir = kernel.ttgir
    older = [op for op in ttgir.named("tt.dot") if _VERSION_2.match(ttgir.result_layout(op))]
    # The newer instructions have no f64.
    for place, dots in by_line(ttgir, (op for op in older if op.tensors[0].element != "f64")).items():
        shape, warps = dots[0].tensors[-1].shape, ttgir.num_warps or _WARPS
        causes = {}
        if shape[-2] % _ROWS:
            causes["M"] = (f"its block has {shape[-2]} rows", f"a multiple of {_ROWS} rows")
        if kernel.sm == 90 and warps % _WARPS:
            causes["num_warps"] = (f"num_warps is {warps}", f"a multiple of {_WARPS} warps")
        elif kernel.sm != 90 and warps not in _TCGEN05_WARPS:
            causes["num_warps"] = (f"num_warps is {warps}", "4 or 8 warps")
        says = f"uses the older mma.sync in place of {'wgmma' if kernel.sm == 90 else 'tcgen05'}"
        if len(shape) > 2:
            causes, says = {}, f"{says}, because the dot is batched. Try: one 2D dot for each program."
        elif causes:
            because, advice = zip(*causes.values(), strict=True)
            says += f", because {listed(because)}. Try: {listed(advice)}."
        else:
            says += ". Try: a larger block along N and K, or 16-bit operands."
        yield Fault(place, says, tuple(causes), in_ttgir(dots))
