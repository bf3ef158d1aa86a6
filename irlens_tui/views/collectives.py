"""Where communication came from: each collective of the final program, with totals by kind."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.wording import number, plural, size
from irlens_tui.report.page import Section
from irlens_tui.report.table import Column, Table
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.table_sections import HEADLINE_ROWS, more_in_tab, remarks, row_sections
from irlens_tui.views.targets import GoTo, OpenTab
from irlens_tui.views.two_runs import (
    STATUS_COLUMN,
    by_run,
    change_column,
    change_text,
    go_to,
    so_far,
    table_of_changes,
    with_marks,
)
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.collectives import Communication, SearchedPrograms

_NO_PROGRAM = Missing(
    "Collectives are unknown: no final HLO, StableHLO or FX graph was found here.",
    {"XLA": "XLA_FLAGS=--xla_dump_to=DIR records one.", "PyTorch": "TORCH_TRACE=dir records one."},
    in_profile="For the time that they took, see the steps table.",
)
_NOTE = (
    "A size is that of the result on one device. An op in a loop counts once. "
    "An op that was combined from several has the source of the first."
)


def _programs(
    workspace: Workspace, top: Entry | None, with_origins: bool = True
) -> tuple[SearchedPrograms, list[str]]:
    from irlens_tui.analysis.program.collectives import programs_in

    unknowns = Unknowns.about(workspace, top)
    return programs_in(workspace, top, unknowns, with_origins), unknowns.sentences()


def _why_empty(workspace: Workspace, searched: int) -> str:
    if not searched:
        return _NO_PROGRAM.explain(workspace)
    programs = plural(searched, "final program")
    return f"No collectives in {programs}. Those called outside compiled code are not recorded."


def _record(row: Communication) -> Mapping[str, object]:
    collective = row.collective
    return {
        "id": row.entry.id,
        "op": collective.op,
        "name": collective.name,
        "bytes": collective.bytes,
        "groups": collective.groups,
        **place_fields(row.place),
        "added_by": row.added_by.id if row.added_by else None,
    }


def _by_kind(rows: Sequence[Communication]) -> dict[str, list[Communication]]:
    kinds = defaultdict(list)
    for row in rows:
        kinds[row.collective.op].append(row)
    return dict(sorted(kinds.items(), key=lambda kind: -(_total_bytes(kind[1]) or 0)))


def _total_bytes(rows: Sequence[Communication]) -> int | None:
    sizes = [row.collective.bytes for row in rows]
    return None if None in sizes else sum(byte_count or 0 for byte_count in sizes)


def _totals(rows: Sequence[Communication]) -> list[str]:
    """Sum up each kind of collective, as in "2 all-gather, 256 KiB"."""
    lines = []
    for kind, of_kind in _by_kind(rows).items():
        total = _total_bytes(of_kind)
        programs = len({row.entry for row in of_kind})
        line = f"{len(of_kind):,} {kind}, {'size unknown' if total is None else size(total)}"
        lines.append(f"{line}, summed over {programs:,} programs" if programs > 1 else line)
    return lines


def _table(workspace: Workspace, request: Request) -> Table:
    programs, caveats = _programs(workspace, request.within)
    rows = programs.communications
    has_several = len({row.entry for row in rows}) > 1
    columns = [
        Column("program", lambda row: with_marks(row.entry.id, row.entry) if has_several else None),
        Column("op", lambda row: row.collective.op),
        Column(
            "size",
            lambda row: "unknown" if row.collective.bytes is None else size(row.collective.bytes),
            numeric=True,
        ),
        Column("source", lambda row: place_text(row.place), max_width=32),
        Column("added by", lambda row: row.added_by.node.name if row.added_by else "unknown", max_width=32),
        Column("name", lambda row: row.collective.name, max_width=32),
        Column("groups", lambda row: row.collective.groups),
    ]
    notes = [*_totals(rows), _NOTE]
    return Table(
        columns,
        rows,
        _why_empty(workspace, programs.searched),
        _record,
        notes=notes,
        target=_target,
        caveats=caveats,
    )


def _target(row: Communication) -> GoTo:
    return GoTo(row.entry, row.collective.line)


def _both_runs(runs: TwoRuns, top: Entry | None) -> tuple[list[list[Communication] | None], list[str]]:
    """Return the collectives of each run, or None where they are unknown, and the caveats."""
    by_side: list[list[Communication] | None] = []
    caveats: list[list[str]] = []
    for side in runs.sides_of(top):
        if side is None:
            by_side.append([])
            caveats.append([])
            continue
        programs, side_caveats = _programs(side.workspace, side.top, with_origins=True)
        by_side.append(programs.communications if programs.searched and programs.is_whole else None)
        caveats.append(side_caveats if programs.searched else [_NO_PROGRAM.explain(side.workspace)])
    return by_side, by_run(*caveats)


def _changed_totals(old: Sequence[Communication] | None, new: Sequence[Communication] | None) -> list[str]:
    lines = []
    for kind in _by_kind([*(old or ()), *(new or ())]):
        before, after = (None if rows is None else _by_kind(rows).get(kind, []) for rows in (old, new))
        counts = None if before is None else len(before), None if after is None else len(after)
        sizes = (
            None if before is None else _total_bytes(before),
            None if after is None else _total_bytes(after),
        )
        lines.append(f"{kind}: {change_text(counts, number)}, {change_text(sizes, size)}")
    return lines


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    from irlens_tui.analysis.program.collectives import pair_collectives

    (before, after), caveats = _both_runs(runs, request.within)
    changes = []
    for old, new in pair_collectives(runs, before or [], after or []).rows():
        change = Change(old, new, is_known=before is not None and after is not None)
        change.entry = runs.standing_for(change.row.entry) or change.row.entry
        change.figures = {"bytes": (_bytes_in_run(old, before), _bytes_in_run(new, after))}
        changes.append(change)
    changes.sort(key=lambda change: (change.status == "paired", -abs(change.difference("bytes") or 0)))
    has_several = len({change.entry for change in changes}) > 1
    columns = [
        STATUS_COLUMN,
        Column("op", lambda change: change.row.collective.op),
        change_column("size", "bytes", size),
        Column("source", lambda change: place_text(change.row.place), max_width=24),
        Column("groups", _changed_groups),
        Column("name", lambda change: change.row.collective.name, max_width=32),
        Column("program", lambda change: change.entry.id if has_several else None),
    ]
    empty = "Neither run's final programs have collectives."
    if None in (before, after):
        empty = _NO_PROGRAM.explain(runs)
    return table_of_changes(
        columns,
        changes,
        empty,
        _record,
        old_fields=["groups"],
        notes=[*_changed_totals(before, after), _NOTE],
        target=lambda change: go_to(runs, change.row.entry, change.row.collective.line),
        caveats=caveats,
    )


def _bytes_in_run(row: Communication | None, run: Sequence[Communication] | None) -> int | None:
    """Return a collective's size. One that a run is known to lack moves nothing there."""
    if row:
        return row.collective.bytes
    return None if run is None else 0


def _changed_groups(change: Change[Communication]) -> str | None:
    if change.old and change.new and change.old.collective.groups != change.new.collective.groups:
        return f"{change.old.collective.groups} → {change.new.collective.groups}"
    return None


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    table = VIEW.table_of(workspace, request)
    # The table's notes are the totals and then _NOTE. A page has the totals at its top.
    totals = table.notes[:-1]
    table.notes = [_NOTE]
    yield from (Section([(line, "title")]) for line in totals)
    if isinstance(workspace, TwoRuns):
        yield from row_sections(table)
    else:
        programs = [(entry, list(rows)) for entry, rows in groupby(table.rows, lambda row: row.entry)]
        for entry, rows in programs:
            below = list(row_sections(table, rows, without=("program",)))
            if len(programs) == 1:
                yield from below
            else:
                yield Section([(with_marks(entry.id, entry), "accent")], below, open=True)
    yield from remarks(table)


def _headline(workspace: Workspace, entry: Entry) -> Iterator[Section]:
    lines = _totals(_programs(workspace, entry, with_origins=False)[0].communications)
    yield from (
        Section([(line + so_far(workspace, entry), "")], target=OpenTab("collectives"), wraps=True)
        for line in lines[:HEADLINE_ROWS]
    )
    yield from more_in_tab("collectives", len(lines))


VIEW = View(_table, _table_of_two_runs, _sections, headline=_headline)
