"""Recognises tritonparse traces."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from irlens_tui.readers.base import Reader, Scan
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source

if TYPE_CHECKING:
    from irlens_tui.readers.triton.ranks import Ranks

_EVENT = re.compile(rb'"event_type"\s*:\s*"(?:compilation|launch|autotune)')
_JSON_START = re.compile(rb'^(?:\[\s*)?\{\s*"', re.MULTILINE)
_SORTED_LAUNCH = re.compile(rb'\s*(?:\[\s*)?\{\s*"(?:event_type|compilation_metadata)"\s*:')
"""`{"event_type":`, or `{"compilation_metadata":` where the keys were sorted."""
_RANKED_NAME = re.compile(r"dedicated_log_triton_trace_.*rank_\d+_.*\.ndjson")
_SIDE_FILE = re.compile(r"([0-9a-f]{64})\.(passes|cubin)(?:\.log\.gz)?")
"""What `record` keeps of a kernel beside the trace, under its hash."""
_FILE_LIST = "log_file_list.json"


class TritonTraceReader(Reader):
    producer = "Triton"
    markers = (Marker(b'"event_type"', rb'\{\s*"'),)

    @cached_property
    def _ranks(self) -> "Ranks":
        from irlens_tui.readers.triton.ranks import Ranks

        return Ranks()

    def claims_name(self, source: Source) -> bool:
        name = source.name
        is_side_file = not source.explicit and _SIDE_FILE.fullmatch(name)
        return name == _FILE_LIST or bool(_RANKED_NAME.match(name) or is_side_file)

    def claims(self, source: Source, window: bytes) -> bool:
        if _SORTED_LAUNCH.match(window):
            return True
        return b'"event_type"' in window and bool(_EVENT.search(window) and _JSON_START.search(window))

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        traces = []
        for source in sources:
            if side_file := _SIDE_FILE.fullmatch(source.name):
                self._ranks.side_files.setdefault(side_file[1], {})[side_file[2]] = source
            elif source.name != _FILE_LIST or self.claims(source, source.peek(4096)):
                traces.append(source)
        return self._ranks.scans(traces)
