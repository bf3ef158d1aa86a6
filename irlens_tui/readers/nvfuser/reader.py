"""Recognises nvFuser's files, and sorts them into runs."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.readers.base import OneShotScan, Reader, Scan
from irlens_tui.readers.nvfuser.names import GRAPH, kernel_file
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source

if TYPE_CHECKING:
    from irlens_tui.readers.nvfuser.run import NvfuserRun

_GRAPH_OPENING = rb"(?:\xef\xbb\xbf)?\s*(?://[^\n]*\n\s*)?digraph fusion_ir \{"
"""`digraph fusion_ir {`, perhaps after a comment."""
_GRAPH_OPENING_SIZE = 256
_PROSE = (".md", ".rst", ".py", ".ipynb", ".cpp", ".h")
_LOG_SIGNS = (
    (b"%kernel", rb"\n%kernel(?:_math)? \{ *\n\s{0,9}(?:T\d+_|[a-z]\d+ = |\})"),
    (b"Inputs:", rb"\nInputs:\s{1,9}T\d+_g\w{0,20}\["),
    (b"%Kernel", rb"\n%Kernel \{ \("),
    (
        b"After ",
        rb"\nAfter [\w ]{1,80}:\s{1,9}(?:T\d+_[gls]\w{0,20}\[|FOR \S{1,40} in |\w{1,9} = ALLOCATE\()",
    ),
    (b"Codegen output", rb"\n======= Codegen output for kernel: nvfuser_"),
    (b"Segmented_Fusion", rb"\nSegmented_Fusion(?:\{| Dump: --)"),
    (b"nvfuser_", rb"\nptxas info +: Compiling entry function '\w{0,400}?\dnvfuser_"),
    (b"PRINTING: ", rb"\nPRINTING: __tmp_(?:kernel|nvfuser)_"),
)
"""A word that is quick to look for, and the pattern that makes sure."""


class NvfuserReader(Reader):
    producer = "nvFuser"
    reads_job_output = True
    markers = (
        Marker(b"%kernel", rb"%kernel(?:_math)? \{"),
        Marker(b"Inputs:", rb"Inputs:\s*$"),
        Marker(b"%Kernel", rb"%Kernel \{"),
        Marker(b"After ", rb"After [\w ]{1,80}:\s*$"),
        Marker(b"Codegen output", rb"======= Codegen output"),
        Marker(b"Segmented_Fusion", rb"Segmented_Fusion"),
        Marker(b"ptxas info", rb"ptxas info +: Compiling"),
        Marker(b"PRINTING: ", rb"PRINTING: __tmp_"),
    )

    def __init__(self) -> None:
        self._folders: dict[str, NvfuserRun] = {}
        self._folders_with_log: set[str] = set()

    def claims_name(self, source: Source) -> bool:
        parsed_name = kernel_file(source.name)
        return parsed_name is not None and parsed_name.stage != GRAPH

    def claims(self, source: Source, window: bytes) -> bool:
        if _is_graph(window):
            return _is_graph(source.peek(_GRAPH_OPENING_SIZE))
        return not source.name.endswith(_PROSE) and any(
            word[:1] in window and word in window and re.search(pattern, b"\n" + window)
            for word, pattern in _LOG_SIGNS
        )

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.nvfuser.run import NvfuserRun
        from irlens_tui.readers.nvfuser.scan import NvfuserLogScan

        logs: defaultdict[str, list[Source]] = defaultdict(list)
        files: defaultdict[str, list[Source]] = defaultdict(list)
        for source in sources:
            folder = os.path.abspath(source.path if source.group else source.folder)
            if self.claims_name(source) or _is_graph(source.peek(_GRAPH_OPENING_SIZE)):
                files[folder].append(source)
            else:
                logs[folder].append(source)
        folders = dict.fromkeys([*logs, *files])
        several = len({*folders, *self._folders}) > 1 or any(
            len(folder_sources) > 1 for folder_sources in logs.values()
        )
        scans: list[Scan] = []
        for folder in folders:
            run = self._folders.setdefault(folder, NvfuserRun(folder, several))
            # Every process numbers its kernels from 0, so beside two logs the files could be either's.
            joins = len(logs[folder]) == 1 and folder not in self._folders_with_log
            for log in logs[folder]:
                self._folders_with_log.add(folder)
                scans.append(
                    NvfuserLogScan(log, run if joins else NvfuserRun(os.path.abspath(log.path), True))
                )
            if folder_sources := files[folder]:
                scans.append(
                    OneShotScan(
                        partial(run.add_files, folder_sources), [s for s in folder_sources if s.is_open_pipe]
                    )
                )
        return scans


def _is_graph(opening: bytes) -> bool:
    head = opening[:_GRAPH_OPENING_SIZE]
    return b"fusion_ir" in head and re.match(_GRAPH_OPENING, head) is not None
