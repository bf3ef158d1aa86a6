"""What a kernel rule reports, and the helpers that several rules share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.ir.types import Type
from irlens_tui.model.stack import Frame, innermost_own
from irlens_tui.model.wording import listed


class Fault(NamedTuple):
    place: Frame | None
    says: str
    """Follows the place, or else the kernel's name: "loads one element at a time, because …"."""
    cause: tuple[str, ...]
    evidence: Sequence[tuple[str, int | None]]
    """Stages and their lines, from 0."""
    estimated: bool = False


def by_line(ops: Iterable[Op]) -> dict[Frame | None, list[Op]]:
    """Group ops by the user's source line. An op of `tl.sum` belongs to the line that calls it."""
    lines: dict[Frame | None, list[Op]] = {}
    for op in ops:
        place = None
        if op.frames:
            frame = innermost_own(op.frames) or op.frames[0]
            place = Frame(frame.file, frame.line)
        lines.setdefault(place, []).append(op)
    return lines


def in_ttgir(ops: Iterable[Op]) -> list[tuple[str, int | None]]:
    return [("ttgir", op.line) for op in ops]


def tensors_of(op: Op) -> list[Type]:
    """List the tensor types that an op states. Those of its results come last."""
    return [stated for stated in op.types if stated.container == "tensor" and stated.shape]


def is_kernel_argument(value: Value) -> bool:
    """Say whether the launch passes this value. A helper that was not inlined is private."""
    function = value.owner
    return function.role is Role.FUNCTION and function.attributes.get("sym_visibility") != "private"


def argument_name(argument: Value) -> str:
    return argument.source_name or argument.name.removeprefix("%")


def names_are(names: Sequence[str]) -> str:
    """Start a clause, as in "`n` is" or "`m` and `n` are"."""
    verb = "are" if len(names) > 1 else "is"
    return f"{listed([f'`{name}`' for name in names])} {verb}"
