"""Sorts the files that share a module id into modules, and makes a module's node."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, partial

from irlens_tui.dialects.collectives import may_communicate
from irlens_tui.model.conditions import ConditionLog
from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.program import BufferLog, FinalGraphs
from irlens_tui.model.records import KernelLog
from irlens_tui.readers.xla.buffers import read_assignment
from irlens_tui.readers.xla.caveats import NO_PASSES, NO_TEXT, ONLY_FINAL, OTHER_PATTERN, only_changes_dumped
from irlens_tui.readers.xla.emitters import EMITTER_FILE
from irlens_tui.readers.xla.files import AFTER, LAST, DumpFile, Snapshot
from irlens_tui.readers.xla.kernels import CODE_FILE
from irlens_tui.readers.xla.options import ALL_FLAGS, CHOSEN_FLAGS, flags_of
from irlens_tui.readers.xla.passes import PassKey, pass_nodes
from irlens_tui.readers.xla.side_files import side_nodes
from irlens_tui.readers.xla.thunks import THUNK_FILE, thunk_kernels

_HEADER = re.compile(r"HloModule ([^\s,]+)")
_UNFINISHED = (
    f"There is no {AFTER} file: the compilation failed or is still running, or the file was left out."
)


class Lack(Enum):
    """What a module's dump is short of, and what to say about it."""

    TEXT = NO_TEXT
    PASSES = NO_PASSES
    END = _UNFINISHED
    ALL_BUT_END = ONLY_FINAL


@dataclass
class Module:
    place: Hashable
    """The folder or log that holds it."""
    number: int
    name: str
    timestamp: int | None
    files: list[DumpFile] = field(default_factory=list)

    @property
    def key(self) -> Hashable:
        return "xla", self.place, self.number, self.name, self.timestamp

    def node(self, origin: str = "") -> Node:
        """Return the module's node. `origin` tells it from modules of the same id in other places."""
        numbered = f"module_{self.number:04}"
        return Node(
            self.key,
            None,
            self.name or numbered,
            slug=f"{numbered}.{self.name}".rstrip("."),
            label=f"{self.number} {self.name or 'module'}",
            what="XLA module",
            order=self.number,
            weight=len(self.files),
            marks=(origin,) if origin else (),
            note=self._note(),
            family=f"xla {self.name}",
            identity=(("xla", self.name),),
            stem=self.name or "module",  # Every lambda is `jit__lambda`, and each shape has a module.
            unrecorded=self._unrecorded,
            details=lambda: {"name": self.name, "id": self.number, "files": len(self.files)},
            children=self._children,
        )

    def records(self) -> Iterator[Item]:
        final = (self.key, LAST)
        if self._final_file():
            yield FinalGraphs(self.key, lambda: [final])
        if assignment := self._file_ending(f"{AFTER}-buffer-assignment.txt"):
            ranges = self._file_ending(f"{AFTER}-live-range.txt")
            yield BufferLog(self.key, partial(read_assignment, assignment, ranges), final)
        if flags := self._file_ending(CHOSEN_FLAGS):
            node = ((self.key, "files"), CHOSEN_FLAGS)
            yield ConditionLog(self.key, partial(flags_of, node, flags, self._file_ending(ALL_FLAGS)))

    def may_communicate(self) -> bool:
        """Say whether the module may have collectives. This reads the start of one file."""
        final = self._final_file()
        try:
            return final is not None and may_communicate(final.opening())
        except TraceError:
            return False  # Opening that step reports why.

    def _final_file(self) -> DumpFile | None:
        return next((file for file in self.files if file.snapshot == LAST and file.is_hlo_text), None)

    def _file_ending(self, ending: str) -> DumpFile | None:
        return next((file for file in self.files if file.tail.endswith(ending)), None)

    @cached_property
    def lack(self) -> Lack | None:
        snapshots = self._snapshots
        if not snapshots:
            return None
        if not any(file.is_hlo_text for file in self.files):
            return Lack.TEXT
        if LAST not in snapshots:
            return Lack.END
        if set(snapshots) == {LAST}:
            return Lack.ALL_BUT_END
        return None if any(snapshot.pipeline for snapshot in snapshots) else Lack.PASSES

    @property
    def _snapshots(self) -> list[Snapshot]:
        return [file.snapshot for file in self.files if file.snapshot]

    def _note(self) -> str:
        lack = self.lack
        if lack is Lack.END and (following := max(self._snapshots).before):
            return f"{lack.value} The last snapshot was taken before {following}."
        return lack.value if lack else ""

    def _unrecorded(self, node: Node) -> str:
        if self.lack is Lack.ALL_BUT_END:
            return self._note()
        if not isinstance(node.key, PassKey):
            return ""
        if self.lack is Lack.PASSES:
            return self._note()
        return "" if node.key.only_changes == self._has_only_changes else OTHER_PATTERN

    @cached_property
    def _has_only_changes(self) -> bool:
        return only_changes_dumped(sorted(set(self._snapshots)))

    def _children(self) -> Iterator[Item]:
        yield from pass_nodes(self.key, self.files)
        yield from self._side_nodes()

    def _side_nodes(self) -> Iterator[Node]:
        side_files = [file for file in self.files if not file.is_hlo_text]
        return side_nodes(self.key, {file.tail.removeprefix(f"{self.name}."): file for file in side_files})

    def kernel_logs(self) -> list[KernelLog]:
        """Return one log of kernels for a GPU module, and none for any other."""
        thunks = [file for file in self.files if file.tail.endswith(THUNK_FILE)]
        return [
            KernelLog(self.key, partial(thunk_kernels, self.key, file, self._side_nodes)) for file in thunks
        ]


def modules_of(place: Hashable, number: int, files: Sequence[DumpFile]) -> list[Module]:
    """Return the modules that have this number. There is one for each name and timestamp, so usually one.

    There is none if nothing shows that the files are XLA's.
    """
    known = {(file.module, file.timestamp): None for file in files if file.module and file.snapshot}
    modules = {
        (name, timestamp): Module(place, number, name, timestamp)
        for name, timestamp in known or _unnamed(files)
    }
    if not modules:
        return []
    for file in files:
        module = modules.get((file.module or "", file.timestamp))
        (module or max(modules.values(), key=lambda module: _likelihood(module, file))).files.append(file)
    return list(modules.values())


def _unnamed(files: Sequence[DumpFile]) -> list[tuple[str, int | None]]:
    """Find a module's name where no snapshot's file has one."""
    name = next((file.module for file in files if file.module), "")
    if snapshots := [file for file in files if file.snapshot]:
        name = name or _name_in_text(snapshots)
        return [(name, timestamp) for timestamp in dict.fromkeys(file.timestamp for file in snapshots)]
    code = next(filter(None, (CODE_FILE.fullmatch(file.tail) for file in files)), None)
    if code:
        return [(name or (code[1] or "").partition(".")[0], None)]
    if fusion := next((file for file in files if EMITTER_FILE.fullmatch(file.tail)), None):
        return [(name or re.split(r"\.(?!\d+\.)", fusion.tail)[0], None)]  # `wrapped.1` in `wrapped.1.f.hlo`
    return [(name, None)] if any(file.module is not None for file in files) else []


def _name_in_text(snapshots: Sequence[DumpFile]) -> str:
    first = next((file for file in snapshots if file.is_hlo_text), None)
    try:
        header = _HEADER.search(first.text("hlo").content, 0, 4096) if first else None
    except TraceError:
        return ""  # Opening that step reports why.
    return header[1] if header else ""


def _likelihood(module: Module, file: DumpFile) -> tuple[bool, bool, int, int]:
    """Rate how likely the file is to belong to the module.

    XLA drops a name that is too long, and each run overwrites a file that has no timestamp.
    """
    named = file.tail.startswith((f"{module.name}.", f"{module.name}/"))
    return named, module.timestamp == file.timestamp, len(module.name), module.timestamp or 0


class Advice:
    """Says once which flag to add, if every module of a dump lacks the same thing."""

    def __init__(self) -> None:
        self._lacks: set[Lack | None] = set()

    def see(self, module: Module) -> None:
        if (lack := module.lack) is not Lack.END:
            self._lacks.add(lack)

    def problems(self, path: str) -> list[Problem]:
        if len(self._lacks) > 1:
            return []
        return [Problem(path, lack.value, damage=False) for lack in self._lacks if lack]
