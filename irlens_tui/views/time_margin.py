"""Beside the instructions that ran: their time in a profile of the same run."""

from collections import Counter

from irlens_tui.model.records import OpLog
from irlens_tui.model.wording import duration, plural
from irlens_tui.report.page import Margin
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.charts import bar
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_BAR_CELLS = 4


def may_be_timed(run: Workspace, step: Entry) -> bool:
    return any(log.step == step.node.name for log in run.facts.of(OpLog))


def time_margin(run: Workspace, step: Entry) -> Margin:
    """Collect the measured time of each line. This reads the input, so it must not run on the UI thread."""
    from irlens_tui.analysis.ops import op_rows  # Only a profile needs its imports.

    times: dict[int, float] = {}
    counts: Counter[int] = Counter()
    rows = [row for row in op_rows(run) if row.entry is step]
    recording = rows[0].recording if rows else None
    for row in rows:
        if row.recording == recording and row.entry_line is not None:
            times[row.entry_line] = times.get(row.entry_line, 0) + row.self_us
            counts[row.entry_line] += row.count
    whole = sum(times.values())
    if not whole:
        return Margin()
    most = max(times.values())
    digits = max(len(duration(time)) for time in times.values())
    legend = f"each instruction's total time in {safe(recording or 'the profile')}"
    margin = Margin(width=digits + _BAR_CELLS + 2, legend=legend, heading=f"{'time':>{digits}}")
    for line, time in times.items():
        figure = f"{duration(time):>{digits}} "
        margin.cells[line] = [(figure, "faint"), (f"{bar(time / most, _BAR_CELLS)} ", "accent")]
        runs = plural(counts[line], "run")
        margin.remarks[line] = f"measured: {duration(time)} in {runs}, {time / whole:.1%} of this module"
    return margin
