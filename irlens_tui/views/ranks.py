"""Why a job hangs: the ranks that did the same, and the first place where the groups part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from irlens_tui.analysis.findings.ranks import has_several_ranks
from irlens_tui.analysis.row_pairing import pair_rows, presence
from irlens_tui.model.rank_names import rank_list
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Section, Target, paragraph
from irlens_tui.report.table import Column, Table
from irlens_tui.views import program_pages as pages
from irlens_tui.views.advice import Missing
from irlens_tui.views.change_rows import STATUS_COLUMN, ChangeRow, change_table, field_column
from irlens_tui.views.targets import Compare, GoTo, Lookup, OpenTab
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.ranks import RankComparison, RankDifference

_NO_RANKS = Missing(
    "Whether ranks part is unknown: that takes the PyTorch logs of two or more.",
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
        return f"The ranks part into {len(comparison.groups):,} groups: {_groups_text(comparison.groups)}"
    if not comparison.compared:
        return _NO_RANKS.explain(run)
    compared = ", ".join(f"{aspect} ({len(names):,})" for aspect, names in comparison.compared.items())
    verdict = f"No difference between {_groups_text(comparison.groups)} in what was compared: {compared}."
    return f"{verdict} The rest is unknown." if caveats else verdict


def _record(difference: RankDifference) -> Mapping[str, object]:
    return {name: getattr(difference, name) for name in ("aspect", "compile", "groups", "detail")}


def _target(workspace: Workspace, difference: RankDifference) -> Target:
    """The collective in the odd rank's code; or else its compile, against that of the others."""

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
    (before, old_caveats), (after, new_caveats) = _compare(runs.old.workspace), _compare(runs.new.workspace)
    changes = []
    for old, new in pair_rows(before.differences, after.differences, [lambda own: (own.aspect, own.compile)]):
        row = new or old
        assert row is not None
        other = before if old is None else after
        is_known = (old and new) or other.was_compared(row.aspect, row.compile)
        fields = {
            **_record(row),
            "status": presence(old, new) if is_known else "unknown",
            "old_groups": old.groups if old else None,
            "new_groups": new.groups if new else None,
        }
        changes.append(ChangeRow(runs.standing_for(row.entry), fields, {}, pages.go_to(runs, row.entry)))
    columns = [
        STATUS_COLUMN,
        field_column("aspect", "aspect"),
        field_column("compile", "compile"),
        field_column("detail", "detail"),
    ]
    verdicts = pages.by_run(
        [_verdict(runs.old.workspace, before, old_caveats)],
        [_verdict(runs.new.workspace, after, new_caveats)],
    )
    caveats = pages.by_run(old_caveats, new_caveats)
    return change_table(columns, changes, " ".join(verdicts), verdicts, caveats)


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
    runs = workspace.runs()
    verdicts = []
    for run in runs:
        if unread := run.unread_ranks():  # An overview must not set off reading them all.
            verdicts.append([f"{plural(unread, 'rank')} not read yet; Enter reads and compares them."])
        else:
            verdicts.append([_verdict(run, *_compare(run))])
    for line in pages.by_run(*verdicts) if len(runs) > 1 else verdicts[0]:
        yield Section([(line, "")], target=OpenTab("ranks"), wraps=True)


VIEW = View("ranks", _table, _table_of_two_runs, _sections, has_rows=has_several_ranks, headline=_headline)
