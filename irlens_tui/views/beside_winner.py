"""An autotune config beside the one that won: its figures, and the findings that only one of them has."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from irlens_tui.analysis.autotune import TrialRow
from irlens_tui.analysis.findings.changes import finding_changes
from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.line_costs import final_costs
from irlens_tui.analysis.gpu.loops import hottest_loop, scaled_by_work, spell_scaled
from irlens_tui.analysis.kernels import KernelRow, kernel_rows
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.problem import TraceError
from irlens_tui.model.wording import duration, number, size
from irlens_tui.report.page import Section, paragraph
from irlens_tui.report.table import ESTIMATE
from irlens_tui.views.columns import place_text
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
_TITLE_COLUMNS = 34
_FIGURE_COLUMNS = 16


def beside_winner(workspace: Workspace, trial: TrialRow, winner: TrialRow) -> Listing:
    """Compare a config with the winner. This reads the input, so it must not run on the UI thread."""
    assert trial.entry and winner.entry
    rows = {row.entry: row for row in kernel_rows(workspace)}
    labels = Labels()
    kernels = [CompiledKernel(workspace, entry) for entry in (trial.entry, winner.entry)]
    figures = [_figures(kernel, rows[kernel.entry]) for kernel in kernels]
    compared = [
        ("time", _time(trial), _time(winner)),
        *_hot_loops(*kernels),
        *((title, figure, figures[1][title]) for title, figure in figures[0].items()),
    ]
    diff = Compare(trial.entry, winner.entry)
    sections = [
        Section([("enter", "key"), (f" diffs {labels.of(trial.entry)}", "")], target=diff),
        Section([(f"    against {labels.of(winner.entry)} ★", "")], target=diff),
        Section([(_aligned("", "this config", "the winner"), "title")], target=diff),
    ]
    for title, figure, best in compared:
        role = "faint" if figure == best else ""
        sections.append(Section([(_aligned(title, figure, best), role)], target=diff))
    sections += _findings(workspace, trial.entry, winner.entry)
    return Listing(f"{trial.name} beside the winner", lambda: sections, tall=True)


def _aligned(title: str, tried: str, best: str) -> str:
    return f"{title:{_TITLE_COLUMNS}}{tried:>{_FIGURE_COLUMNS}}{best:>{_FIGURE_COLUMNS}}"


def _time(trial: TrialRow) -> str:
    if trial.median_ms is not None:
        return duration(trial.median_ms * 1000)
    return "failed" if trial.failed else _UNKNOWN


def _hot_loops(config: CompiledKernel, winner: CompiledKernel) -> Iterator[tuple[str, str, str]]:
    """Yield a title and two figures for each cost of the hot loop, for the same amount of work."""
    loops = hottest_loop(config), hottest_loop(winner)
    if loops[0] is None or loops[1] is None:
        return
    if scaled := scaled_by_work(loops[0], loops[1]):
        yield "hot loop (static counts)", place_text(loops[0].place) or "", place_text(loops[1].place) or ""
    if loops[0].flops_per_byte and loops[1].flops_per_byte:
        yield "  flops per byte", _scaled(loops[0].flops_per_byte), _scaled(loops[1].flops_per_byte)
    for title, (tried, best) in scaled.items():
        yield f"  {title}", _scaled(tried), _scaled(best)


def _scaled(figure: float | None) -> str:
    return _UNKNOWN if figure is None else spell_scaled(figure)


def _figures(kernel: CompiledKernel, row: KernelRow) -> dict[str, str]:
    figures = {}
    for field, (title, spell) in _KERNEL_FIGURES.items():
        value = getattr(row, field)
        mark = ESTIMATE if field in row.estimated else ""
        figures[title] = _UNKNOWN if value is None else mark + spell(value)
    try:
        costs = final_costs(kernel)
        counts = [
            f"{number(count)} {costs.stage}" for count in (costs.total.instructions, costs.total.in_loop)
        ]
    except TraceError:
        counts = [_UNKNOWN, _UNKNOWN]
    return figures | {"instructions (static)": counts[0], "  of them in a loop": counts[1]}


def _findings(workspace: Workspace, config: Entry, winner: Entry) -> list[Section]:
    of_config = findings_in(workspace, config)
    best = findings_in(workspace, winner)
    sections = [Section([("Findings", "title")])]
    changes = finding_changes(best, of_config)
    for change in sorted(changes, key=lambda change: list(_WHO_HAS_IT).index(change.status)):
        who, role = _WHO_HAS_IT[change.status]
        finding = change.row
        parts = [(f"{who}  ", role), (finding.message, "")]
        sections.append(Section(parts, target=evidence_target(workspace, finding), wraps=True))
    if not changes:
        sections.append(paragraph("None in either.", "faint"))
    return sections + [
        paragraph(note, "faint") for note in Unknowns([*of_config.unknown, *best.unknown]).sentences()
    ]
