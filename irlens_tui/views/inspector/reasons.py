"""What the compiler said about an op: why it was not fused, why it gathers, and the remarks on its line."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.analysis.gpu.subjects import in_own_run
from irlens_tui.model.program import FusionLog
from irlens_tui.model.wording import plural, size
from irlens_tui.report.page import Section, paragraph
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.targets import GoTo

if TYPE_CHECKING:
    from irlens_tui.ir.graph import Value

_NO_SHARDINGS = (
    "Its sharding before partitioning is unknown. That takes a dump of each pass, in which one op of the "
    "same scope reads a tensor that fits."
)


def _describe(line: CursorLine) -> Answer | None:
    rows = [*_refusals(line), *_gather(line), *_remarks(line)]
    if not rows:
        return None
    more = f"  and {len(rows) - 1} more" if len(rows) > 1 else ""
    return Answer([*rows[0].parts, (more, "faint")], partial(list, rows))


def _refusals(line: CursorLine) -> Iterator[Section]:
    run, step = in_own_run(line.workspace, line.entry)
    if not run.facts.has(FusionLog) or not line.op.results:
        return
    from irlens_tui.analysis.model.fusions import refusals_of_op
    from irlens_tui.views.fusions import side_text

    name = line.op.results[0].name
    for refusal in refusals_of_op(run, step, name):
        other = side_text(refusal.first, refusal.first_ops)
        if name in refusal.first_ops:
            other = side_text(refusal.second, refusal.second_ops)
        yield paragraph(f"not fused with {other}: {refusal.reason}")


def _gather(line: CursorLine) -> Iterator[Section]:
    transfer = line.op.transfer
    if transfer is None or not line.op.scope:
        return
    from irlens_tui.analysis.model.gathers import ALL_GATHER, resharding_behind, runs_of

    if transfer.kind != ALL_GATHER:
        return
    run, step = in_own_run(line.workspace, line.entry)
    if resharding := resharding_behind(run.tree, step, line.op):
        before, operand, user = resharding
        said = (
            f"it gathers {operand.name}, sharded {_sharding(operand)}, "
            f"for a {user.name} that is sharded {_sharding(user.results[0])}"
        )
        target = GoTo(before, user.line) if run is line.workspace else None
        yield Section([(said, "")], target=target, wraps=True)
    else:
        yield paragraph(_NO_SHARDINGS, "faint")
    if transfer.bytes is not None:
        runs = runs_of(line.op)
        if runs is None:
            yield paragraph(f"{size(transfer.bytes)} on each device; how often it runs is not recorded")
        else:
            total = size(transfer.bytes * runs)
            yield paragraph(f"{size(transfer.bytes)} × {plural(runs, 'run')} = {total} on each device")


def _sharding(value: "Value") -> str:
    return value.sharding.text if value.sharding else "in a way that is not recorded"


def _remarks(line: CursorLine) -> Iterator[Section]:
    """Yield the remarks of the step's pass that name the op's source line."""
    remarks = line.pair.entry.node.remarks
    if remarks is None or not (frames := line.document.frames(line.statement)):
        return
    places = {frame.file_and_line for frame in frames}
    yield from (paragraph(remark.message) for remark in remarks() if remark.place.file_and_line in places)


TOPIC = Topic("Why", _describe, is_slow=True)
