"""The log of --xla_dump_to=-, in which each file stands between a Begin and an End line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from irlens_tui.model.node import Item
from irlens_tui.model.program import Communicates
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.readers.xla.files import DumpFile, LogRange, dump_file
from irlens_tui.readers.xla.modules import Advice, modules_of
from irlens_tui.readers.xla.names import PREFIX
from irlens_tui.storage.source import Block, Source

# Not tied to the start of a line: the program's own output may lack its newline.
_MARKER = re.compile(rf"\*\*\* (Begin|End) ({PREFIX}[^\n*]{{1,1000}}) \*\*\*[ \t\r]*(?:\n|\Z)".encode())
_MODULES_LOOKED_INTO = 10
"""To learn whether the log has collectives. In a compressed log each look inflates megabytes."""


@dataclass
class _Open:
    name: str
    number: int
    start: int
    unmixed: bool = True


@dataclass(eq=False)
class _Compilation:
    number: int
    run: int
    """Ids start again in each run that is appended to a log."""
    files: dict[str, DumpFile] = field(default_factory=dict)


class StdoutScan(LogScan):
    layout = "xla-1"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._open: _Open | None = None
        self._latest: dict[int, _Compilation] = {}
        self._grown: dict[_Compilation, None] = {}
        self._advice = Advice()

    def index(self, block: Block) -> list[Any]:
        return [
            [
                marker[1] == b"Begin",
                marker[2].decode(errors="replace"),
                int(marker["module_id"]),
                block.offset + marker.start(),
                block.offset + marker.end(),
            ]
            for marker in _MARKER.finditer(block.data)
        ]

    def build(self, entries: list[Any]) -> Iterator[Item]:
        for begins, name, number, start, end in entries:
            if begins:
                yield from self._close(start, ended=False)
                self._open = _Open(name, number, end)
            elif self._open and self._open.name == name:
                yield from self._close(start, ended=True)
            else:
                yield self.source.problem(f"the end of {name} is out of place: part of it is lost", start)
                if self._open:
                    self._open.unmixed = False
        yield from self._grown_modules()

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        cut = [*self._close(size, ended=False), *self._grown_modules()] if final else []
        return [*cut, *self._advice.problems(self.source.path), *self._signs_of_collectives()]

    def _signs_of_collectives(self) -> list[Communicates]:
        last = list(self._latest.values())[-_MODULES_LOOKED_INTO:]
        modules = (
            module
            for last_module in last
            for module in modules_of(None, last_module.number, list(last_module.files.values()))
        )
        return [Communicates()] if any(module.may_communicate() for module in modules) else []

    def _close(self, end: int, ended: bool) -> Iterator[Item]:
        opened = self._open
        self._open = None
        if opened is None:
            return
        section = LogRange(opened.start, end, ended and opened.unmixed)
        if not section.whole:
            yield self.source.problem(
                f"{opened.name} is cut off or mixed with another file", opened.start - 1
            )
        compilation = self._latest.get(opened.number)
        if compilation is None or opened.name in compilation.files:
            run = compilation.run + 1 if compilation else 1
            compilation = self._latest[opened.number] = _Compilation(opened.number, run)
        compilation.files[opened.name] = dump_file(opened.name, self.source, section)
        self._grown[compilation] = None

    def _grown_modules(self) -> Iterator[Item]:
        grown = self._grown
        self._grown = {}
        for compilation in grown:
            place = (self.source.path, compilation.run)
            origin = f"run {compilation.run}" if compilation.run > 1 else ""
            modules = modules_of(place, compilation.number, list(compilation.files.values()))
            for module in modules:
                self._advice.see(module)
                yield module.node(origin)
                yield from module.records()
            if not modules:
                message = f"{next(iter(compilation.files))} belongs to no module of this log, and is left out"
                yield self.source.problem(message, damage=False)
