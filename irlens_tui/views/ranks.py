"""Why a job hangs: the ranks that did the same, and the first place where the groups part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from irlens_tui.analysis.changes import Change
from irlens_tui.diff.sequences import pair_by_key
from irlens_tui.model.wording import plural, rank_list
from irlens_tui.report.page import Section, Target, paragraph
from irlens_tui.report.table import Column, Table
from irlens_tui.views.targets import Compare, GoTo, Lookup, OpenTab
from irlens_tui.views.two_runs import (
    STATUS_COLUMN,
    by_run,
    go_to,
    table_of_changes,
)
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.ranks import RankComparison, RankDifference

_NO_RANKS = Missing(
    "Ranks cannot be compared without the PyTorch logs of two or more.",
    {"PyTorch": "Record each with TORCH_TRACE=dir, and open the folder."},
)
_EAGER = "Collectives outside compiled code are not recorded."


def _compare(workspace: Workspace) -> tuple[RankComparison, list[str]]:
    from irlens_tui.analysis.program.ranks import compare_ranks

    comparison = compare_ranks(workspace)
    return comparison, comparison.unknowns.sentences()


def _groups_text(groups: Sequence[Sequence[int]]) -> str:
    return " | ".join(map(rank_list, groups))


def _verdict(run: Workspace, comparison: RankComparison, caveats: Sequence[str]) -> str:
    if comparison.differences:
        return (
            f"The ranks differ, and form {len(comparison.groups):,} groups: {_groups_text(comparison.groups)}"
        )
    if not comparison.compared:
        return _NO_RANKS.explain(run)
    compared = ", ".join(f"{aspect} ({len(names):,})" for aspect, names in comparison.compared.items())
    verdict = f"No difference between {_groups_text(comparison.groups)} in what was compared: {compared}."
    return f"{verdict} The rest is unknown." if caveats else verdict


def _record(difference: RankDifference) -> Mapping[str, object]:
    return {name: getattr(difference, name) for name in ("aspect", "compile", "groups", "detail")}


def _target(workspace: Workspace, difference: RankDifference) -> Target:
    """Lead to the collective in the odd rank's code, or else to its compile, against that of the others."""

    def at_call() -> Target:
        code = workspace.tree.locate(difference.code, difference.entry.node.key)
        return GoTo(code, difference.line) if code else GoTo(difference.entry)

    if difference.aspect == "collectives" and difference.code:
        return Lookup(at_call)
    return (
        Compare(difference.entry, difference.other)
        if difference.aspect == "tensors"
        else GoTo(difference.entry)
    )


def _table(workspace: Workspace, request: Request) -> Table:
    comparison, caveats = _compare(workspace)
    columns = [
        Column("aspect", lambda row: row.aspect),
        Column("compile", lambda row: row.compile),
        Column("groups", lambda row: _groups_text(row.groups), max_width=40),
        Column("detail", lambda row: row.detail),
    ]
    verdict = _verdict(workspace, comparison, caveats)
    empty = f"{verdict} {_EAGER}" if comparison.compared else verdict
    return Table(
        columns,
        comparison.differences,
        empty,
        _record,
        notes=[verdict],
        target=lambda row: _target(workspace, row),
        caveats=caveats,
    )


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    before, old_caveats = _compare(runs.old.workspace)
    after, new_caveats = _compare(runs.new.workspace)
    changes = []
    for old, new in pair_by_key(
        before.differences, after.differences, attrgetter("aspect", "compile")
    ).rows():
        change = Change(old, new)
        change.entry = runs.standing_for(change.row.entry)
        if old is None or new is None:
            lacking = before if old is None else after
            change.is_known = lacking.was_compared(change.row.aspect, change.row.compile)
        changes.append(change)
    columns = [
        STATUS_COLUMN,
        Column("aspect", lambda change: change.row.aspect),
        Column("compile", lambda change: change.row.compile),
        Column("detail", lambda change: change.row.detail),
    ]
    verdicts = by_run(
        [_verdict(runs.old.workspace, before, old_caveats)],
        [_verdict(runs.new.workspace, after, new_caveats)],
    )
    return table_of_changes(
        columns,
        changes,
        " ".join(verdicts),
        _record,
        old_fields=["groups"],
        new_fields=["groups"],
        notes=verdicts,
        target=lambda change: go_to(runs, change.row.entry),
        caveats=by_run(old_caveats, new_caveats),
    )


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    table = VIEW.table_of(workspace, request)
    yield from (paragraph(verdict, "title") for verdict in (table.notes if table.rows else [table.empty]))
    for row in table.rows:
        fields = table.record(row)
        status = STATUS_COLUMN.text(row) if workspace.has_two_runs else ""
        label = [(f"{status}  " if status else "", "faint"), (f"{fields['aspect']:11} ", "warning")]
        parts = [*label, (f"{fields['compile']}  ", "accent"), (str(fields["detail"]), "")]
        yield Section(parts, target=table.target(row), wraps=True)
    yield from (paragraph(caveat, "faint") for caveat in table.caveats)


def _headline(workspace: Workspace, entry: Entry) -> Iterator[Section]:
    if entry.parent is not None:
        return
    if unread := workspace.unread_ranks():  # An overview must not set off reading them all.
        line = f"{plural(unread, 'rank')} not read yet; Enter reads and compares them."
    else:
        line = _verdict(workspace, *_compare(workspace))
    yield Section([(line, "")], target=OpenTab("ranks"), wraps=True)


VIEW = View(_table, _table_of_two_runs, _sections, headline=_headline)
