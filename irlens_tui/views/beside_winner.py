"""An autotune config beside the one that won: its figures, and the findings that only one of them has."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from irlens_tui.analysis.autotune import TrialRow
from irlens_tui.analysis.findings.changes import finding_changes
from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.line_costs import final_costs
from irlens_tui.analysis.kernels import KernelRow, kernel_rows
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.problem import TraceError
from irlens_tui.model.wording import duration, number, size
from irlens_tui.report.page import Section, paragraph
from irlens_tui.report.table import ESTIMATE
from irlens_tui.views.findings import evidence_target
from irlens_tui.views.targets import Compare, Listing
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_KERNEL_FIGURES: Mapping[str, tuple[str, Callable[[Any], str]]] = {
    "registers": ("registers", number),
    "spill_bytes": ("spills", size),
    "shared_bytes": ("shared memory", size),
    "occupancy_pct": ("occupancy", "{:.0f}%".format),
}
_WHO_HAS_IT = {
    "added": ("only here", "minus"),
    "removed": ("only the winner", "plus"),
    "paired": ("both", "faint"),
    "unknown": ("not compared", "warning"),
}
_UNKNOWN = "unknown"
_TITLE_COLUMNS, _FIGURE_COLUMNS = 26, 14


class _Side(NamedTuple):
    trial: TrialRow
    entry: Entry


def beside_winner(workspace: Workspace, trial: TrialRow, winner: TrialRow) -> Listing:
    """Reads the input, so not for the UI thread. The first row leads to the diff."""
    assert trial.entry and winner.entry
    rows, labels = {row.entry: row for row in kernel_rows(workspace)}, Labels()
    sides = (_Side(trial, trial.entry), _Side(winner, winner.entry))
    own, best = (_figures(workspace, side, rows[side.entry]) for side in sides)
    diff = Compare(trial.entry, winner.entry)
    sections = [
        Section([("enter", "key"), (f" diffs {labels.of(trial.entry)}", "")], target=diff),
        Section([(f"    against {labels.of(winner.entry)} ★", "")], target=diff),
        Section([(_aligned("", "this config", "the winner"), "title")], target=diff),
    ]
    for title, figure in own.items():
        role = "faint" if figure == best[title] else ""
        sections.append(Section([(_aligned(title, figure, best[title]), role)], target=diff))
    sections += _findings(workspace, trial.entry, winner.entry)
    return Listing(f"{trial.name} beside the winner", lambda: sections, tall=True)


def _aligned(title: str, own: str, best: str) -> str:
    return f"{title:{_TITLE_COLUMNS}}{own:>{_FIGURE_COLUMNS}}{best:>{_FIGURE_COLUMNS}}"


def _figures(workspace: Workspace, side: _Side, row: KernelRow) -> dict[str, str]:
    figures = {"time": "failed" if side.trial.failed else _UNKNOWN}
    if side.trial.median_ms is not None:
        figures["time"] = duration(side.trial.median_ms * 1000)
    for field, (title, spell) in _KERNEL_FIGURES.items():
        value, mark = getattr(row, field), ESTIMATE if field in row.estimated else ""
        figures[title] = _UNKNOWN if value is None else mark + spell(value)
    try:
        costs = final_costs(CompiledKernel(workspace, side.entry))
        counts = [
            f"{number(count)} {costs.stage}" for count in (costs.total.instructions, costs.total.in_loop)
        ]
    except TraceError:
        counts = [_UNKNOWN, _UNKNOWN]
    return figures | {"instructions (static)": counts[0], "  of them in a loop": counts[1]}


def _findings(workspace: Workspace, config: Entry, winner: Entry) -> list[Section]:
    own, best = findings_in(workspace, config), findings_in(workspace, winner)
    sections = [Section([("Findings", "title")])]
    changes = finding_changes(best, own)
    for change in sorted(changes, key=lambda change: list(_WHO_HAS_IT).index(change.status)):
        who, role = _WHO_HAS_IT[change.status]
        finding = change.row
        parts = [(f"{who}  ", role), (finding.message, "")]
        sections.append(Section(parts, target=evidence_target(workspace, finding), wraps=True))
    if not changes:
        sections.append(paragraph("None in either.", "faint"))
    return sections + [
        paragraph(note, "faint") for note in Unknowns([*own.unknown, *best.unknown]).sentences()
    ]
