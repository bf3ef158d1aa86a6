"""Where compile time went: a tree of phases with aligned bars, and a table by phase."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.wording import duration, number
from irlens_tui.report.page import Section, Target, text_line
from irlens_tui.report.table import Column, Table, shorten
from irlens_tui.views.charts import bar
from irlens_tui.views.table_sections import remarks, row_sections
from irlens_tui.views.targets import GoTo, OpenTab
from irlens_tui.views.two_runs import (
    by_run,
    change_column,
    change_text,
    go_to,
    so_far,
    table_of_changes,
)
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.phases import CompileTime, Phase, Totals

_EMPTY = Missing(
    "Compile time is unknown: no timed phase was found here.",
    {"PyTorch": "TORCH_TRACE=dir records them."},
    in_profile="For where the GPU's time went, see the steps table.",
)
_NAME_COLUMNS = 44
"""With the indent. The figures take the rest of 76 columns."""
_MIN_NAME_COLUMNS = 12
_BAR_CELLS = 8
_OPEN_FROM = 0.1
"""A phase with this share of the time starts open."""
_HIDDEN_BELOW = 0.01
"""Several phases with less than this share each are folded into one row."""


class _PhaseRow(NamedTuple):
    entry: Entry | None
    """What was asked about."""
    phase: Phase


def _time(workspace: Workspace, top: Entry | None) -> tuple[CompileTime, list[str]]:
    from irlens_tui.analysis.program.phases import compile_time

    unknowns = Unknowns.about(workspace, top)
    return compile_time(workspace, top, unknowns), unknowns.sentences()


def _record(row: _PhaseRow) -> Mapping[str, object]:
    return {"phase": row.phase.name, **_measured(row.phase)}


def _measured(phase: Phase) -> Mapping[str, float | None]:
    return {
        "count": phase.count or phase.incomplete,
        "self_us": phase.self_us if phase.count else None,
        "total_us": phase.total_us if phase.count else None,
    }


def _summary(totals: Totals) -> str:
    if not totals.self_us:
        return "Compile time is unknown: no phase ended."
    largest = max(totals.self_us, key=totals.self_us.__getitem__)
    total = f"at least {duration(totals.total_us)}" if totals.incomplete else duration(totals.total_us)
    over = f"summed over {len(totals.ranks):,} ranks" if len(totals.ranks) > 1 else "in all"
    return f"{total} {over}, most in {largest} itself: {duration(totals.self_us[largest])}"


def _changed_summary(old: Totals, new: Totals) -> str:
    summary = f"{change_text((old.total_us or None, new.total_us or None), duration)} in all"
    if old.incomplete or new.incomplete:
        summary += ", without the phases that never ended"
    changes = {
        name: new.self_us.get(name, 0) - old.self_us.get(name, 0) for name in old.self_us | new.self_us
    }
    if old.self_us and new.self_us and any(changes.values()):
        name = max(changes, key=lambda name: abs(changes[name]))
        sign = "+" if changes[name] > 0 else ""
        summary += f"; {name} itself changed most: {sign}{duration(changes[name])}"
    return summary


def _longest(phase: Phase) -> Target | None:
    return GoTo(phase.longest_in) if phase.longest_in else None


def _phase_table(workspace: Workspace, time: CompileTime, caveats: list[str], top: Entry | None) -> Table:
    columns = [
        Column("phase", lambda row: row.phase.name),
        Column("count", lambda row: _record(row)["count"], number, numeric=True),
        Column(
            "self", lambda row: duration(row.phase.self_us) if row.phase.count else "incomplete", numeric=True
        ),
        Column("total", lambda row: _record(row)["total_us"], duration, numeric=True),
    ]
    rows = [_PhaseRow(top, phase) for phase in time.phases]
    notes = [_summary(time.totals)] if rows else []
    return Table(
        columns,
        rows,
        _EMPTY.explain(workspace),
        _record,
        notes=notes,
        target=lambda row: _longest(row.phase),
        caveats=caveats,
    )


def _table(workspace: Workspace, request: Request) -> Table:
    return _phase_table(workspace, *_time(workspace, request.within), request.within)


def _figures(time: CompileTime, name: str) -> Mapping[str, float | None]:
    """Return a phase's figures. A phase that a timed run never entered took no time."""
    phase = time.by_name.children.get(name)
    if phase is None:
        return dict.fromkeys(("count", "self_us", "total_us"), 0 if time.phases else None)
    return _measured(phase)


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    from irlens_tui.analysis.program.phases import CompileTime

    (old, old_caveats), (new, new_caveats) = (
        _time(side.workspace, side.top) if side else (CompileTime(), [])
        for side in runs.sides_of(request.within)
    )
    changes = []
    for name in old.by_name.children | new.by_name.children:
        before = _figures(old, name)
        after = _figures(new, name)
        figures = {figure: (before[figure], after[figure]) for figure in before}
        phases = old.by_name.children.get(name), new.by_name.children.get(name)
        changes.append(Change(*phases, request.within, figures, is_known=bool(old.phases and new.phases)))
    changes.sort(key=lambda change: -abs(change.difference("self_us") or 0))
    columns = [
        Column("phase", lambda change: change.row.name, max_width=36),
        change_column("self", "self_us", duration),
        change_column("count", "count", number),
        change_column("total", "total_us", duration),
    ]
    summary = _changed_summary(old.totals, new.totals)
    caveats = by_run(
        old_caveats if old.phases else [_EMPTY.explain(runs.old.workspace)],
        new_caveats if new.phases else [_EMPTY.explain(runs.new.workspace)],
    )
    return table_of_changes(
        columns,
        changes,
        _EMPTY.explain(runs),
        lambda phase: {"phase": phase.name},
        notes=[summary],
        target=lambda change: go_to(runs, change.row.longest_in) if change.row.longest_in else None,
        caveats=caveats,
    )


def _tree(parent: Phase, whole: float, depth: int, path: str) -> list[Section]:
    phases = sorted(parent.children.values(), key=lambda phase: -phase.total_us)
    small = [phase for phase in phases if phase.count and phase.total_us < whole * _HIDDEN_BELOW]
    if len(small) < 2 or len(small) == len(phases):
        return [_branch(phase, whole, depth, path) for phase in phases]
    sections = [
        _branch(phase, whole, depth, path)
        for phase in phases
        if not any(phase is small_phase for small_phase in small)
    ]
    label = f"{len(small):,} shorter phases"
    line = _line(label, sum(phase.total_us for phase in small), whole, depth)
    below = [_branch(phase, whole, depth + 1, path) for phase in small]
    return [*sections, Section([(text, "faint") for text in line], below, name=f"{path}/…")]


def _line(name: str, total_us: float, whole: float, depth: int) -> tuple[str, str, str]:
    """Return a phase's name, bar and time. The name shrinks as the indent grows, so that the bars line up."""
    width = max(_MIN_NAME_COLUMNS, _NAME_COLUMNS - 2 * depth)
    return f"{shorten(name, width):{width}} ", bar(total_us / whole, _BAR_CELLS), f" {duration(total_us):>8}"


def _branch(phase: Phase, whole: float, depth: int, path: str) -> Section:
    name, drawn, total = _line(phase.name, phase.total_us, whole, depth)
    if not phase.count:
        return Section([(name, ""), ("incomplete", "warning")])
    path = f"{path}/{phase.name}"
    parts = [
        (name, ""),
        (drawn, "accent"),
        (total, ""),
        (f" {duration(phase.self_us):>8} {phase.count:>4,}", "faint"),
    ]
    below = _tree(phase, whole, depth + 1, path)
    return Section(
        parts,
        below,
        open=phase.total_us >= whole * _OPEN_FROM,
        target=None if below else _longest(phase),
        name=path,
    )


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    if isinstance(workspace, TwoRuns):
        table = _table_of_two_runs(workspace, request)
        below = list(row_sections(table))
    else:
        time, caveats = _time(workspace, None)
        table = _phase_table(workspace, time, caveats, None)
        header = f"{'':{_NAME_COLUMNS + _BAR_CELLS + 1}} {'total':>8} {'self':>8} {'runs':>4}"
        below = [
            Section([("by self time", "faint")], list(row_sections(table)), name="phases by self time"),
            text_line(header, "faint"),
            *_tree(time.tree, time.totals.total_us or 1, 0, "phase"),
        ]
    # The table's one note is its summary, which a page has at its top.
    if table.rows:
        yield Section([(table.notes[0], "title")], wraps=True)
        yield from below
    table.notes = []
    yield from remarks(table)


def _headline(workspace: Workspace, entry: Entry) -> list[Section]:
    from irlens_tui.analysis.program.phases import totals_in

    totals = totals_in(workspace, entry)
    line = _summary(totals) + so_far(workspace, entry) if totals.self_us else ""
    return [Section([(line, "")], target=OpenTab("time"), wraps=True)] if line else []


VIEW = View(_table, _table_of_two_runs, _sections, headline=_headline)
