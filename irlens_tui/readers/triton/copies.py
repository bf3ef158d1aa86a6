"""Finds the parsed files that only repeat a raw log which is open too."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from irlens_tui.model.problem import TraceError
from irlens_tui.readers.triton.reformatted import as_json_lines
from irlens_tui.storage.source import Source

_PARSED = "_mapped."
_FRAME_FILE = re.compile(r"f\d+_fc\d+_")
"""What tritonparse splits off for one torch.compile frame: `f0_fc1_a0_cai-.ndjson.gz`."""
_SUFFIXES = re.compile(r"(?:_mapped|\.bin)?\.ndjson")
_WRITER = re.compile(r"_(rank_\d+|pid_\d+)(?=_)")
_EVENT = re.compile(rb'\s*\{\s*"event_type"\s*:\s*"(compilation|launch)"\s*,\s*"pid"\s*:\s*(\d+)')
"""The compilation that parsing makes up for a kernel that has none has no pid."""
_TIME = re.compile(rb'"timestamp"\s*:\s*"([^"]*)"')
_HASH = re.compile(rb'"hash"\s*:\s*"(\w*)"')


class _EventKey(NamedTuple):
    """What parsing leaves unchanged of an event."""

    type: bytes
    pid: bytes
    time: bytes
    kernel_hash: bytes


class ParsedFolder:
    """The output of one parse, and the raw logs that its file names point to. Names alone prove nothing:
    older tritonparse gives every run of one user the same."""

    def __init__(self, parsed: Sequence[Source], raw: Sequence[Source]) -> None:
        self._parsed = parsed
        self._raw = raw
        self._lock = threading.Lock()
        self._copies: set[Source] | None = None

    def is_copy(self, source: Source) -> bool:
        """Say whether the file is a copy. The first call reads all the files."""
        with self._lock:
            if self._copies is None:
                self._copies = self._find_copies()
        return source in self._copies

    def _find_copies(self) -> set[Source]:
        samples = {source: _sample(source) for source in self._parsed}
        missing: set[_EventKey] = set().union(*samples.values())
        for event in (event for source in self._raw for event in _event_keys(source)):
            missing.discard(event)
            if not missing:
                break
        return {source for source, sample in samples.items() if sample and sample.isdisjoint(missing)}


def possible_copies(sources: Sequence[Source]) -> dict[Source, ParsedFolder]:
    """Find the files that may be copies of others. This goes by their names, and reads none."""
    raw: defaultdict[str, list[Source]] = defaultdict(list)
    parsed: defaultdict[str, list[Source]] = defaultdict(list)
    for source in sources:
        if _PARSED in source.name or _FRAME_FILE.match(source.name):
            parsed[source.folder].append(source)
        else:
            for clue in _clues(source):
                raw[clue].append(source)
    folder_of: dict[Source, ParsedFolder] = {}
    for files in parsed.values():
        if logs := dict.fromkeys(log for file in files for clue in _clues(file) for log in raw[clue]):
            folder_of |= dict.fromkeys(files, ParsedFolder(files, list(logs)))
    return folder_of


def _clues(source: Source) -> list[str]:
    """Return a log's name up to the suffixes, and its rank and process.

    Parsing merges the logs that share those.
    """
    return [_SUFFIXES.split(source.name)[0], *_WRITER.findall(source.name)]


def _sample(parsed: Source) -> set[_EventKey]:
    """Pick each kernel's compilation and its last launch. A parsed file is grouped by kernel."""
    sample = set()
    for _, events in groupby(_event_keys(parsed), key=lambda event: (event.type, event.kernel_hash)):
        sample.add(max(events))
    return sample


def _event_keys(source: Source) -> Iterator[_EventKey]:
    try:
        for block in as_json_lines(source).blocks():
            for line in block.data.split(b"\n"):
                if event := _EVENT.match(line):
                    time = _TIME.match(line, max(0, line.rfind(b'"timestamp"')))
                    digest = _HASH.search(line)
                    yield _EventKey(
                        event[1], event[2], time[1] if time else b"", digest[1] if digest else b""
                    )
    except TraceError:
        # It matches nothing, so the file is scanned, and that reports the fault.
        yield _EventKey(source.path.encode(errors="replace"), b"", b"", b"")
