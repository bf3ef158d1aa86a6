"""What Triton prints by default when a pass fails: the errors, the pipeline's input, and a reproducer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from irlens_tui.model.node import Item, Node
from irlens_tui.model.text import Text
from irlens_tui.readers.base import OneShotScan, Reader, Scan, decode
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source

_FAILED = b"Pipeline failed while executing"
_REPORT = re.compile(
    r"^\{-#\s+external_resources: \{\s+mlir_reproducer: \{\s+pipeline: \"(?P<pipeline>.*)\","
    r"(?s:.{0,4000}?)Pipeline failed while executing \[(?P<passes>.*?)\]: reproducer",
    re.MULTILINE,
)
"""From the reproducer's pipeline to the note that names the pass, as in [`Inliner` on 'builtin.module' …]."""
_MODULE = re.compile(r"^(?:[#!]\w+ = .*\n)*\"?(?:builtin\.)?module\b", re.MULTILINE)
_ERROR = re.compile(r"^(?!\s).*(?:\berror: |Assertion `).*", re.MULTILINE)
_KERNEL = re.compile(r"tt\.func public @([\w$.]+)")
_LONGEST_ERROR = 300
_ERRORS_SHOWN = 3
_LOOKED_BACK = 16 << 20
"""How far before a reproducer its module and errors may start."""


class TritonCrashReader(Reader):
    producer = "Triton"
    reads_job_output = True
    markers = (Marker(b"mlir_reproducer", rb" {4}mlir_reproducer: "),)

    def claims(self, source: Source, window: bytes) -> bool:
        """Leave a log with pass dumps to their reader, which marks the failed pass itself."""
        return b"mlir_reproducer: {" in window and _FAILED in window and b" IR Dump " not in window

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        return [OneShotScan(partial(_batches, source), [source]) for source in sources]


def _batches(source: Source) -> Iterator[list[Item]]:
    """Search the log a block at a time, since a crash can end a long job's output."""
    held = ""
    number = 0
    start = 0
    while block := source.peek(_LOOKED_BACK, start):
        start += len(block)
        held = held[-_LOOKED_BACK:] + decode(block)
        while report := _REPORT.search(held):
            number += 1
            yield _nodes((source.path, "crash", number), held[: report.start()], report)
            held = held[report.end() :]


def _nodes(key: tuple[str, str, int], before: str, report: re.Match[str]) -> list[Item]:
    starts = [module.start() for module in _MODULE.finditer(before)]
    module = before[starts[-1] :].rstrip() + "\n" if starts else ""
    errors = [line[:_LONGEST_ERROR] for line in _ERROR.findall(before[: starts[-1] if starts else None])]
    name = next(iter(_KERNEL.findall(module)), "kernel")
    failed_pass = ", ".join(re.findall(r"`([^`]+)` on", report["passes"])) or "a pass"
    note = (
        f"{failed_pass} failed, and this is the input of its pipeline. {' | '.join(errors[-_ERRORS_SHOWN:])}"
    )
    step = Node(
        (key, "step"),
        key,
        failed_pass,
        "step",
        marks=("failed",),
        note=note.strip(),
        text=partial(Text, module, "mlir") if module else None,
        has_failure=True,
        details=lambda: {"pipeline": report["pipeline"]},
    )
    return [Node(key, None, name, marks=("failed",), what="compilation", has_failure=True), step]
