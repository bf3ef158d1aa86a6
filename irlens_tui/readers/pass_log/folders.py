"""Reads dumps that have a file each.

LLVM's `-ir-dump-directory` and csplit write numbered files, which are joined into one log. MLIR's
`--mlir-print-ir-tree-dir` writes a folder for each op.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import accumulate

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import TraceError
from irlens_tui.readers.base import OneShotScan, Scan
from irlens_tui.readers.numbered_files import Series
from irlens_tui.readers.pass_log.contents import contents_of
from irlens_tui.readers.pass_log.dump import Dump
from irlens_tui.readers.pass_log.header import LONGEST_HEADER, MARKER, parse_header
from irlens_tui.readers.pass_log.index import listed_dumps
from irlens_tui.readers.pass_log.steps import step_nodes
from irlens_tui.storage.raw import Raw
from irlens_tui.storage.source import Source

_COUNTERS = re.compile(r"((?:\d{1,9}_)+).*\.mlir")
_MODULE_FOLDER = "builtin_module_"


def joined_log(series: Series, files: Sequence[Source]) -> Source | None:
    """Join numbered files into one log. Return None if they are whole logs, such as `rank0.log`."""
    sizes = []
    for file in files:
        checkpoint()
        if file.peek(1 << 16).count(MARKER) > 1:
            return None
        try:
            data = file.read_all()
        except TraceError:
            return None  # Reading it on its own reports why.
        if data.count(MARKER) > 1 or file.has_faults:
            return None
        sizes.append(len(data) + (not data.endswith(b"\n")))
    path = os.path.join(series.folder, f"{series.name}*" if series.stem else "*")
    return Source(path, files[0].options._replace(follow=False), _JoinedFiles(files, sizes))


class _JoinedFiles(Raw):
    def __init__(self, files: Sequence[Source], sizes: Sequence[int]) -> None:
        """Take the size of each file, counting a last newline even if the file lacks it."""
        self._files = files
        self._starts = [0, *accumulate(sizes)]

    def size(self) -> int:
        return self._starts[-1]

    def read(self, start: int, end: int) -> bytes:
        pieces = []
        while start < min(end, self.size()):
            number = bisect_right(self._starts, start) - 1
            size = min(end, self._starts[number + 1]) - start
            pieces.append(self._files[number].peek(size, start - self._starts[number]).ljust(size, b"\n"))
            start += size
        return b"".join(pieces)


def _counters(source: Source) -> list[int]:
    """Read a file name's counters: how many dumps each op, from the top down, had had by then."""
    match = _COUNTERS.fullmatch(source.name)
    return [int(counter) for counter in match[1].split("_")[:-1]] if match else []


def tree_root(source: Source) -> str | None:
    """Return the top op's folder, if the file is part of a tree of `--mlir-print-ir-tree-dir`."""
    depth = len(_counters(source))
    if source.explicit or not depth:
        return None
    root = os.sep.join(os.path.abspath(source.path).split(os.sep)[:-depth])
    return root if os.path.basename(root).startswith(_MODULE_FOLDER) else None


def tree_scan(root: str, files: Sequence[Source]) -> Scan:
    return OneShotScan(partial(_tree_batches, root, files))


def _tree_batches(root: str, files: Sequence[Source]) -> Iterator[list[Item]]:
    key = ("pass tree", root)
    name = os.path.basename(root).removeprefix(_MODULE_FOLDER)
    headers = (parse_header(file.peek(LONGEST_HEADER).partition(b"\n")[0]) for file in files)
    failed = any(header and header.when == "failed" for header in headers)
    steps = partial(_tree_steps, key, files)
    yield [Node(key, None, name, marks=("failed",) if failed else (), has_failure=failed, children=steps)]


def _tree_steps(key: Hashable, files: Sequence[Source]) -> Iterator[Item]:
    def place(file: Source) -> list[tuple[str, int]]:
        counters = _counters(file)
        folders = os.path.abspath(file.folder).split(os.sep)[-len(counters) :]
        return list(zip(folders, counters, strict=False))

    dumps = []
    for file in sorted(files, key=place):
        checkpoint()
        for header, marks, start, body, end in listed_dumps(file.read_all()):
            contents = contents_of(header, marks)
            if contents.unit == "module" and len(_counters(file)) > 1:
                contents = contents.as_member()
            dumps.append(Dump(file, header, contents, start, body, end))
    yield from step_nodes(key, dumps)
