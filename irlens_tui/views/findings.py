"""What deserves attention: a row for each finding, and on screen the equal ones together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.findings.changes import changes_between
from irlens_tui.analysis.findings.finding import SEVERITIES, Finding
from irlens_tui.analysis.findings.search import (
    KERNELS_EXAMINED_UNASKED,
    can_have_findings,
    entry_of,
    findings_in,
)
from irlens_tui.analysis.gpu.subjects import compiled_kernels, kernel_around
from irlens_tui.analysis.program.logs import rank_of
from irlens_tui.analysis.unknowns import Unknown, Unknowns
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.wording import first_few, plural, rank_list
from irlens_tui.report.page import Section, Target, paragraph
from irlens_tui.report.table import Column, Table
from irlens_tui.views.columns import variant_label
from irlens_tui.views.table_sections import HEADLINE_ROWS, more_in_tab, rows_within
from irlens_tui.views.targets import GoTo, Lookup, OpenTab
from irlens_tui.views.two_runs import table_of_changes
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_NOTHING_TO_EXAMINE = (
    "Nothing was checked: no rule applies to this input. docs/findings.md says what each needs."
)
_RULES_NAMED = 4
_STATUSES = {
    "added": ("new", "minus"),
    "removed": ("vanished", "plus"),
    "unknown": ("not compared", "warning"),
    "paired": ("in both", "faint"),
}
"""The word and the colour of each. A new finding is bad news."""
SEVERITY_COLOURS = {"error": "minus", "major": "warning", "minor": "faint"}


def evidence_target(workspace: Workspace, finding: Finding) -> Target | None:
    def look_up() -> Target:
        evidence = finding.evidence[0]
        entry = entry_of(workspace, finding, evidence)
        if entry is None:
            raise NotRecorded("The step that showed this is gone")
        if isinstance(workspace, TwoRuns):
            new = workspace.partners(entry)[1]
            is_new = finding.entry is None or (new is not None and finding.entry in new.lineage())
            return GoTo(entry, evidence.line, on_new=is_new, other_run=True)
        return GoTo(entry, evidence.line)

    return Lookup(look_up) if finding.evidence else None


def finding_sections(workspace: Workspace, rows: Iterable[Change[Finding]]) -> Iterator[Section]:
    """Make a section for each distinct finding, with the variants that have it inside."""
    groups: defaultdict[Hashable, list[Change[Finding]]] = defaultdict(list)
    for change in rows:
        finding = change.row
        groups[change.status, finding.name, finding.rule, finding.severity, finding.message].append(change)
    labels = Labels()
    for key, group in groups.items():
        finding = group[0].row
        target = evidence_target(workspace, finding)
        variants = [
            Section(
                [(variant_label(labels, change.entry) or (change.entry.id if change.entry else ""), "")],
                target=evidence_target(workspace, change.row),
            )
            for change in group
        ]
        parts = [(finding.rule, SEVERITY_COLOURS[finding.severity]), (f"  {finding.name}", "title")]
        if finding.severity == "error":
            parts.insert(0, ("error  ", SEVERITY_COLOURS["error"]))
        if workspace.has_two_runs:
            word, role = _STATUSES[group[0].status]
            parts.insert(0, (f"{word}  ", role))
        below = [Section([(finding.message, "")], target=target, wraps=True)]
        if len(group) > 1:
            below.append(Section([(_where(group), "faint")], variants, name=str(key)))
        else:
            parts.append((f"  {variant_label(labels, group[0].entry) or ''}", "faint"))
        yield Section(parts, below, open=True, target=target)


def _where(equal: Sequence[Change[Finding]]) -> str:
    ranks = {rank_of(row.entry) if row.entry else None for row in equal}
    if None in ranks or len(ranks) < len(equal):
        return f"in {len(equal):,} places"
    return f"on {rank_list(sorted(rank or 0 for rank in ranks))}"


def _rows(workspace: Workspace, top: Entry | None) -> tuple[list[Change[Finding]], Sequence[Unknown]]:
    """List the findings and what could not be checked. For one run, each finding is paired with itself."""
    if isinstance(workspace, TwoRuns):
        changes, unknown = changes_between(workspace)
    else:
        findings, unknown = findings_in(workspace, top)
        changes = [Change(finding, finding, finding.entry) for finding in findings]
    changes.sort(key=lambda row: (list(_STATUSES).index(row.status), SEVERITIES.index(row.row.severity)))
    return changes, unknown


def _split_by_weight(
    workspace: Workspace, rows: Sequence[Change[Finding]]
) -> tuple[list[Section], list[Section]]:
    """Make the sections of the errors and major findings, and those of the minor ones."""
    weighty = finding_sections(workspace, (change for change in rows if change.row.matters))
    minor = finding_sections(workspace, (change for change in rows if not change.row.matters))
    return list(weighty), list(minor)


def _why_empty(workspace: Workspace, unknown: Sequence[Unknown]) -> str:
    if not any(can_have_findings(run.facts) for run in workspace.runs()):
        return _NOTHING_TO_EXAMINE
    if unknown:
        rules = list(dict.fromkeys(each.subject for each in unknown))
        return f"Not checked: {first_few(rules, _RULES_NAMED)}. What could be checked gave no findings."
    return "No findings."


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    rows, unknown = _rows(workspace, None)
    weighty, minor = _split_by_weight(workspace, rows)
    yield from weighty
    if minor:
        yield Section([(plural(len(minor), "minor finding"), "faint")], minor, name="minor findings")
    if not rows:
        yield paragraph(_why_empty(workspace, unknown), "faint")
    yield from (paragraph(note, "faint") for note in Unknowns(unknown).sentences())


def _kernels_to_examine(workspace: Workspace, top: Entry) -> int:
    if isinstance(workspace, TwoRuns):
        return sum(len(compiled_kernels(run)) for run in workspace.runs())
    return sum(top.parent is None or top in kernel.lineage() for kernel in compiled_kernels(workspace))


def _headline(workspace: Workspace, entry: Entry) -> Iterator[Section]:
    if (count := _kernels_to_examine(workspace, entry)) > KERNELS_EXAMINED_UNASKED:
        yield Section(
            [(f"Open the Findings tab to check these {count:,} kernels", "faint")], target=OpenTab("findings")
        )
        return
    rows = list(rows_within(_rows(workspace, entry)[0], entry))
    weighty, minor = _split_by_weight(workspace, rows)
    yield from weighty[:HEADLINE_ROWS]
    yield from more_in_tab("findings", len(weighty))
    if minor:
        yield Section([(plural(len(minor), "minor finding"), "faint")], target=OpenTab("findings"))


def _record(finding: Finding) -> Mapping[str, object]:
    fields = ("name", "rule", "file", "line", "cause", "message", "estimated", "severity")
    return {"id": finding.entry and finding.entry.id} | {name: getattr(finding, name) for name in fields}


def _table(workspace: Workspace, request: Request) -> Table:
    top = request.within and (kernel_around(workspace, request.within) or request.within)
    changes, unknown = _rows(workspace, top)
    columns = [
        Column("id", lambda change: change.entry and change.entry.id),
        Column("severity", lambda change: change.row.severity),
        Column("rule", lambda change: change.row.rule),
        Column("message", lambda change: change.row.message),
    ]
    caveats = Unknowns(unknown).sentences()
    empty = _why_empty(workspace, unknown)
    if not workspace.has_two_runs:
        return Table(columns, changes, empty, lambda change: _record(change.row), caveats=caveats)
    status = Column("status", lambda change: _STATUSES[change.status][0])
    return table_of_changes([status, *columns], changes, empty, _record, caveats=caveats)


VIEW = View(_table, _table, _sections, headline=_headline)
