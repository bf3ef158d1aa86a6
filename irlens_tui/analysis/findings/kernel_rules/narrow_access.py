"""A load or store that moves one element at a time, although each thread has several."""

from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.kernel_rules.alignment import (
    Obstacle,
    Reasons,
    is_looked_up,
    reasons,
    varies,
)
from irlens_tui.analysis.findings.kernel_rules.fault import (
    MAJOR_SHARE,
    Fault,
    argument_name,
    by_line,
    in_ttgir,
    major_if,
    names_are,
    tensors_of,
)
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.layouts import Vector, bases_of
from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.ir.types import POINTER, UnknownLayout, element_bits
from irlens_tui.model.wording import listed

_VERBS = {Role.LOAD: "loads", Role.STORE: "stores"}
_LEAST_SHARE = 0.02
"""Below this, a line is minor although others with the same cause make up a major share."""


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    accesses = kernel.ttgir.with_role(Role.LOAD, Role.STORE)
    narrow = {op: instructions for op in accesses if (instructions := narrow_instructions(kernel, op))}
    obstacles = {op: _reasons(kernel, op) for op in narrow}
    for place, ops in by_line(narrow).items():
        cause, why = _explain([obstacles[op] for op in ops])
        curable = {reason for op in ops for reason in obstacles[op]} - {Obstacle.LOOKUP, Obstacle.LAYOUT}
        alike = [op for op in narrow if obstacles[op] & curable]
        matters = kernel.traffic.share(alike) >= MAJOR_SHARE and kernel.traffic.share(ops) >= _LEAST_SHARE
        evidence = in_ttgir(ops) + [(kernel.assembly_stage, narrow[op][0].line) for op in ops]
        yield Fault(place, f"{verbs_for(ops)} one element at a time{why}", cause, evidence, major_if(matters))


def verbs_for(accesses: Sequence[Op]) -> str:
    """Return "loads", "stores" or "loads and stores"."""
    return listed(list(dict.fromkeys(_VERBS[op.role] for op in accesses)))


def narrow_instructions(kernel: CompiledKernel, access: Op) -> list[Op]:
    """List an access's instructions if it is narrow. The layout cannot tell: a mask can force scalars."""
    bits = access_bits(access)
    # Most kernels have no such instruction at all, which spares them the parsing of their machine code.
    if bits is None or not any(0 < width <= bits for width in kernel.access_widths):
        return []
    registers = _register_steps(access)
    if not registers:
        return []
    instructions = [op for op in kernel.instructions_for(access, access.role) if "bits" in op.attributes]
    narrow = [op for op in instructions if 0 < (op.integer("bits") or 0) <= bits]
    if len(narrow) == len(instructions):
        return narrow
    # The copies of an unrolled loop share a place, and the first is often aligned where the others are not.
    are_enough = len(narrow) >= 2 ** len(registers)
    if are_enough and _shares_its_place(access) and _reasons(kernel, access):
        return narrow
    return []


def _shares_its_place(access: Op) -> bool:
    return any(op is not access and op.frames == access.frames for op in access.graph.named(access.name))


def access_bits(access: Op) -> int | None:
    """Return the width of one element that a load or store moves, or None for a scalar."""
    tensors = tensors_of(access)
    if not tensors:
        return None
    element = tensors[-1].element
    if access.name.startswith("tt.") and tensors[-1].pointee:  # These state the type of their pointers.
        element = tensors[-1].pointee
    bits = element_bits(element)
    return bits and max(8, bits)


def _register_steps(access: Op) -> list[Vector]:
    """List the steps between a thread's elements: none if it has one element, or that is unknown."""
    try:
        return [step for step in bases_of(tensors_of(access)[-1], access.graph).register if any(step)]
    except UnknownLayout:
        return []


def _order(access: Op) -> list[int]:
    """List a blocked layout's dimensions, the fastest first. Any other layout has no order."""
    order = access.graph.layout_of(tensors_of(access)[-1]).fields.get("order")
    if not isinstance(order, list):
        return []
    return [int(dim) for dim in order]


def _thread_dimension(access: Op) -> int:
    """Return the dimension that a vector would lie along."""
    if order := _order(access):
        return next(dim for dim in order if tensors_of(access)[-1].shape[dim] != 1)
    return next(dim for dim, step in enumerate(_register_steps(access)[0]) if step)


def _layout_forbids_vectors(kernel: CompiledKernel, access: Op) -> bool:
    """Say so of a row's scale, say, which is loaded straight into the layout of the tile that it multiplies.

    Where Triton chose a blocked layout that runs along the access, it widens that once the access is aligned.
    """
    dim = _thread_dimension(access)
    is_given = kernel.is_gluon or _order(access)[:1] != [dim]
    return is_given and all(step[dim] != 1 for step in _register_steps(access))


def address_and_mask(access: Op) -> tuple[list[Value], list[Value]]:
    """Pick the operands that decide what is accessed. The stored value and a masked load's default do not."""
    operands = access.operands
    if access.name == "tt.load":
        return operands[:1], operands[1:2]
    if access.name == "tt.store":
        return operands[:1], operands[2:3]
    # amdg.buffer_load %pointer[%offsets], %mask, %other stride = %s; a store has its value first.
    if "stride" in access.attributes:
        operands = operands[:-1]
    if access.role is Role.STORE:
        operands = operands[1:]
    return operands[:2], operands[2:3]


def _reasons(kernel: CompiledKernel, access: Op) -> Reasons:
    dim = _thread_dimension(access)
    address, mask = address_and_mask(access)
    is_repeated = not any(varies(value, dim) for value in address)
    if is_repeated or any(is_looked_up(value, dim) for value in address):
        return frozenset([Obstacle.LOOKUP])
    bits = access_bits(access) or 8
    of_address = reasons(address, dim, bits)
    if Obstacle.SCATTERED not in of_address and _layout_forbids_vectors(kernel, access):
        return frozenset([Obstacle.OWN_LAYOUT if kernel.is_gluon else Obstacle.LAYOUT])
    of_mask = {
        Obstacle.MASK if isinstance(reason, Obstacle) else reason for reason in reasons(mask, dim, bits)
    }
    return of_address | of_mask


def _explain(accesses: Sequence[Reasons]) -> tuple[tuple[str, ...], str]:
    """Return the cause, and the rest of the sentence. No argument is to blame for a scattered access."""
    blamed: set[Value | Obstacle] = set()
    for access in accesses:
        blamed.update([Obstacle.SCATTERED] if Obstacle.SCATTERED in access else access)
    arguments = sorted((reason for reason in blamed if isinstance(reason, Value)), key=argument_name)
    pointers = [argument_name(value) for value in arguments if value.type and value.type.element == POINTER]
    integers = [name for name in map(argument_name, arguments) if name not in pointers]
    cause = [*pointers, *integers]
    because = []
    advice = []
    if pointers:
        because.append(f"{names_are(pointers)} not known to be aligned to 16 bytes")
        advice.append("pass a tensor that is not a shifted view")
    if integers:
        because.append(f"{names_are(integers)} not known to be a multiple of 16")
        advice.append("pad sizes and strides to a multiple of 16")
    because += [obstacle.value for obstacle in Obstacle if obstacle in blamed]
    if Obstacle.SCATTERED in blamed:
        cause.append("not contiguous")
        advice.append("make the last index contiguous, with a stride of 1")
    if blamed & {Obstacle.OFFSET, Obstacle.LOADED}:
        advice.append("promise the offset with tl.multiple_of, if it is one")
    if Obstacle.MASK in blamed:
        advice.append("mask only the last block")
    if Obstacle.OWN_LAYOUT in blamed:
        advice.append("a larger size_per_thread along the contiguous dimension")
    if not because:
        return (), ". No argument is to blame: look at its layout."
    if not advice:
        return (), f", because {listed(because)}. No argument is to blame."
    return tuple(cause), f", because {listed(because)}. Try: {'; '.join(advice)}."
