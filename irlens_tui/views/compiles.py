"""Why it recompiles and where the graph breaks: equal reasons grouped, then every compile."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.gpu.subjects import compiled_kernels
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.program import CompileSummary, HasCompiles, Reason
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import duration, number, plural
from irlens_tui.report.page import Section, Target
from irlens_tui.report.table import Column, Table
from irlens_tui.views.columns import place_fields, place_text
from irlens_tui.views.kernel_tables import kernels_at
from irlens_tui.views.table_sections import table_page
from irlens_tui.views.targets import GoTo, Lookup, OpenTab
from irlens_tui.views.two_runs import (
    STATUS_COLUMN,
    by_run,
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
    from irlens_tui.analysis.program.compiles import Cause, Compile

_EMPTY = Missing(
    "Compiles are unknown: neither torch.compile's nor a Triton kernel's was found here.",
    {"PyTorch": "TORCH_TRACE=dir records them."},
)
_NOTE = "A backward that was compiled later is not in these times; the time table has it."
_CACHE_WORDS: Mapping[bool | None, str] = {True: "hit", False: "miss"}
_COMPARED = ("cache", "recompile_reason", "graph_break", "failed")


def _compiles(workspace: Workspace, top: Entry | None) -> tuple[list[Compile], list[str]]:
    from irlens_tui.analysis.program.compiles import compiles_in

    unknowns = Unknowns.about(workspace, top)
    compiles = [*compiles_in(workspace, top, unknowns), *_kernel_compiles(workspace, top, unknowns)]
    return compiles, unknowns.sentences()


def _kernel_compiles(workspace: Workspace, top: Entry | None, unknowns: Unknowns) -> Iterator[Compile]:
    """List the compilations of the kernels at `top`. Each is compared with all those of its function."""
    from irlens_tui.analysis.gpu.recompiles import compilations_of, families
    from irlens_tui.analysis.program.compiles import Compile

    asked = set(kernels_at(workspace, top))
    for family in families(workspace, compiled_kernels(workspace)):
        if asked.isdisjoint(family):
            continue
        for each in compilations_of(workspace, family, unknowns):
            summary = CompileSummary(
                function=each.place or Frame("", None, each.figures.name),
                total_us=each.figures.compile_us,
                cache=_CACHE_WORDS.get(each.figures.cache_hit),
                recompile=Reason(each.reason, None, None) if each.reason else None,
                breaks=(),
                breaks_unknown="",
                failure=each.entry.node.note if "failed" in each.entry.node.marks else "",
                hit_limit=False,
                ran_eagerly=False,
                is_recompile=each.entry is not family[0],
            )
            if each.entry in asked:
                yield Compile(each.entry, summary, each.same_code_as)


def _of_programs(compiles: Sequence[Compile]) -> list[Compile]:
    """Leave out the compilations of kernels."""
    return [compiled for compiled in compiles if compiled.entry.node.kind != "kernel"]


def _place(summary: CompileSummary) -> Frame | None:
    return summary.function if summary.function and summary.function.file else None


def _notes(compiles: Sequence[Compile]) -> list[str]:
    return [_NOTE] if _of_programs(compiles) else []


def _breaks_text(summary: CompileSummary) -> str | None:
    said = (
        f"{place_text(graph_break.place)}: {graph_break.text}" if graph_break.place else graph_break.text
        for graph_break in summary.breaks
    )
    return "; ".join(said) or None


def _record(row: Compile) -> Mapping[str, object]:
    summary = row.summary
    return {
        "id": row.entry.id,
        "function": summary.function.function if summary.function else None,
        **place_fields(_place(summary)),
        "total_us": summary.total_us,
        "cache": summary.cache,
        "recompile_reason": summary.recompile.text if summary.recompile else None,
        "graph_break": _breaks_text(summary),
        "failed": None if summary.failure is None else bool(summary.failure),
        "same_code_as": row.same_code_as and row.same_code_as.id,
    }


def _events(summary: CompileSummary) -> str | None:
    said = []
    if summary.failure:
        said.append(f"failed: {summary.failure}")
    if summary.hit_limit:
        said.append("recompile limit")
    if summary.ran_eagerly:
        said.append("ran eagerly")
    if summary.recompile:
        said.append(f"recompile: {summary.recompile.text}")
    elif summary.is_recompile:
        said.append("recompile")
    if summary.breaks:
        said.append(f"break at {_breaks_text(summary)}")
    return "; ".join(said) or None


def _counts(compiles: Sequence[Compile]) -> dict[str, int | None]:
    from irlens_tui.analysis.program.compiles import graph_breaks

    kernels = len(compiles) - len(_of_programs(compiles))
    needless = sum(each.same_code_as is not None for each in compiles)
    compiles = _of_programs(compiles)
    summaries = [one.summary for one in compiles]
    breaks = len(graph_breaks(compiles))
    failures = [one.failure for one in summaries if one.failure is not None]
    return {
        "compile": len(compiles),
        "recompile": sum(one.is_recompile or one.recompile is not None for one in summaries),
        "graph break": None if not breaks and any(one.breaks_unknown for one in summaries) else breaks,
        "failure": sum(map(bool, failures)) if failures or not compiles else None,
        "kernel compile": kernels,
        "needless recompile": needless,
    }


def _counts_text(compiles: Sequence[Compile]) -> str:
    counts = _counts(compiles).items()
    return ", ".join(
        f"{noun}s unknown" if count is None else plural(count, noun) for noun, count in counts if count != 0
    )


def _changed_counts_text(old: Sequence[Compile], new: Sequence[Compile]) -> str:
    before, after = (_counts(side) if side else {} for side in (old, new))
    figures = {noun: (before.get(noun), after.get(noun)) for noun in before | after}
    return ", ".join(
        f"{noun}s {change_text(figure, number)}" for noun, figure in figures.items() if any(figure)
    )


def _table(workspace: Workspace, request: Request) -> Table:
    rows, caveats = _compiles(workspace, request.within)
    has_programs = bool(_of_programs(rows))  # A kernel's id has its name.
    columns = [
        Column("compile", lambda row: row.entry.id),
        Column(
            "function",
            lambda row: row.summary.function.function if row.summary.function and has_programs else None,
            _short_name,
            max_width=28,
        ),
        Column("source", lambda row: place_text(_place(row.summary)), max_width=24),
        Column("time", lambda row: row.summary.total_us, duration, numeric=True),
        Column("cache", lambda row: row.summary.cache),
        Column("same code as", lambda row: row.same_code_as and row.same_code_as.label),
        Column("what happened", lambda row: _events(row.summary)),
    ]
    return Table(
        columns,
        rows,
        _EMPTY.explain(workspace),
        _record,
        notes=[_counts_text(rows), *_notes(rows)],
        target=lambda row: GoTo(row.entry),
        caveats=caveats,
    )


def _short_name(function: str) -> str:
    """Shorten a name like `torch_dynamo_resume_in_step_at_12`, which is the rest of `step` after a break."""
    return function.removeprefix("torch_dynamo_")


def _both_runs(runs: TwoRuns, top: Entry | None) -> tuple[list[Compile], list[Compile], list[str]]:
    (old, old_caveats), (new, new_caveats) = (
        _compiles(side.workspace, side.top) if side else ([], []) for side in runs.sides_of(top)
    )
    return (
        old,
        new,
        by_run(
            old_caveats if old else [_EMPTY.explain(runs.old.workspace)],
            new_caveats if new else [_EMPTY.explain(runs.new.workspace)],
        ),
    )


def _table_of_two_runs(runs: TwoRuns, request: Request) -> Table:
    return _compared_table(runs, *_both_runs(runs, request.within))


def _compared_table(runs: TwoRuns, before: list[Compile], after: list[Compile], caveats: list[str]) -> Table:
    old_by_entry = {runs.standing_for(compiled.entry) or compiled.entry: compiled for compiled in before}
    new_by_entry = {runs.standing_for(compiled.entry) or compiled.entry: compiled for compiled in after}
    changes = []
    for entry in new_by_entry | old_by_entry:
        old = old_by_entry.get(entry)
        new = new_by_entry.get(entry)
        times = old.summary.total_us if old else None, new.summary.total_us if new else None
        changes.append(Change(old, new, entry, {"total_us": times}, is_known=bool(before and after)))
    columns = [
        Column("compile", lambda change: change.entry.id),
        Column("function", lambda change: _record(change.row)["function"], _short_name, max_width=28),
        STATUS_COLUMN,
        Column("time", _changed_time, numeric=True),
        Column("what changed", _changed_fields),
    ]
    return table_of_changes(
        columns,
        changes,
        _EMPTY.explain(runs),
        _record,
        old_fields=_COMPARED,
        new_fields=_COMPARED,
        notes=[_changed_counts_text(before, after), *_notes([*before, *after])],
        target=lambda change: go_to(runs, change.row.entry),
        caveats=caveats,
    )


def _changed_time(change: Change[Compile]) -> str | None:
    old, new = change.figures["total_us"]
    time = old or new
    if not time:
        return None
    if change.status == "paired":
        return change_text((old, new), duration)
    return duration(time)


def _comparable(field: object) -> object:
    from irlens_tui.analysis.program.compiles import without_run_details

    return without_run_details(field) if isinstance(field, str) else field


def _changed_fields(change: Change[Compile]) -> str | None:
    said = []
    for name in _COMPARED:
        old, new = (_record(row)[name] if row else None for row in (change.old, change.new))
        if change.status != "paired" and (old or new):
            said.append(f"{name.replace('_', ' ')}: {old or new}")
        elif change.status == "paired" and _comparable(old) != _comparable(new):
            said.append(
                f"{name.replace('_', ' ')}: {'–' if old is None else old} → {'–' if new is None else new}"
            )
    return "; ".join(said) or None


def _reason_target(workspace: Workspace, run: Workspace, compiled: Compile, reason: Reason) -> Target:
    """Lead to torch's account of the reason, which quotes the user's lines."""

    def look_up() -> Target:
        artifact = run.tree.locate(reason.node, compiled.entry.node.key) if reason.node else None
        return go_to(workspace, artifact or compiled.entry)

    return Lookup(look_up)


def _cause_section(workspace: Workspace, run: Workspace, title: str, cause: Cause, text: str) -> Section:
    place = place_text(cause.reason.place)
    parts = [(f"{title}  ", "warning"), (f"{place}  " if place else "", "user"), (text, "")]
    below = []
    if len(cause.occurrences) > 1:
        each = [
            Section(
                [(f"{compiled.entry.id}  ", "accent"), (why.text, "")],
                target=_reason_target(workspace, run, compiled, why),
            )
            for compiled, why in cause.occurrences
        ]
        below.append(Section([(f"in {len(each):,} compiles", "faint")], each, name=f"{title} {place} {text}"))
    return Section(
        parts, below, open=True, target=_reason_target(workspace, run, *cause.occurrences[0]), wraps=True
    )


def _cause_sections(workspace: Workspace, run: Workspace, compiles: Sequence[Compile]) -> Iterator[Section]:
    from irlens_tui.analysis.program.compiles import graph_breaks, guard_of, recompiles

    compiles = _of_programs(compiles)
    for cause in sorted(recompiles(compiles), key=lambda each: -len(each.occurrences)):
        text = guard_of(cause.reason)
        if any(each.summary.hit_limit for each, _ in cause.occurrences):
            text += ", until it hit the recompile limit"
        yield _cause_section(workspace, run, "recompile  ", cause, text)
    for cause in graph_breaks(compiles):
        yield _cause_section(workspace, run, "graph break", cause, cause.reason.text)


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    if isinstance(workspace, TwoRuns):
        old, new, caveats = _both_runs(workspace, None)
        table = _compared_table(workspace, old, new, caveats)
        causes = [
            Section(
                [(f"reasons in the {name} run", "faint")], below, open=name == "new", name=f"{name} reasons"
            )
            for name, side, compiles in (("old", workspace.old, old), ("new", workspace.new, new))
            if (below := list(_cause_sections(workspace, side.workspace, compiles)))
        ]
    else:
        table = _table(workspace, request)
        causes = list(_cause_sections(workspace, workspace, table.rows))
    # The table's first note is its summary, which a page has at its top.
    if table.rows:
        yield Section([(table.notes[0], "title")])
    table.notes = table.notes[1:]
    yield from causes
    yield from table_page(table)


def _headline(workspace: Workspace, entry: Entry) -> list[Section]:
    from irlens_tui.analysis.program.compiles import compiles_in

    # Kernels are left out, since comparing their code takes long. Needless recompiles are a finding.
    compiles = compiles_in(workspace, entry, Unknowns()) if workspace.facts.has(HasCompiles) else []
    line = _counts_text(compiles)
    # The overview of one compile has its details.
    if not compiles or entry.node.name == compiles[0].entry.node.name:
        return []
    return [Section([(line + so_far(workspace, entry), "")], target=OpenTab("compiles"), wraps=True)]


VIEW = View(_table, _table_of_two_runs, _sections, headline=_headline)
