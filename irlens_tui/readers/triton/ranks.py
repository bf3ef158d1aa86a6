"""Sorts trace files into ranks, and plans their scans."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem
from irlens_tui.readers.base import Scan, rank_node
from irlens_tui.readers.triton.copies import ParsedFolder, possible_copies
from irlens_tui.readers.triton.reformatted import as_json_lines
from irlens_tui.readers.triton.scan import TritonTraceScan
from irlens_tui.readers.triton.tunings import Tunings
from irlens_tui.readers.triton.variant import SideFiles
from irlens_tui.readers.triton.variants import Variants
from irlens_tui.storage.source import Source

_RANK = re.compile(
    r".*_rank_(?P<rank>\d{1,9}|none)_(?:(?P<process>pid_\d+_host_.*?)_)?(?:_mapped)?(?:\.bin)?\.ndjson"
)
"""`dedicated_log_triton_trace_user_rank_0_pid_7_host_a_.ndjson`"""
_RANK_FOLDER = re.compile(r"rank_(\d{1,9})")
_LEFT_OUT = "parsed copies of an open raw log are left out, since their events would count twice"


class Ranks:
    def __init__(self) -> None:
        self._ranks: dict[int | None, tuple[Variants, Tunings]] = {}
        self._rank_of_process: dict[str, int] = {}
        self.side_files: SideFiles = {}

    def scans(self, traces: Sequence[Source]) -> Iterable[Scan]:
        parsed_folders = possible_copies(traces)
        for name in filter(None, (_RANK.match(source.name) for source in traces)):
            if name["rank"] != "none" and name["process"]:
                self._rank_of_process[name["process"]] = int(name["rank"])
        # What ran before torch.distributed started is in the rank_none file, so that comes first.
        # A possible copy comes last, since checking it takes a while.
        for source in sorted(traces, key=lambda s: (s in parsed_folders, "_rank_none_" not in s.name)):
            rank = self._rank(source)
            root = None if rank is None else rank_node(rank)
            if rank not in self._ranks:
                variants = Variants(root.key if root else source.group, self.side_files)
                self._ranks[rank] = (variants, Tunings(variants))
            yield _LazyScan(source, root, *self._ranks[rank], parsed_folders.get(source))

    def _rank(self, source: Source) -> int | None:
        if name := _RANK.match(source.name):
            return self._rank_of_process.get(name["process"]) if name["rank"] == "none" else int(name["rank"])
        folder = _RANK_FOLDER.fullmatch(os.path.basename(source.folder))
        return int(folder[1]) if folder else None


class _LazyScan(Scan):
    """Looks at the file's form only when it is read: a folder can hold hundreds of ranks."""

    def __init__(
        self,
        source: Source,
        root: Node | None,
        variants: Variants,
        tunings: Tunings,
        parsed_folder: ParsedFolder | None,
    ) -> None:
        super().__init__([source], root)
        self._variants = variants
        self._tunings = tunings
        self._parsed_folder = parsed_folder
        self._scan: TritonTraceScan | None = None

    def read(self) -> Iterator[Iterable[Item]]:
        source = self.sources[0]
        if self._parsed_folder and self._parsed_folder.is_copy(source):
            return iter([[Problem(source.folder, _LEFT_OUT, damage=False)]])
        self._scan = self._scan or TritonTraceScan(as_json_lines(source), self._variants, self._tunings)
        return self._scan.read()
