"""One compilation of a fusion: its snapshots up to segmentation, as steps."""

from collections.abc import Iterator
from functools import partial

from irlens_tui.model.node import Node, StepInput
from irlens_tui.readers.nvfuser.compiling import Compiling
from irlens_tui.readers.nvfuser.kernel import INTERLEAVED
from irlens_tui.readers.nvfuser.names import split_id
from irlens_tui.readers.nvfuser.run import NvfuserRun
from irlens_tui.readers.nvfuser.sections import LogSection, Segments
from irlens_tui.readers.nvfuser.texts import ir_text, plain_text
from irlens_tui.storage.source import Source

_PASS = "Fusion after pass: "
_ENCLOSING_PASS = "PreSegmenter"
_STAGES = {
    "Fusion before concretization": "before concretization",
    "Concretized Fusion": "concretized",
    f"Fusion before {_ENCLOSING_PASS}": f"before {_ENCLOSING_PASS}",
    _PASS: "",
    _PASS + _ENCLOSING_PASS: _ENCLOSING_PASS,
    "Fusion IR after pre-segmenter optimization passes": "after pre-segmenter",
    "Segment the fusion": "before segmentation",
    "Re-written complete fusion": "re-written fusion",
    "fusion segments": "segments",
}
"""Headers in the order in which they are printed, with short names for them."""
_RANKS = {title: rank for rank, title in enumerate(_STAGES)}

_ENCLOSING = "This is the end of the pass that encloses those above, not another pass."
_HEADERLESS = "nvFuser prints this with no header, so its stage and its kernel are unknown."
_LOST_BASE = "The snapshot before this one has lost its header, so this pass is not compared."


def _rank(title: str) -> int:
    return _RANKS.get(title, _RANKS[_PASS])


class Fusion:
    def __init__(self, log: Source, run: NvfuserRun, number: int, start: int) -> None:
        self._log = log
        self._run = run
        self.number = number
        self._key = (run.key, "fusion", number)
        self._start = self.end = start
        self._sections: list[LogSection] = []
        self._rank = -1
        self._gaps: set[int] = set()
        """The places in `_sections` before which a pass's snapshot is missing."""
        self.compiling = Compiling(log, run, may_lack_start=number == 1)

    def accepts(self, section: LogSection) -> bool:
        """Say whether a snapshot of the whole fusion continues this compilation.

        If not, it starts the next.
        """
        if not section.title:
            return not self.compiling.launches
        rank = _rank(section.title)
        return not self.compiling.begun and (rank > self._rank or rank == self._rank == _RANKS[_PASS])

    def add(self, section: LogSection) -> None:
        self._sections.append(section)
        if section.title:
            self._rank = _rank(section.title)
            self.compiling.may_lack_start = False
        else:
            self.compiling.note_start()

    def add_pass_rule(self) -> None:
        """Note the line that closes a pass's snapshot. It shows that one with no header was a pass's too."""
        if self._sections and not self._sections[-1].title:
            self._gaps.add(len(self._sections))

    def node(self) -> Node:
        first = split_id(next(iter(self.compiling.named), ""))
        runtime = first.runtime if first else None
        interleaved = self.compiling.interleaved
        return Node(
            self._key,
            self._run.top,
            "fusion",
            slug=f"fusion_{self.number}",
            label=f"fusion {self.number} {runtime or ''}".strip(),
            marks=("interleaved",) if interleaved else (),
            note=f"Here {INTERLEAVED}." if interleaved else "",
            what="nvFuser",
            family="nvfuser fusion",
            identity=(runtime,),
            children=self._children,
        )

    def _children(self) -> Iterator[Node]:
        base: LogSection | None = None
        for at, section in enumerate(list(self._sections)):
            if isinstance(section, Segments):
                yield from self._segments(section)
            elif section.title:
                if base and at in self._gaps:
                    yield from self._stage(section, None, _LOST_BASE)
                else:
                    yield from self._stage(section, base)
                base = section
            else:
                # Between two runs, steps pair by their order, which threads decide here.
                yield Node(
                    (self._key, section.start),
                    self._key,
                    section.opener,
                    "artifact" if self.compiling.interleaved else "step",
                    slug=section.opener.removeprefix("%"),
                    note=_HEADERLESS,
                    text=partial(ir_text, self._log, section),
                )
        if len(self._sections) != 1 or self.compiling.begun:
            text = partial(plain_text, self._log, self._start, self.end)
            yield Node((self._key, "stdout"), self._key, "stdout", "artifact", order=1, text=text)

    def _stage(self, section: LogSection, base: LogSection | None, note: str = "") -> Iterator[Node]:
        """Yield a snapshot's step and, apart from it, its transforms.

        Only some snapshots list the transforms, so they would look like a change.
        """
        name = _STAGES.get(section.title) or section.title.removeprefix(_PASS).removeprefix("Fusion ")
        encloses = name == _ENCLOSING_PASS
        yield Node(
            (self._key, section.start),
            self._key,
            name,
            "step",
            label=f"end of {name}" if encloses else "",
            note=_ENCLOSING if encloses and not note else note,
            text=partial(ir_text, self._log, section, section.transforms_at),
            input=StepInput((self._key, base.start) if base else None),
        )
        if section.transforms_at is not None:
            yield Node(
                (self._key, section.transforms_at),
                self._key,
                f"transforms {name}",
                "step",
                label="  with transforms",
                text=partial(ir_text, self._log, section),
            )

    def _segments(self, section: Segments) -> Iterator[Node]:
        key = (self._key, section.start)
        yield Node(key, self._key, _STAGES[section.title], "step", text=partial(ir_text, self._log, section))
        for member in section.members:
            text = partial(ir_text, self._log, member)
            yield Node((key, member.start), key, member.title or "segment", "artifact", text=text)
