"""Call stacks as sections."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from irlens_tui.model.stack import Frame, Stack
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Parts, Section, Target
from irlens_tui.views.targets import EditSource


def frame_parts(frame: Frame, short: bool = False) -> Parts:
    folder, slash, file = frame.file.rpartition("/")
    role = "faint" if frame.is_library else "user"
    place = file + (f":{frame.line}" if frame.line else "")
    function = (" in " if place else "") + frame.function if frame.function else ""
    code = (f"  {frame.code.strip()}", "faint" if frame.is_library else "accent")
    return [
        (place, role),
        (function, role if not place else "faint"),
        code,
        ("" if short else f"  {folder}{slash}", "faint"),
    ]


def frame_sections(
    frames: Sequence[Frame], parts_at: int | None = None, leads_to: Callable[[Frame], Target] = EditSource
) -> Iterator[Section]:
    """List frames from the innermost out. Each run of library frames is folded."""
    innermost_first = reversed(list(enumerate(frames)))
    for is_folded, run in groupby(innermost_first, lambda item: item[1].is_library and item[0] != parts_at):
        rows = [
            Section(
                [("◆ differs here: " if at == parts_at else "", "warning"), *frame_parts(frame)],
                target=leads_to(frame) if frame.file and frame.line else None,
            )
            for at, frame in run
        ]
        if is_folded and len(frames) > 1:
            yield Section([(plural(len(rows), "library frame"), "faint")], rows)
        else:
            yield from rows


def stack_section(stack: Stack, open: bool = True, name: str = "") -> Section:
    user_frames = sum(not frame.is_library for frame in stack.frames)
    counts = (
        f"{user_frames} of your frames, {len(stack.frames) - user_frames} library" if stack.frames else ""
    )
    about = ", ".join(filter(None, (stack.note, counts)))
    return Section(
        [(stack.title, "title"), (f"  {about}", "faint")],
        list(frame_sections(stack.frames, stack.parts_at)),
        open=open,
        name=name,
    )
