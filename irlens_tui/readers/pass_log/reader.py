"""Recognises pass logs, and the folders of `--mlir-print-ir-tree-dir`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from irlens_tui.readers.base import Reader, Scan
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source

# A README may quote a header, but IR must follow it for the file to be a log.
_DUMP = (
    rb"(?:-----//|\*\*\*) IR Dump (?:Before|After|At Start) [^\n]{0,4000}(?://----- //|\*\*\*:?)"
    rb"(?: \((?:function|loop): .{0,999})?[ \t\r]*\n(?: \(loop: .{0,999}\n)?"
    rb"\s{0,99}(?:[#!][\w.]+ = |\"?[\w.]{0,99}(?:module|func|initializer)\b.{0,9999}[{(]"
    rb"|\w+\.[\w.]+ [\w ]{0,99}@"
    rb"|define |source_filename = |; (?:ModuleID|Function Attrs|Preheader|Loop)\b|# Machine code for )"
)
_DOCUMENTS = (".md", ".rst", ".py")


class PassLogReader(Reader):
    producer = "MLIR or LLVM"
    reads_job_output = True
    markers = (Marker(b" IR Dump ", rb"(?:// -----//|(?:// |[;#] )?\*\*\*) IR Dump "),)

    def __init__(self) -> None:
        self._trees: defaultdict[str, list[Source]] = defaultdict(list)

    def claims(self, source: Source, window: bytes) -> bool:
        if b" IR Dump " not in window or (source.name.endswith(_DOCUMENTS) and not source.explicit):
            return False
        return re.search(_DUMP, window) is not None

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.numbered_files import numbered_series
        from irlens_tui.readers.pass_log.folders import joined_log, tree_root, tree_scan
        from irlens_tui.readers.pass_log.scan import PassLogScan

        logs = []
        grown = {}
        for source in sources:
            if root := tree_root(source):
                self._trees[root].append(source)
                grown[root] = self._trees[root]
            else:
                logs.append(source)
        yield from (tree_scan(root, list(files)) for root, files in grown.items())
        split: dict[Source, list[Source]] = {}
        for series, files in numbered_series(log for log in logs if not log.live).items():
            parts = [file.source for file in files]
            if whole := joined_log(series, parts):
                split[whole] = parts
        taken = {part for parts in split.values() for part in parts}
        logs = [*split, *(log for log in logs if log not in taken)]
        for log in logs:
            yield PassLogScan(log, alone=len(logs) == 1 and (log.explicit or log in split))
