"""A load or store that moves one element at a time, although each thread has several."""

import re
from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.kernel_rules.alignment import Obstacle, Reasons, reasons, varies
from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir, names_are
from irlens_tui.analysis.gpu.attributes import Declined, element_bits, parse_layout
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.instructions import Instruction
from irlens_tui.analysis.gpu.layouts import Vector, bases_of
from irlens_tui.analysis.gpu.ttgir import Op, Value, is_load
from irlens_tui.model.wording import listed

# ld.global.b32   ld.volatile.global.b32   global_load_dword   buffer_load_ushort
_LOAD = re.compile(r"ld(?:\.\w+)*?\.global|(?:global|buffer)_load")
_STORE = re.compile(r"st(?:\.\w+)*?\.global|(?:global|buffer)_store")
# ld.global.v4.b32   global_load_b128   buffer_load_u16
_NUMBERED_WIDTH = re.compile(r"(?:\.v(\d))?[._][bsufi](\d{1,3})$")
# buffer_load_dwordx4   global_load_ushort   global_store_short_d16_hi
_NAMED_WIDTH = re.compile(r"(byte|short|dword)(?:x(\d))?")
_NAMED_BITS = {"byte": 8, "short": 16, "dword": 32}
_POINTEE = re.compile(r"!tt\.ptr<(\w+)")


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    ttgir = kernel.ttgir
    accesses = filter(is_access, ttgir.ops)
    narrow = {op: found for op in accesses if (found := narrow_instructions(kernel, op))}
    for place, ops in by_line(ttgir, narrow).items():
        verbs = listed(list(dict.fromkeys("loads" if is_load(op) else "stores" for op in ops)))
        cause, why = _explain([_reasons(kernel, op) for op in ops])
        evidence = in_ttgir(ops) + [(kernel.located_code().stage, narrow[op][0].line) for op in ops]
        yield Fault(place, f"{verbs} one element at a time{why}", cause, evidence)


def narrow_instructions(kernel: CompiledKernel, access: Op) -> list[Instruction]:
    """Its instructions, if the access is narrow. The layout cannot tell: a mask can force scalars."""
    bits = access_bits(access)
    # Most kernels have no such instruction at all, which spares them the reading of locations.
    if bits is None or not any(0 < _bits_moved(op) <= bits for op in kernel.assembly().global_accesses):
        return []
    if not _registers(kernel, access):
        return []
    code, frames = kernel.located_code(), kernel.ttgir.frames(access)
    made = code.made_for(frames, _LOAD if is_load(access) else _STORE) if frames else []
    # Some AMD GPUs spill with the same instructions.
    made = [each for each in made if "Folded " not in code.lines[each.line]]
    narrow = [each for each in made if 0 < _bits_moved(each.op) <= bits]
    if len(narrow) == len(made):
        return narrow
    # The copies of an unrolled loop share a place, and the first is often aligned where the others are not.
    are_enough = len(narrow) >= 2 ** len(_registers(kernel, access))
    return narrow if are_enough and _shares_its_place(kernel, access) and _reasons(kernel, access) else []


def _shares_its_place(kernel: CompiledKernel, access: Op) -> bool:
    ttgir = kernel.ttgir
    return sum(ttgir.frames(op) == ttgir.frames(access) for op in ttgir.named(access.name)) > 1


def access_bits(access: Op) -> int | None:
    """Of one element."""
    if not access.tensors:
        return None
    element = access.tensors[-1].element
    pointee = _POINTEE.match(element) if access.name.startswith("tt.") else None
    bits = element_bits(pointee[1] if pointee else element)
    return bits and max(8, bits)


def is_access(op: Op) -> bool:
    return is_load(op) or op.name == "tt.store" or op.name.endswith(".buffer_store")


def _bits_moved(op: str) -> int:
    if named := _NAMED_WIDTH.search(op):
        return _NAMED_BITS[named[1]] * int(named[2] or 1)
    numbered = _NUMBERED_WIDTH.search(op)
    return int(numbered[2]) * int(numbered[1] or 1) if numbered else 0


def _registers(kernel: CompiledKernel, access: Op) -> list[Vector]:
    """The steps between a thread's elements. Empty if it has one element, or that is not known."""
    try:
        return [step for step in bases_of(access.tensors[-1], kernel.ttgir.aliases).register if any(step)]
    except Declined:
        return []


def _order(kernel: CompiledKernel, access: Op) -> list[int]:
    """Of a blocked layout's dimensions, the fastest first. Empty for any other layout."""
    order = parse_layout(access.tensors[-1].layout, kernel.ttgir.aliases).fields.get("order")
    return [int(dim) for dim in order] if isinstance(order, list) else []


def _thread_dimension(kernel: CompiledKernel, access: Op) -> int:
    """The dimension that a vector would lie along."""
    if order := _order(kernel, access):
        return next(dim for dim in order if access.tensors[-1].shape[dim] > 1)
    return next(dim for dim, step in enumerate(_registers(kernel, access)[0]) if step)


def _layout_forbids_vectors(kernel: CompiledKernel, access: Op) -> bool:
    """As for a row's scale, which is loaded straight into the layout of the tile that it multiplies.

    Triton chose a blocked layout that runs along the access for it, and widens that once it is aligned.
    """
    dim = _thread_dimension(kernel, access)
    is_given = kernel.is_gluon or _order(kernel, access)[:1] != [dim]
    return is_given and all(step[dim] != 1 for step in _registers(kernel, access))


def _reasons(kernel: CompiledKernel, access: Op) -> Reasons:
    """The value that is stored, and the one that a masked load gives, have no say."""
    dim, operands = _thread_dimension(kernel, access), access.operands
    if access.name == "tt.load":
        address, mask = operands[:1], operands[1:2]
    elif access.name == "tt.store":
        address, mask = operands[:1], operands[2:3]
    else:
        # amdg.buffer_load %pointer[%offsets], %mask, %other stride = %s; a store has its value first.
        operands = operands[:-1] if " stride = %" in access.text else operands
        operands = operands if is_load(access) else operands[1:]
        address, mask = operands[:2], operands[2:3]
    if not any(varies(value, dim) for value in address):
        return frozenset([Obstacle.SCATTERED])
    bits = access_bits(access) or 8
    of_mask = {Obstacle.MASK if isinstance(each, Obstacle) else each for each in reasons(mask, dim, bits)}
    of_address = reasons(address, dim, bits)
    if Obstacle.SCATTERED not in of_address and _layout_forbids_vectors(kernel, access):
        return frozenset([Obstacle.OWN_LAYOUT if kernel.is_gluon else Obstacle.LAYOUT])
    return of_address | of_mask


def _explain(accesses: Sequence[Reasons]) -> tuple[tuple[str, ...], str]:
    """The cause, and the rest of the sentence. No argument is to blame for a scattered access."""
    scattered = frozenset([Obstacle.SCATTERED])
    found = {each for own in accesses for each in (scattered if Obstacle.SCATTERED in own else own)}
    arguments = sorted((each for each in found if isinstance(each, Value)), key=lambda value: value.argument)
    pointers = [value.argument for value in arguments if value.declaration.startswith("!tt.ptr")]
    integers = [value.argument for value in arguments if value.argument not in pointers]
    cause, because, advice = [*pointers, *integers], [], []
    if pointers:
        because.append(f"{names_are(pointers)} not known to be aligned to 16 bytes")
        advice.append("pass a tensor that is not a shifted view")
    if integers:
        because.append(f"{names_are(integers)} not known to be a multiple of 16")
        advice.append("pad sizes and strides to a multiple of 16")
    because += [obstacle.value for obstacle in Obstacle if obstacle in found]
    if Obstacle.SCATTERED in found:
        cause.append("not contiguous")
        advice.append("make the last index contiguous, with a stride of 1")
    if found & {Obstacle.OFFSET, Obstacle.LOADED}:
        advice.append("promise the offset with tl.multiple_of, if it is one")
    if Obstacle.MASK in found:
        advice.append("mask only the last block")
    if Obstacle.OWN_LAYOUT in found:
        advice.append("a larger size_per_thread along the contiguous dimension")
    if not because:
        return (), ". No argument is to blame: look at its layout."
    if not advice:
        return (), f", because {listed(because)}. No argument is to blame."
    return tuple(cause), f", because {listed(because)}. Try: {'; '.join(advice)}."
