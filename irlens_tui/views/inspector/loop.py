"""What one iteration does of the loop that a kernel's line stands in."""

from irlens_tui.analysis.gpu.subjects import in_own_run, kernel_around
from irlens_tui.model.problem import TraceError
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.targets import OpenTab


def _describe(line: CursorLine) -> Answer | None:
    # These are slow to import.
    from irlens_tui.analysis.gpu.compiled import CompiledKernel
    from irlens_tui.analysis.gpu.loops import innermost_loops
    from irlens_tui.views.columns import place_text
    from irlens_tui.views.loops import FIGURES

    run, step = in_own_run(line.workspace, line.entry)
    kernel = kernel_around(run, step)
    if kernel is None:
        return None
    try:
        loops = innermost_loops(CompiledKernel(run, kernel))
    except TraceError:
        return None  # The findings say which stage is missing.
    text = line.document.text
    if text.path:
        loops = [loop for loop in loops if loop.covers(text.path, text.first_line + line.number)]
    elif step.node.name == "ttgir":
        loops = [loop for loop in loops if line.number in loop.ttgir_lines]
    else:
        return None
    if not loops:
        return None
    figures = [
        f"{title} {spell(value)}"
        for name, (title, spell) in FIGURES.items()
        if (value := getattr(loops[0], name)) is not None
    ]
    said = f"one iteration of {place_text(loops[0].place) or 'this loop'}: {', '.join(figures)}"
    return Answer([(said, ""), ("  (static counts)", "faint")], target=OpenTab("loops"))


TOPIC = Topic("Loop", _describe, is_slow=True)
