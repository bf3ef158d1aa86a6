"""Recognises the two forms of a dump. The rest of the package is imported only once one is found."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlens_tui.model.file_names import uncompressed_name
from irlens_tui.readers.base import OneShotScan, Reader, Scan
from irlens_tui.readers.xla.names import MODULE_FILE, PREFIX, SHARDY_FILE, UNNUMBERED_LOGS
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source

if TYPE_CHECKING:
    from irlens_tui.readers.xla.folder import DumpFolders

_KINDS = ("txt", "ll", "ptx", "o", "cubin", "pb", "pbtxt", "dot", "html", "debug_options")
_EMITTED = (
    ".mlir-passes.log",
    "-pre-optimization.mlir",
    "-post-optimization.mlir",
    "-post-lowering.mlir",
)
_SUFFIXES = (*(f".{kind}" for kind in _KINDS), *_EMITTED)
_IN_MODULE_FOLDER = ("module.mlir", "compile_options.", "topology.")
_BEGIN = re.compile(rf"\*\*\* Begin {PREFIX}[^\n*]{{1,1000}} \*\*\*[ \t\r]*$".encode(), re.MULTILINE)
"""`*** Begin module_0002.jit_f.before_optimizations.txt ***`"""


class XlaFolderReader(Reader):
    producer = "XLA"

    def __init__(self) -> None:
        self._folders: DumpFolders | None = None

    def claims_name(self, source: Source) -> bool:
        name = uncompressed_name(source.name)
        if MODULE_FILE.match(name):
            if name.endswith(".hlo"):  # A Triton fusion's, unless it is a golden file with such a name.
                return source.raw.exists(".before_validation.ttir.txt".join(source.path.rsplit(".hlo", 1)))
            return name.endswith(_SUFFIXES)
        if name.endswith(UNNUMBERED_LOGS):
            return not source.explicit
        belongs = name.startswith(_IN_MODULE_FOLDER) or SHARDY_FILE.match(name)
        return bool(belongs and MODULE_FILE.match(os.path.basename(source.folder)))

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.xla.folder import DumpFolders

        self._folders = self._folders or DumpFolders()
        names, unplaced = self._folders.name_logs(sources)
        if numbered := [source for source in sources if source not in unplaced]:
            yield OneShotScan(partial(self._folders.add, numbered, names))
        if unplaced:
            from irlens_tui.readers.pass_log.scan import PassLogScan

            yield from (PassLogScan(log, alone=False) for log in unplaced)


class XlaStdoutReader(Reader):
    producer = "XLA"
    reads_job_output = True
    markers = (Marker(b"*** Begin ", rb"\*\*\* Begin "),)

    def claims(self, source: Source, window: bytes) -> bool:
        return b"*** Begin " in window and _BEGIN.search(window) is not None

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.xla.stdout import StdoutScan

        return [StdoutScan(source) for source in sources]
