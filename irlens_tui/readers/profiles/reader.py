"""Recognises profiles. The code that reads each kind is imported only when one is met."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from irlens_tui.model.file_names import is_source_or_prose, uncompressed_name
from irlens_tui.model.node import Item
from irlens_tui.model.records import KernelRun, OpLog
from irlens_tui.readers.base import OneShotScan, Reader, Scan
from irlens_tui.storage.log_forms import BOM
from irlens_tui.storage.source import Source

_Kind = Literal["xplane", "kineto", "nsight", "xla timeline", "nsight report", "nsight output", "ncu report"]


class _Companion(NamedTuple):
    """A file that repeats a profile in a form that is not read."""

    readable_kind: _Kind
    advice: str


_COMPANIONS: dict[_Kind, _Companion] = {
    "xla timeline": _Companion(
        "xplane",
        "is the timeline that JAX or TensorFlow writes beside a profile; open the .xplane.pb instead",
    ),
    "nsight report": _Companion(
        "nsight", "is an Nsight Systems report; run `nsys export --type sqlite` on it and open the result"
    ),
    "ncu report": _Companion(
        "nsight output", "is an Nsight Compute report; save `ncu --import FILE --csv` and open the result"
    ),
}

# Patterns are left to `re`'s cache, so that a start without a profile does not compile them.
_PLANE = rb"(?s)\n[\x80-\xff]{0,30}.(?:\x08[\x80-\xff]{0,30}.)?\x12.(?:/host:|/device:|Task Environment)"
"""The first bytes of a plane: its length, perhaps an id, and a name such as `/host:CPU`."""
_JSON_OPENING = rb'\s*(?:\[\s*)?\{\s*"'
_EVENTS = rb'"traceEvents"\s*:\s*\['
_KINETO_HEADER = rb'"(?:schemaVersion|deviceProperties|computeProperties)"\s*:'
_KINETO_EVENT = (
    rb'"cat"\s*:\s*"(?:cpu_op|[kK]ernel|cuda_runtime|cuda_driver|python_function|user_annotation|Operator)"'
)
"""`"cat": "cpu_op"`"""
_NSIGHT_OUTPUT = (
    rb"(?m)^(?=.{0,400}\bProcess ID\b)(?=.{0,400}\bKernel Name\b).{0,40}[,\t]"
    rb"|^(?=.{0,400}Total Time \(\w+\))(?=.{0,400}\bInstances\b)(?=.{0,400}[,\t] ?\"?Name\b|\"?Name\"?,)"
    rb"|, Context \d+, Stream \d.*\n\s*(?:Section: |Warning: |NVTX )"
)
"""The header of Nsight Compute's CSV or of `nsys stats`, or how Nsight Compute's text names a launch."""
_NSIGHT_WORDS = (b"Kernel Name", b"Instances", b", Context ")
_NSIGHT_TABLES = (b"StringIds", b"CUPTI_ACTIVITY_KIND", b"TARGET_INFO_")


class ProfileReader(Reader):
    producer = "Profiler"

    def __init__(self) -> None:
        self._kinds: dict[str, _Kind] = {}

    def claims_name(self, source: Source) -> bool:
        return _kind_by_name(source.name) is not None

    def claims(self, source: Source, window: bytes) -> bool:
        if kind := _kind_by_content(source.as_written, window):
            self._kinds[source.path] = kind
        return kind is not None

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        # What is done to tidy a log would corrupt a binary file, and JSON does not need it.
        kinds = {s.as_written: self._kinds.get(s.path) or _kind_by_name(s.name) for s in sources}
        present = {(_recording(source, kind), kind) for source, kind in kinds.items()}
        for source, kind in kinds.items():
            companion = _COMPANIONS.get(kind) if kind else None
            if companion is None or (_recording(source, kind), companion.readable_kind) not in present:
                yield OneShotScan(partial(_marked_batches, source, kind), [source])


def _recording(source: Source, kind: _Kind | None) -> str:
    """Name the recording that a file belongs to.

    JAX makes a folder for each recording. Nsight's reports share one folder, and an export keeps its report's
    name.
    """
    if kind in ("nsight", "nsight report", "nsight output", "ncu report"):
        return uncompressed_name(source.path).rpartition(".")[0]
    return source.folder


def _kind_by_name(name: str) -> _Kind | None:
    name = uncompressed_name(name)
    if name.endswith(".xplane.pb"):
        return "xplane"
    if name.endswith(".ncu-rep"):
        return "ncu report"
    return "nsight report" if name.endswith(".nsys-rep") else None


def _kind_by_content(source: Source, window: bytes) -> _Kind | None:
    if window.startswith(b"SQLite format 3\0"):
        # The schema can lie anywhere in the file, so the name counts too.
        likely = source.explicit or source.name.endswith(".sqlite")
        return "nsight" if likely or any(table in window for table in _NSIGHT_TABLES) else None
    if window.startswith(b"\n") and b"\x12" in window[:64] and re.match(_PLANE, window):
        return "xplane"
    if any(word in window for word in _NSIGHT_WORDS) and re.search(_NSIGHT_OUTPUT, window):
        return None if is_source_or_prose(source.name) else "nsight output"
    if b'"ph"' not in window and b'"traceEvents"' not in window:
        return None
    if not re.match(_JSON_OPENING, source.peek(4096).removeprefix(BOM)):
        return None
    has_events = re.search(_EVENTS, window)
    if re.search(_KINETO_EVENT, window) or (has_events and re.search(_KINETO_HEADER, window)):
        return "kineto"
    return (
        "xla timeline" if has_events and (b'"highres-ticks"' in window or b'"/host:CPU' in window) else None
    )


def _marked_batches(source: Source, kind: _Kind | None) -> Iterator[Iterable[Item]]:
    """Mark each measurement with the file that it comes from."""

    def marked(item: Item) -> Item:
        if isinstance(item, KernelRun):
            return replace(item, path=source.path)
        return item._replace(path=source.path) if isinstance(item, OpLog) else item

    for batch in _batches(source, kind):
        yield map(marked, batch)


def _batches(source: Source, kind: _Kind | None) -> Iterator[Iterable[Item]]:
    if kind in _COMPANIONS:
        yield [source.problem(_COMPANIONS[kind].advice, damage=source.explicit)]
    elif kind == "kineto":
        from irlens_tui.readers.profiles.kineto.scan import read_kineto

        yield from read_kineto(source)
    elif kind == "nsight output":
        from irlens_tui.readers.profiles.nsight.reports import read_report

        yield from read_report(source)
    elif kind == "nsight":
        from irlens_tui.readers.profiles.nsight.systems import read_nsight

        yield from read_nsight(source)
    else:
        from irlens_tui.readers.profiles.xplane.scan import read_xplane

        yield from read_xplane(source)
