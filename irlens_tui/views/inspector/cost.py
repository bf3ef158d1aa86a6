"""What a line costs: the instructions that its Python line became, or its time in a profile."""

from irlens_tui.analysis.gpu.subjects import in_own_run, kernel_around
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.stack import best_frame
from irlens_tui.model.wording import plural
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.targets import OpenTab
from irlens_tui.views.time_margin import may_be_timed, time_margin
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


def _describe(line: CursorLine) -> Answer | None:
    run, step = in_own_run(line.workspace, line.entry)
    if kernel := kernel_around(run, step):
        return _instruction_count(line, run, kernel)
    if may_be_timed(run, step) and (measured := time_margin(run, step).remarks.get(line.number)):
        return Answer([(measured, "")], target=OpenTab("ops"))
    return None


def _instruction_count(line: CursorLine, run: Workspace, kernel: Entry) -> Answer | None:
    # These are slow to import.
    from irlens_tui.analysis.gpu.compiled import CompiledKernel
    from irlens_tui.analysis.gpu.line_costs import final_costs

    frame = best_frame(line.document.frames(line.statement))
    if frame is None:
        return None
    try:
        costs = final_costs(CompiledKernel(run, kernel))
    except NotRecorded as reason:
        return Answer([(f"unknown. {reason}", "faint")])
    stage = costs.stage.upper()
    cost = costs.lines.get((frame.file, frame.line or 0))
    if cost is None:
        said = f"no {stage} instruction names {frame.file_and_line} as its source"
    else:
        count = plural(cost.instructions, f"{stage} instruction")
        said = f"{frame.file_and_line} became {count}, {cost.in_loop:,} of them in a loop"
    return Answer([(said, ""), ("  (a static count)", "faint")], target=OpenTab("lines"))


TOPIC = Topic("Cost", _describe, is_slow=True)
