"""Scans nvFuser's stdout."""

from collections.abc import Iterable, Iterator
from typing import Any

from irlens_tui.model.node import Item
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.readers.nvfuser.compiling import Compiling
from irlens_tui.readers.nvfuser.figures import PtxasParser, launch_size
from irlens_tui.readers.nvfuser.fusion import Fusion
from irlens_tui.readers.nvfuser.kernel import INTERLEAVED
from irlens_tui.readers.nvfuser.markers import LineKind, find_markers
from irlens_tui.readers.nvfuser.run import NvfuserRun
from irlens_tui.readers.nvfuser.sections import PASS_RULE, LogSection, Splitter
from irlens_tui.storage.source import Block, Source

_BROKEN = "cut off, or mixed with other output (which NVFUSER_DISABLE=parallel_compile avoids)"


class NvfuserLogScan(LogScan):
    layout = "nvfuser-1"

    def __init__(self, source: Source, run: NvfuserRun) -> None:
        super().__init__(source)
        self._run = run
        self._splitter = Splitter()
        self._ptxas = PtxasParser()
        self._fusion = Fusion(source, run, 1, 0)
        self._items = run.group()
        self._in_heuristics = False
        """A launch line among a scheduler's parameters is a hint, not a launch."""
        self._told_interleaved = False

    def index(self, block: Block) -> list[Any]:
        return find_markers(block)

    def build(self, entries: list[Any]) -> Iterable[Item]:
        for name, start, end, said in entries:
            marker = LineKind[name]
            for section in self._splitter.feed(marker, start, end, said):
                self._add_section(section)
            self._add_line(marker, start, said)
        return self._news(end) if entries else ()

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        if final:
            for section in self._splitter.close(size):
                self._add_section(section)
            self._fusion.compiling.finish()
        return self._news(size)

    def _add_section(self, section: LogSection) -> None:
        if section.form == "lowering":
            self._compiling(section.header_at).add_pass(section)
        elif section.form == "kernel_ir":
            self._compiling(section.header_at).add_kernel_ir(section)
        elif section.form == "cuda":
            self._compiling(section.header_at).add_cuda(section)
        else:
            if not self._fusion.accepts(section):
                self._next_fusion(section.header_at)
            self._fusion.add(section)
        if not section.whole and section.form != "lowering" and not self._fusion.compiling.interleaved:
            message = f"the dump of {section.title or section.opener!r} is {_BROKEN}"
            self._items.append(self.source.problem(message, section.header_at))

    def _add_line(self, marker: LineKind, start: int, said: str) -> None:
        if marker is LineKind.LAUNCH and not self._in_heuristics:
            self._fusion.compiling.add_launch(launch_size(said))
        elif marker is LineKind.FILE:
            self._compiling(start).name(said)
        elif marker is LineKind.PTXAS and (report := self._ptxas.feed(said)):
            self._compiling(start).add_ptxas(report)
        elif marker is LineKind.TORN:
            self._fusion.compiling.found_torn_header()
        elif marker is LineKind.TORN_INPUTS:
            self._fusion.compiling.found_interleaved()
        elif marker is LineKind.RULE and said == PASS_RULE:
            self._fusion.add_pass_rule()
        self._in_heuristics = marker is LineKind.HEURISTICS

    def _compiling(self, offset: int) -> Compiling:
        if self._fusion.compiling.launches:
            self._next_fusion(offset)
        return self._fusion.compiling

    def _next_fusion(self, offset: int) -> None:
        self._fusion.compiling.finish()
        self._items += self._fusion_items(offset)
        self._fusion = Fusion(self.source, self._run, self._fusion.number + 1, offset)

    def _fusion_items(self, end: int) -> Iterator[Item]:
        self._fusion.end = end
        yield self._fusion.node()
        yield from self._fusion.compiling.changes()
        if self._fusion.compiling.interleaved and not self._told_interleaved:
            self._told_interleaved = True
            yield self.source.problem(INTERLEAVED, damage=False)

    def _news(self, end: int) -> list[Item]:
        items = self._items
        self._items = []
        return [*items, *self._fusion_items(end)]
