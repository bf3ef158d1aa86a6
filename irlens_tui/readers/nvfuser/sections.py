"""Puts markers together into sections: the stretches of a log that hold one text each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from irlens_tui.readers.nvfuser.markers import LineKind

SectionKind = Literal["fusion", "segments", "segment", "lowering", "kernel_ir", "cuda"]

CUDA_RULE = "=" * 38
PASS_RULE = "=" * 40


@dataclass(slots=True)
class LogSection:
    form: SectionKind
    title: str
    """Empty for a fusion that was printed with no header."""
    header_at: int
    start: int
    end: int = 0
    whole: bool = False
    """Its closing line was seen; for a lowering, which has none, something else came after it."""
    opener: str = ""
    """Of a fusion: `%kernel_math` or `%kernel`."""
    transforms_at: int | None = None


@dataclass(slots=True)
class Segments(LogSection):
    members: list[LogSection] = field(default_factory=list)


_BEGINS: dict[LineKind, SectionKind] = {
    LineKind.TITLE: "fusion",
    LineKind.REWRITTEN: "fusion",
    LineKind.LOWERING: "lowering",
    LineKind.CUDA: "cuda",
}
_CLOSERS = {
    "fusion": (LineKind.FUSION_END, LineKind.BRACE),  # Older versions close with a bare brace.
    "segments": (LineKind.SEGMENTS_END,),
    "kernel_ir": (LineKind.KERNEL_IR_END,),
}


class Splitter:
    """Any marker that does not belong in the open section ends it, as cut."""

    def __init__(self) -> None:
        self._open: LogSection | None = None
        self._saw_inputs = False

    def feed(self, marker: LineKind, start: int, end: int, said: str) -> Iterator[LogSection]:
        section = self._open
        if section is not None:
            if marker in _CLOSERS.get(section.form, ()) and (section.opener or section.form != "fusion"):
                yield from self.close(end, whole=True)
                return
            if self._continues(section, marker, start, end, said):
                return
            ruled_off = section.form == "cuda" and said == CUDA_RULE
            yield from self.close(start, whole=ruled_off or section.form == "lowering")
        self._saw_inputs = marker is LineKind.INPUTS
        if marker in _BEGINS:
            self._open = LogSection(_BEGINS[marker], said, start, end)
        elif marker in (LineKind.INPUTS, LineKind.FUSION):
            self._open = LogSection("fusion", "", start, start, opener=said)
        elif marker is LineKind.SEGMENTS:
            self._open = Segments("segments", "fusion segments", start, start)
        elif marker is LineKind.KERNEL_IR:
            self._open = LogSection("kernel_ir", "kernel_ir", start, start)

    def _continues(self, section: LogSection, marker: LineKind, start: int, end: int, said: str) -> bool:
        if isinstance(section, Segments):
            return _add_to_segments(section.members, marker, start, end, said)
        if section.form != "fusion":
            return marker is LineKind.BRACE
        if section.opener:
            if marker is LineKind.TRANSFORMS:
                section.transforms_at = start
            return marker is LineKind.TRANSFORMS
        if marker is LineKind.FUSION:
            section.opener = said
        elif marker is LineKind.INPUTS and not self._saw_inputs:
            section.start = start
            self._saw_inputs = True
        else:
            return False
        return True

    def close(self, end: int, whole: bool = False) -> Iterator[LogSection]:
        section = self._open
        self._open = None
        # With neither a header nor a body, "Inputs:" was the program's own output.
        if section is not None and (section.title or section.opener):
            section.end = end
            section.whole = whole
            yield section


def _add_to_segments(members: list[LogSection], marker: LineKind, start: int, end: int, said: str) -> bool:
    if marker is LineKind.SEGMENT:
        members.append(LogSection("segment", said, start, start, end))
    elif marker is LineKind.SEGMENT_ID and members:
        members[-1].title = f"g{said} {members[-1].title}".strip()
    elif marker is LineKind.BRACE and members:
        members[-1].end = end
        members[-1].whole = True
    else:
        return False
    return True
