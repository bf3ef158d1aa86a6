"""Recognises what TORCH_TRACE and TORCH_LOGS write."""

import re
from collections.abc import Iterable, Iterator, Sequence

from irlens_tui.model.node import Item
from irlens_tui.readers.base import Reader, Scan, rank_node
from irlens_tui.readers.torch.prefix import ARTIFACT, ARTIFACT_PREFIX, PREFIX
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.log_forms import recognised_form
from irlens_tui.storage.source import Source

_RECORD = rb"(?m)^" + PREFIX + rb'\{"\w+": '
_RANKED_NAME = re.compile(r"dedicated_log_torch_trace_rank_(\d{1,9})(?:[_.]|$)")
_MARKERS = (Marker(b'] {"', PREFIX + rb'\{"\w+": '),)
_NO_RANK_BEFORE = b"".join(rb"(?<!\[rank\d{%d}\]:)" % digits for digits in range(1, 7))
_UNRANKED_MARKERS = (Marker(b"] [__", _NO_RANK_BEFORE + rb"(?!\[rank)" + ARTIFACT_PREFIX),)
"""A line with `[rank1]:` names its own writer. Without, two containers can even have the same process id."""
_JSON_LINE = re.compile(rb'\{".*\\n".*\}\r?$', re.MULTILINE)
"""A line as Docker stores it, with its text escaped: `{"log":"…\\n","stream":"stderr"}`."""
_OPENING = 1 << 16


def _holds_record(window: bytes) -> bool:
    # Other programs log JSON behind the same prefix, but with none of these keys.
    marked = any(mark in window for mark in (b'"has_payload": "', b'] {"str": ["', b'"frame_compile_id": '))
    return marked and re.search(_RECORD, window) is not None


def _claim_trace(source: Source, window: bytes) -> bool:
    return _holds_record(window)


class TorchTraceReader(Reader):
    producer = "PyTorch"
    markers = _MARKERS

    def claims_name(self, source: Source) -> bool:
        return _RANKED_NAME.match(source.name) is not None

    def claims(self, source: Source, window: bytes) -> bool:
        return _holds_record(window)

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        return [_LazyScan(source) for source in sources]


class _LazyScan(Scan):
    """Looks at the file's form only when it is read: a folder can hold hundreds of ranks."""

    def __init__(self, source: Source) -> None:
        name = _RANKED_NAME.match(source.name)
        self._rank = int(name[1]) if name else None
        super().__init__([source], None if self._rank is None else rank_node(self._rank))
        self._scan: Scan | None = None

    def read(self) -> Iterator[Iterable[Item]]:
        from irlens_tui.readers.torch.scan import TorchTraceScan

        self._scan = self._scan or TorchTraceScan(self._as_torch_wrote_it(), self._rank)
        return self._scan.read()

    def _as_torch_wrote_it(self) -> Source:
        source = self.sources[0]
        if source.form or self._rank is None:  # It was recognised by content, in the right form.
            return source
        recognised = recognised_form(source, source.peek(_OPENING), _MARKERS, _claim_trace, _claim_trace)
        return recognised[1] if recognised else source


class TorchLogsReader(Reader):
    producer = "PyTorch"
    reads_job_output = True
    markers = _UNRANKED_MARKERS

    def claims(self, source: Source, window: bytes) -> bool:
        artifact = re.search(ARTIFACT, window) if b"] [__" in window else None
        if artifact is None:
            return False
        start = window.rfind(b"\n", 0, artifact.start()) + 1
        if _JSON_LINE.match(window, start):
            return False
        prefixes = re.findall(ARTIFACT_PREFIX, window[start:])
        # A message repeats its prefix on each line. One such line may be an example in any other file.
        return len(set(prefixes)) < len(prefixes)

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.torch.logs.scan import TorchLogsScan

        return [TorchLogsScan(source) for source in sources]
