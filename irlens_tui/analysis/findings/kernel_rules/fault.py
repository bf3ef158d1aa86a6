"""What a kernel rule reports, and the wording that several rules share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from irlens_tui.analysis.gpu.ttgir import Op, Ttgir
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import listed


class Fault(NamedTuple):
    place: Frame | None
    says: str
    """Follows the place, or else the kernel's name: "loads one element at a time, because …"."""
    cause: tuple[str, ...]
    evidence: Sequence[tuple[str, int | None]]
    """Stages and their lines, from 0."""
    estimated: bool = False


def by_line(ttgir: Ttgir, ops: Iterable[Op]) -> dict[Frame | None, list[Op]]:
    """A rule reports once for each source line. An op of `tl.sum` belongs to the line that calls it."""
    lines: dict[Frame | None, list[Op]] = {}
    for op in ops:
        frames = ttgir.frames(op)
        own = [frame for frame in frames if not frame.is_library] or frames[:1]
        lines.setdefault(Frame(own[-1].file, own[-1].line) if own else None, []).append(op)
    return lines


def in_ttgir(ops: Iterable[Op]) -> list[tuple[str, int | None]]:
    return [("ttgir", op.line) for op in ops]


def names_are(names: Sequence[str]) -> str:
    """As in "`n` is" or "`m` and `n` are"."""
    return f"{listed([f'`{name}`' for name in names])} {'are' if len(names) > 1 else 'is'}"
