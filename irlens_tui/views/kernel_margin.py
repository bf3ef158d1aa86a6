"""Beside a kernel's lines in the viewer: a mark for each finding, and bars for what Python lines cost."""

from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.line_costs import LineCost, final_costs
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text, split_lines
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Margin, Parts
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_BAR_CELLS = 6
_IN_LOOP = "█"
_OUTSIDE = "░"


def kernel_margin(run: Workspace, kernel: Entry, stage: Entry, text: Text) -> Margin:
    """Collect a stage's costs and warnings. This reads the input, so it must not run on the UI thread."""
    margin = Margin()
    if text.path:
        _add_costs(margin, CompiledKernel(run, kernel), text)
    for finding in findings_in(run, kernel).findings:
        if not finding.matters:
            continue
        lines = [each.line for each in finding.evidence if each.node == stage.node.key]
        if finding.line and finding.file == text.path:
            lines.append(finding.line - text.first_line)
        margin.warnings.update((line, finding.message) for line in lines if line is not None)
    return margin


def _add_costs(margin: Margin, kernel: CompiledKernel, source: Text) -> None:
    try:
        costs = final_costs(kernel)
    except TraceError as error:
        margin.legend = f"What these lines cost is unknown. {error}"
        return
    shown = range(source.first_line, source.first_line + len(split_lines(source.content)))
    cost_by_line = {
        line: cost for (file, line), cost in costs.lines.items() if file == source.path and line in shown
    }
    if not cost_by_line:
        return
    most = max(cost.instructions for cost in cost_by_line.values())
    stage = costs.stage.upper()
    digits = max(len(str(most)), len("loop"))
    has_loop = any(cost.in_loop for cost in cost_by_line.values())
    margin.legend = f"static counts of {stage} instructions"
    margin.heading = f"{stage:>{digits}}"
    if has_loop:
        margin.heading += f" {'loop':>{digits}}"
        margin.legend += f": all, and {_IN_LOOP} in a loop"
    for line, cost in cost_by_line.items():
        numbers = f"{cost.instructions:{digits}} "
        if has_loop:
            numbers += f"{cost.in_loop or '':>{digits}} "
        margin.width = len(numbers) + _BAR_CELLS + 1
        margin.cells[line - source.first_line] = [(numbers, "faint"), *_bar(cost, most)]
        count = plural(cost.instructions, f"{stage} instruction")
        margin.remarks[line - source.first_line] = f"static count: {count}, {cost.in_loop:,} in a loop"


def _bar(cost: LineCost, most: int) -> Parts:
    cells = max(1, round(_BAR_CELLS * cost.instructions / most))
    looping = round(cells * cost.in_loop / cost.instructions)
    return [
        (_IN_LOOP * looping, "warning"),
        ((_OUTSIDE * (cells - looping)).ljust(_BAR_CELLS + 1 - looping), "accent"),
    ]
