"""Call stacks as sections."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from irlens_tui.model.stack import Frame, Stack
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Parts, Section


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


def frame_sections(frames: Sequence[Frame], parts_at: int | None = None) -> Iterator[Section]:
    """The user's frames stand out; each run of library frames is folded."""
    innermost = max((at for at, frame in enumerate(frames) if not frame.is_library), default=None)
    for folded, run in groupby(enumerate(frames), lambda entry: entry[1].is_library and entry[0] != parts_at):
        items = [
            Section(
                [("◆ differs here: " if at == parts_at else "", "warning"), *frame_parts(frame)],
                is_start=at == innermost,
            )
            for at, frame in run
        ]
        if folded and len(frames) > 1:
            yield Section([(plural(len(items), "library frame"), "faint")], items)
        else:
            yield from items


def stack_section(stack: Stack, open: bool = True, name: str = "") -> Section:
    own = sum(not frame.is_library for frame in stack.frames)
    counts = f"{own} of your frames, {len(stack.frames) - own} library" if stack.frames else ""
    about = ", ".join(filter(None, (stack.note, counts)))
    return Section(
        [(stack.title, "title"), (f"  {about}", "faint")],
        list(frame_sections(stack.frames, stack.parts_at)),
        open=open,
        name=name,
    )
