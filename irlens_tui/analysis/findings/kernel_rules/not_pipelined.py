"""A loop that waits for each load before its dot, although several stages were asked for."""

from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.kernel_rules.fault import (
    MAJOR_SHARE,
    Fault,
    by_line,
    in_ttgir,
    major_if,
    tensors_of,
)
from irlens_tui.analysis.findings.kernel_rules.narrow_access import access_bits, narrow_instructions
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.work import iterations
from irlens_tui.ir.graph import Op, Role
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.wording import listed

_FIRST_ASYNC_SM = 80
_SMALLEST_ASYNC_BITS = 32
_ASYNC_COPIES = ("global_to_local", "async_tma_gather", "insert_slice_async")
"""The ends of their names, as in `ttg.async_copy_global_to_local`."""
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
    stalled = [loop for loop in kernel.ttgir.with_role(Role.LOOP) if _is_stalled(kernel, loop)]
    for place, loops in by_line(stalled).items():
        loop = loops[0]
        cause = _cause(kernel, loop)
        says = (
            f"waits for its loads in every iteration, although {_stages(kernel, loop)} stages were asked for"
        )
        if cause:
            because, advice = zip(*(_CAUSES[word] for word in cause), strict=True)
            says += f", because {listed(because)}. Try: {listed(advice)}."
        elif any(op.name in _CHECKS for op in _body(loop)):
            says += ", because it prints or asserts. Try: no tl.device_print, and debug off."
        else:
            says += ". Try: passing what is loaded straight to the dot, outside any `if`."
        loads = [load for each in loops for load in _loads_for_dots(_body(each))]
        count = iterations(loop)
        fills_pipeline = count is None or count > _stages(kernel, loop)
        severity = major_if(fills_pipeline and kernel.traffic.share(loads) >= MAJOR_SHARE)
        yield Fault(place, says, cause, in_ttgir(loops), severity)


def _body(loop: Op) -> list[Op]:
    """List the ops whose innermost loop this is."""
    return [op for op in loop.graph.ops if op.enclosing(Role.LOOP) is loop]


def _is_stalled(kernel: CompiledKernel, loop: Op) -> bool:
    body = _body(loop)
    if any(op.role is Role.LOOP or op.name.endswith(_ASYNC_COPIES) for op in body):
        return False
    return bool(_loads_for_dots(body)) and _stages(kernel, loop) > 1


def _stages(kernel: CompiledKernel, loop: Op) -> int:
    stages = loop.integer("tt.num_stages")
    if stages is None:
        stages = kernel.figures.num_stages
    if stages is None:
        raise NotRecorded("No metadata was recorded, which has num_stages.")
    return stages


def _loads_for_dots(body: Sequence[Op]) -> list[Op]:
    """List the loads whose data is multiplied in the same iteration."""
    in_body = set(body)
    waiting = [value for op in body if op.role is Role.MATMUL for value in op.operands[:2]]
    reached: set[Op] = set()
    while waiting:
        op = waiting.pop().producer
        if op and op in in_body and op not in reached:
            reached.add(op)
            if op.role not in (Role.LOAD, Role.MATMUL):
                waiting += op.operands
    return [op for op in body if op in reached and op.name == "tt.load" and tensors_of(op)]


def _cause(kernel: CompiledKernel, loop: Op) -> tuple[str, ...]:
    body = _body(loop)
    small = [load for load in _loads_for_dots(body) if (access_bits(load) or 0) < _SMALLEST_ASYNC_BITS]
    holds = {
        "while": loop.name == "scf.while",
        "barrier": any(op.role is Role.BARRIER for op in body),
        "narrow": any(narrow_instructions(kernel, load) for load in small),
    }
    return tuple(word for word in _CAUSES if holds[word])
