"""One file of a dump, and what its name says. Nothing here reads it until its text is asked for."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from irlens_tui import dialects
from irlens_tui.model.file_names import COMPRESSED, uncompressed_name
from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.pass_log.llvm_text import LLVM_LINES
from irlens_tui.readers.program_output import LineSyntax, separate_output
from irlens_tui.readers.xla.names import MODULE_FILE
from irlens_tui.storage.source import Source

BEFORE = "before_optimizations"
AFTER = "after_optimizations"
PIPELINE_START = "pipeline-start"
PIPELINE_END = "pipeline-end"

# A module's name can hold dots and digits, or be dropped, so these work back from the end.
_FORM = re.compile(r"\.(txt|hlo\.pb|dot|html)$")
_STEP = re.compile(r"(?:(.+)\.)?(\d{4,9})\.(.+?)\.after_(?!optimizations(?:-|$))(.+?)(?:\.before_(.+))?")
"""`jit_f.0003.simplification.after_algsimp.before_dce`"""
_PLATFORM = r"(?:sm_\d+\.)?(?:[^.]*_)?"
_ENDPOINT = re.compile(rf"(?:(.+?)\.)??(?:({BEFORE})|{_PLATFORM}{AFTER})")
"""`jit_f.before_optimizations` or `jit_f.sm_90.gpu_after_optimizations`"""
_NAMED_SIDE_FILE = re.compile(rf"(?:(.+?)\.)??(?:{_PLATFORM}{AFTER}-[^.]+\.\w+|debug_options)")
"""`jit_f.cpu_after_optimizations-buffer-assignment.txt` or `jit_f.debug_options`"""
_UNFIT_FOR_FILE = re.compile(r"[ \[\]\\/]")
_HLO_LINES = LineSyntax(
    certain=(
        r" +(?:ROOT )?(?:%|[\w.\-]+ = (?:\(|\w+\[))"  # an instruction
        r"|\}|HloModule |ENTRY |%|[\w.\-]+ (?:\(.*)?\{\s*(?![^\n])"  # a module or a computation
        r'|\d+ ["{]|(?:FileNames|FunctionNames|FileLocations|StackFrames)\s'  # the tables of source locations
    ),
    # A constant or a backend's JSON may run over several lines.
    possible=r'[ \t]*(?:["\]]|/\*)|[ \t]+(?:[^\n]*[{}\[\]=,]|[\d\-])',
)
_BINARY = (".o", ".cubin", ".pb")
_OPENING = 1 << 16


class Snapshot(NamedTuple):
    """A moment in a module's compilation. They sort in the order in which they were taken."""

    number: float
    """XLA's step number; the two ends are at minus and plus infinity."""
    pipeline: str
    after: str
    """The pass that has just run."""
    before: str = ""
    """The pass that is next. A snapshot from inside a pass has none."""


FIRST = Snapshot(float("-inf"), "", BEFORE)
LAST = Snapshot(float("inf"), "", AFTER)


class LogRange(NamedTuple):
    """Where a file lies in a log."""

    start: int
    end: int
    whole: bool


@dataclass(frozen=True, slots=True)
class DumpFile:
    source: Source
    section: LogRange | None
    name: str
    timestamp: int | None
    tail: str
    """What follows the module's id."""
    module: str | None
    """Empty if XLA dropped it; None if this kind of name does not show where it ends."""
    snapshot: Snapshot | None

    @property
    def is_binary(self) -> bool:
        return self.tail.endswith(_BINARY)

    @property
    def is_hlo_text(self) -> bool:
        return self.snapshot is not None and self.tail.endswith(".txt")

    def text(self, dialect: str | None = None) -> Text:
        """Read the text. If no dialect is given, the content decides it, and failing that the name."""
        if self.section is None:
            text = file_text(self.source, dialect)
            # A golden file may be cut on purpose, but XLA writes whole modules.
            is_cut = self.is_hlo_text and not _is_whole(text.content)
            return text._replace(incomplete=True) if is_cut else text
        start, end, whole = self.section
        content = decode(self.source.read(start, end))
        dialect = dialect or (dialects.by_content(content[:_OPENING]) or dialects.by_suffix(self.name)).name
        warnings: tuple[str, ...] = ()
        if self.is_hlo_text or dialect == "llvm":
            content, _, warnings = separate_output(content, _HLO_LINES if self.is_hlo_text else LLVM_LINES)
        if whole:  # XLA adds a newline of its own before the closing marker.
            content = content.removesuffix("\n")
        return Text(content, dialect, incomplete=not whole, warnings=warnings)

    def opening(self) -> bytes:
        if self.section is None:
            return self.source.peek(_OPENING)
        return self.source.peek(min(_OPENING, self.size()), self.section.start)

    def size(self) -> int:
        """Return the size of the text in bytes. Only a compressed file has to be read for that."""
        if self.section:
            return self.section.end - self.section.start
        if self.name.endswith(COMPRESSED):
            return len(self.source.read_all())
        return self.source.raw.size()

    def details(self) -> dict[str, object]:
        return {"file": self.source.path} | ({"section": self.name} if self.section else {})


def dump_file(name: str, source: Source, section: LogRange | None = None) -> DumpFile:
    """Identify a file of a dump by its `name`, which is relative to the dump's folder."""
    prefix = MODULE_FILE.match(name)
    assert prefix is not None
    tail = uncompressed_name(name[prefix.end() :])
    if section:  # Spelled as in a folder, so that the two forms of one run pair up.
        tail = _UNFIT_FOR_FILE.sub("_", tail)
    timestamp = int(prefix["timestamp"]) if prefix["timestamp"] else None
    return DumpFile(source, section, name, timestamp, tail, *_identify(tail))


def _identify(tail: str) -> tuple[str | None, Snapshot | None]:
    if "/" in tail:
        return tail.partition("/")[0], None
    if form := _FORM.search(tail):
        stem = tail[: form.start()]
        if step := _STEP.fullmatch(stem):
            module, number, pipeline, after, before = step.groups("")
            return module, Snapshot(int(number), pipeline, after, before)
        if endpoint := _ENDPOINT.fullmatch(stem):
            return endpoint[1] or "", FIRST if endpoint[2] else LAST
    if side_file := _NAMED_SIDE_FILE.fullmatch(tail):
        return side_file[1] or "", None
    return None, None


def _is_whole(module: str) -> bool:
    return module.rfind("\nENTRY ", 0, max(0, module.rfind("\n}"))) >= 0
