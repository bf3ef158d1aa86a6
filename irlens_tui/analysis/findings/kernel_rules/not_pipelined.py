"""A loop that waits for each load before its dot, although several stages were asked for."""

import re
from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir
from irlens_tui.analysis.findings.kernel_rules.narrow_access import access_bits, narrow_instructions
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.ttgir import DOTS, LOOPS, Op
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.wording import listed

_FIRST_ASYNC_SM = 80
_SMALLEST_ASYNC_BITS = 32
_STAGES = re.compile(r"tt\.num_stages = (\d{1,4})")
# ttg.async_copy_global_to_local   ttng.async_tma_copy_global_to_local   triton_gpu.insert_slice_async
_ASYNC_COPY = re.compile(r"\w+\.(?:async_\w*global_to_local|async_tma_gather|insert_slice_async)")
_BARRIERS = ("ttg.barrier", "gpu.barrier")
_CHECKS = ("tt.print", "tt.assert")
_CAUSES = {
    "while": ("it is a while loop", "a for loop over a range"),
    "barrier": ("it has a barrier", "removing tl.debug_barrier"),
    "narrow": ("its loads are too narrow to be copied asynchronously", "fixing their narrow-access"),
}


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    # AMD's pipelined loops keep plain loads, and a Gluon kernel is pipelined by hand.
    if kernel.sm < _FIRST_ASYNC_SM or kernel.is_gluon:
        return
    ttgir, stalled = kernel.ttgir, {}
    for loop in ttgir.named(*LOOPS):
        body = [op for op in ttgir.ops if op.loop is loop]
        if any(op.name in LOOPS or _ASYNC_COPY.match(op.name) for op in body):
            continue
        if (loads := _loads_for_dots(loop, body)) and _stages(kernel, loop) > 1:
            stalled[loop] = _cause(kernel, loop, body, loads)
    for place, loops in by_line(ttgir, stalled).items():
        cause, stages = stalled[loops[0]], _stages(kernel, loops[0])
        says = f"waits for its loads in every iteration, although {stages} stages were asked for"
        if cause:
            because, advice = zip(*(_CAUSES[word] for word in cause), strict=True)
            says += f", because {listed(because)}. Try: {listed(advice)}."
        elif any(op.name in _CHECKS and op.loop is loops[0] for op in ttgir.ops):
            says += ", because it prints or asserts. Try: no tl.device_print, and debug off."
        else:
            says += ". Try: passing what is loaded straight to the dot, outside any `if`."
        yield Fault(place, says, cause, in_ttgir(loops))


def _stages(kernel: CompiledKernel, loop: Op) -> int:
    if own := _STAGES.search(loop.text):
        return int(own[1])
    if kernel.figures.num_stages is None:
        raise NotRecorded("No metadata was recorded, which has num_stages.")
    return kernel.figures.num_stages


def _loads_for_dots(loop: Op, body: Sequence[Op]) -> list[Op]:
    """The loads whose data is multiplied in the same iteration."""
    waiting = [value for op in body if op.name in DOTS for value in op.operands[:2]]
    seen: set[Op] = set()
    while waiting:
        op = waiting.pop().op
        if op and op.loop is loop and op not in seen:
            seen.add(op)
            if op.name != "tt.load" and op.name not in DOTS:
                waiting += op.operands
    return [op for op in body if op in seen and op.name == "tt.load" and op.tensors]


def _cause(kernel: CompiledKernel, loop: Op, body: Sequence[Op], loads: Sequence[Op]) -> tuple[str, ...]:
    small = [load for load in loads if (access_bits(load) or 0) < _SMALLEST_ASYNC_BITS]
    holds = {
        "while": loop.name == "scf.while",
        "barrier": any(op.name in _BARRIERS for op in body),
        "narrow": any(narrow_instructions(kernel, load) for load in small),
    }
    return tuple(word for word in _CAUSES if holds[word])
