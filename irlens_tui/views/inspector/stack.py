"""Where a line comes from in the user's program, and where its compile was called from."""

from collections.abc import Iterator, Sequence
from functools import partial

from irlens_tui.diff.matching import NONE
from irlens_tui.model.stack import Frame, Stack, best_frame
from irlens_tui.report.page import Parts, Section, Target
from irlens_tui.views.blame import source_blame
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.stacks import frame_parts, frame_sections, stack_section
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.workspace.tree import Entry

TITLE = "Stack"
_CALLERS_IN_SUMMARY = 3


def describe_stacks(stacks: Sequence[Stack]) -> Answer | None:
    """Describe call stacks by the innermost frame of the first. Return None if they have no frames."""
    stack = next((stack for stack in stacks if stack.frames), None)
    if stack is None:
        return None
    summary = [(f"{stack.title.lower()} ", "faint"), *_summary(stack.frames)]
    return Answer(summary, lambda: map(stack_section, stacks))


def _summary(frames: Sequence[Frame]) -> Parts:
    """Word the innermost frame of the user's code, and the functions that called it."""
    innermost = best_frame(frames)
    assert innermost is not None
    outer = reversed(frames[: frames.index(innermost)])
    callers = [frame.function or frame.file_and_line for frame in outer if not frame.is_library]
    chain = "".join(f" ← {caller}" for caller in callers[:_CALLERS_IN_SUMMARY])
    return [*frame_parts(innermost, short=True), (f" {chain}", "faint")]


def _stacks_around(entry: Entry) -> Sequence[Stack]:
    for above in reversed(entry.lineage()):
        if above.node.stacks and (stacks := above.node.stacks()):
            return stacks
    return ()


def _describe_entry(entry: Entry) -> Answer:
    return describe_stacks(_stacks_around(entry)) or Answer([("not recorded", "faint")])


def _describe_line(line: CursorLine) -> Answer:
    frames = [_with_code(line, frame) for frame in line.document.frames(line.statement)]
    if frames:
        return Answer(_summary(frames), partial(_rows, line, frames))
    summary = [("this line has no source location", "faint")]
    if any(_remarks(line)) or any(above.node.stacks for above in line.entry.lineage()):
        return Answer(summary, partial(_rows, line, frames))
    return Answer(summary)


def _with_code(line: CursorLine, frame: Frame) -> Frame:
    """Add only code that the trace recorded, since the file on this machine may have changed."""
    if frame.code:
        return frame
    recorded = line.document.text.source_lines or {}
    return frame._replace(code=recorded.get((frame.file, frame.line or 0), ""))


def _rows(line: CursorLine, frames: Sequence[Frame]) -> Iterator[Section]:
    yield from frame_sections(frames, leads_to=lambda frame: Lookup(partial(_source, line, frame)))
    yield from _remarks(line)
    yield from map(stack_section, _stacks_around(line.entry))


def _remarks(line: CursorLine) -> Iterator[Section]:
    """List what the hidden metadata says of the line and of its partner, such as their `op_name`."""
    diff = line.comparison.diff
    if diff is None:
        sides = [("", line.document, line.statement)]
    elif line.on_new:
        sides = [("old ", diff.old, diff.new_partner[line.statement]), ("new ", diff.new, line.statement)]
    else:
        sides = [("old ", diff.old, line.statement), ("new ", diff.new, diff.old_partner[line.statement])]
    for side, document, statement in sides:
        if statement != NONE:
            for name, text in document.language.remarks(document.statements[statement].text).items():
                yield Section([(f"{side}{name}  ", "accent"), (text, "")], wraps=True)


def _source(line: CursorLine, frame: Frame) -> Target:
    """Find the frame in the Python that the trace recorded. Without that, list what became of its line."""
    for above in reversed(line.entry.lineage()[:-1]):
        if above.node.kind != "kernel":
            continue
        for child in line.workspace.tree.children(above):
            if child.node.kind != "artifact" or child.node.text is None:
                continue
            text = child.node.text()
            offset = (frame.line or 0) - text.first_line
            if text.path == frame.file and 0 <= offset <= text.content.count("\n"):
                return GoTo(child, offset)
    return source_blame(line.workspace, frame.file_and_line)


TOPIC = Topic(TITLE, _describe_line)
OF_ENTRY = Topic(TITLE, _describe_entry)
