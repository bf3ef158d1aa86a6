"""Divides a log into compilations as it is read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.readers.pass_log.compilation import Compilation, name_of
from irlens_tui.readers.pass_log.contents import contents_of
from irlens_tui.readers.pass_log.dump import Dump, DumpForm
from irlens_tui.readers.pass_log.header import Header
from irlens_tui.readers.pass_log.index import index_block
from irlens_tui.readers.pass_log.landmarks import OUTERMOST, Sign
from irlens_tui.readers.pass_log.llvm_text import without_chatter
from irlens_tui.storage.source import Block, Source

_OUTPUT = "What the program and the compiler printed between the dumps, if anything."
_SHARED = "if several processes wrote to this log, their passes may be mixed, so give each its own"
_HEADLESS = "IR without a header comes before this dump; a pass may be missing"
_IREE_CONSTANTS = "jit_eval"
"""IREE compiles and runs a module of this name in the middle of a compilation, to fold its constants."""
_MAX_LOCATED_PROBLEMS = 20
"""Finding a line's number means reading the log up to it."""


@lru_cache(maxsize=4096)
def _form(header: Header, marks: tuple[str, ...]) -> DumpForm:
    return DumpForm(header, contents_of(header, marks))


@dataclass(slots=True)
class _OpenDump:
    """The latest dump, which lasts until the next header."""

    header: Header
    start: int
    body: int
    marks: list[str]
    is_added: bool = False
    """It is in its compilation already, though more may be written to it."""


class _UnlocatedProblem(NamedTuple):
    """A problem whose line has not been counted yet."""

    message: str
    offset: int
    damage: bool = False


class PassLogScan(LogScan):
    layout = "pass log 5"

    def __init__(self, source: Source, alone: bool = True) -> None:
        """Put the compilations under a node for the file, unless it is the only log."""
        super().__init__(source)
        self._key = ("pass log", source.path)
        self._parent = None if alone else self._key
        self.compilations: list[Compilation] = []
        self._current: Compilation | None = None
        self._interrupted: Compilation | None = None
        """The compilation that the current one runs inside."""
        self._repeats: Counter[str] = Counter()
        self._open: _OpenDump | None = None
        self._headless = False
        """IR was printed since the last dump ended."""
        self._grown: dict[Compilation, None] = {}
        self._problems: list[_UnlocatedProblem] = []
        self._located = 0
        self._size = 0

    def index(self, block: Block) -> list[Any]:
        return index_block(block)

    def build(self, entries: list[Any]) -> Iterable[Item]:
        forms, rows = entries
        headers = [fields and Header(*fields) for fields, _ in forms]
        for start, body, number in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
            _, marks = forms[number]
            if headers[number]:
                self._close(start)
                self._open = _OpenDump(headers[number], start, body, [])
            if self._open:
                self._open.marks += marks
            else:
                self._headless |= any(mark.startswith(OUTERMOST) for mark in marks)
        return list(self._take_new_items())

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        self._size = size
        if final or self._is_whole(size):
            self._close(size)
        key = (self._key, "output")
        return [
            *self._take_new_items(),
            Node(key, self._parent, "output", "artifact", order=1, note=_OUTPUT, text=self._output),
        ]

    def _is_whole(self, size: int) -> bool:
        """Say whether the open dump has ended, so that a hung job shows its pass. Only MLIR marks that."""
        dump = self._open
        if dump is None or dump.header.language != "mlir" or Sign.END not in dump.marks:
            return False
        return dump.is_added or b"\n\n" in self.source.read(max(dump.body, size - (1 << 16)), size)

    def _close(self, end: int) -> None:
        """Add the open dump to its compilation, or begin a new compilation with it."""
        if (dump := self._open) is None:
            return
        current = self._current
        form = _form(dump.header, tuple(dump.marks))
        if current:
            form = current.placed(form)
        header, contents = form
        if current and dump.is_added:
            current.extend_last(form, end)
        elif header.when == "internal" and not (current and _has_stages(current.last.header)):
            return  # The filter on kernel names lets these through. They count as output.
        else:
            if current is None or not (header.when == "internal" or current.goes_on_with(*form)):
                current = self._current = self._resume(form) or self._begin(name_of(*form), dump.start)
            if self._headless and header.when != "failed":
                self._problems.append(_UnlocatedProblem(_HEADLESS, dump.start))
            if contents.cut:
                self._problems.append(
                    _UnlocatedProblem(f"this dump is cut off; {_SHARED}", dump.start, damage=True)
                )
            current.add(form, dump.start, dump.body, end)
            if rerun := current.cut_off_rerun():
                self._grown[current] = None
                current = self._current = self._begin_rerun(rerun)
        dump.is_added = True
        self._grown[current] = None
        self._headless = bool(contents.headless) and not current.failed

    def _resume(self, form: DumpForm) -> Compilation | None:
        """Return the compilation that IREE interrupted to fold constants, if this dump continues it."""
        outer = self._interrupted
        self._interrupted = None
        return outer if outer and outer.goes_on_with(*form) else None

    def _begin(self, name: str, offset: int) -> Compilation:
        if name == _IREE_CONSTANTS:
            self._interrupted = self._current
        if (last := self._current) and last.stops_early:
            self._problems.append(
                _UnlocatedProblem(f"the compilation of {last.name} stops short here; {_SHARED}", offset)
            )
        self._repeats[name] += 1
        key = (self._key, len(self.compilations))
        self.compilations.append(Compilation(self.source, key, self._parent, name, self._repeats[name]))
        return self.compilations[-1]

    def _begin_rerun(self, dumps: Sequence[Dump]) -> Compilation:
        compilation = self._begin(name_of(dumps[0].header, dumps[0].contents), dumps[0].start)
        for dump in dumps:
            compilation.add(DumpForm(dump.header, dump.contents), dump.start, dump.body, dump.end)
        return compilation

    def _take_new_items(self) -> Iterator[Item]:
        if self._parent:
            name = self.source.name
            yield Node(self._key, None, name, what="pass log", identity=(("pass log", name), "pass log"))
        yield from (compilation.node() for compilation in self._grown)
        for message, offset, damage in self._problems:
            self._located += 1
            yield self.source.problem(
                message, offset if self._located <= _MAX_LOCATED_PROBLEMS else None, damage
            )
        self._grown = {}
        self._problems = []

    def _output(self) -> Text:
        pieces = []
        size = 0
        for piece in self._between_dumps():
            pieces.append(piece)
            if (size := size + len(piece)) > self.source.options.max_record_bytes:
                raise TraceError(f"{self.source.path}: {self.source.too_large()}")
        return Text("".join(pieces))

    def _between_dumps(self) -> Iterator[str]:
        """Yield all of the log that is not IR, in order."""
        offset = 0
        dumps = [dump for compilation in list(self.compilations) for dump in compilation.dumps()]
        for dump in sorted(dumps, key=lambda dump: dump.start):
            checkpoint()
            if dump.start > offset:
                yield without_chatter(decode(self.source.read(offset, dump.start)))
            if (output := dump.split()[1]).strip():
                yield output if output.endswith("\n") else f"{output}\n"
            offset = dump.end
        waiting = (
            self._open.start if self._open and self.source.live and not self._open.is_added else self._size
        )
        if waiting > offset:
            yield decode(self.source.read(offset, waiting))


def _has_stages(header: Header) -> bool:
    return header.when == "internal" or (header.when == "before" and "pipeline" in header.name.lower())
