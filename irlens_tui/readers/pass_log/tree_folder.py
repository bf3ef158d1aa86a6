"""The folders of `--mlir-print-ir-tree-dir`: one for each op, with a file for each dump."""

import os
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import Item, Node
from irlens_tui.readers.base import OneShotScan, Scan
from irlens_tui.readers.pass_log.contents import contents_of
from irlens_tui.readers.pass_log.dump import Dump
from irlens_tui.readers.pass_log.header import LONGEST_HEADER, parse_header
from irlens_tui.readers.pass_log.index import listed_dumps
from irlens_tui.readers.pass_log.steps import step_nodes
from irlens_tui.storage.source import Source

_COUNTERS = re.compile(r"((?:\d{1,9}_)+).*\.mlir")
_MODULE_FOLDER = "builtin_module_"


def _counters(source: Source) -> list[int]:
    """One for each op from the top down: how many dumps it had had by then."""
    match = _COUNTERS.fullmatch(source.name)
    return [int(counter) for counter in match[1].split("_")[:-1]] if match else []


def tree_root(source: Source) -> str | None:
    """The top op's folder, if the file is part of such a tree."""
    depth = len(_counters(source))
    if source.explicit or not depth:
        return None
    root = os.sep.join(os.path.abspath(source.path).split(os.sep)[:-depth])
    return root if os.path.basename(root).startswith(_MODULE_FOLDER) else None


def tree_scan(root: str, files: Sequence[Source]) -> Scan:
    return OneShotScan(partial(_batches, root, files))


def _batches(root: str, files: Sequence[Source]) -> Iterator[list[Item]]:
    key, name = ("pass tree", root), os.path.basename(root).removeprefix(_MODULE_FOLDER)
    headers = (parse_header(file.peek(LONGEST_HEADER).partition(b"\n")[0]) for file in files)
    failed = any(header and header.when == "failed" for header in headers)
    steps = partial(_steps, key, files)
    yield [Node(key, None, name, marks=("failed",) if failed else (), culprit=failed, children=steps)]


def _steps(key: Hashable, files: Sequence[Source]) -> Iterator[Item]:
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
