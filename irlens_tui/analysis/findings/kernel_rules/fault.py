"""What a kernel rule reports, and the helpers that several rules share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from irlens_tui.analysis.findings.finding import Severity
from irlens_tui.analysis.gpu.compiled import source_line
from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.ir.types import Type
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import listed

MAJOR_SHARE = 0.2
"""A fault is major from this share of a kernel's bytes or flops."""


class Fault(NamedTuple):
    place: Frame | None
    says: str
    """Follows the place, or else the kernel's name: "loads one element at a time, because …"."""
    cause: tuple[str, ...]
    evidence: Sequence[tuple[str, int | None]]
    """Stages and their lines, from 0."""
    severity: Severity
    estimated: bool = False


def major_if(matters: bool) -> Severity:
    return "major" if matters else "minor"


def by_line(ops: Iterable[Op]) -> dict[Frame | None, list[Op]]:
    """Group ops by the user's source line."""
    lines: dict[Frame | None, list[Op]] = {}
    for op in ops:
        lines.setdefault(source_line(op), []).append(op)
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
