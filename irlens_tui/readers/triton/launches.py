"""Reads launches again, on request: the index only knows where each kernel's are."""

from array import array
from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import partial
from typing import Any

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.records import Launch
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text
from irlens_tui.readers.json_text import mapping, pretty, spelled, stack_frames, string
from irlens_tui.readers.triton.events import EventPlace, autotuner_role, launch_hash, variant_id
from irlens_tui.readers.triton.index import records
from irlens_tui.readers.triton.variant import Variant
from irlens_tui.storage.source import Source

_NEAR = 1 << 16
"""Ranges closer than this are read as one."""
_MAX_RANGE = 4 << 20
_MAX_DEPTH = 16
_INCIDENTAL = ("pid", "timestamp", "stream", "function")
_BOOKKEEPING = frozenset(
    ("event_type", "stack", "occurrence_id", "launch_group_hash", "autotune_launch_type")
)
_WIDEST_INTEGER = 2.0**63

_Stacks = dict[bytes, tuple[tuple[Frame, ...], bool]]
"""By a stack's JSON: its frames, and whether it is that of a benchmark."""


class LaunchRanges:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._ranges: dict[Hashable, tuple[Variant, array[int]]] = {}
        self.benchmarked: set[str] = set()
        """Kernel names."""

    def add(self, variant: Variant, start: int, end: int, has_benchmarks: bool) -> None:
        if variant.key not in self._ranges:
            self._ranges[variant.key] = (variant, array("q"))
        edges = self._ranges[variant.key][1]
        if edges and start - edges[-1] < _NEAR and end - edges[-2] < _MAX_RANGE:
            edges[-1] = max(end, edges[-1])
        else:
            edges.extend((start, end))
        if has_benchmarks:
            self.benchmarked.add(variant.name)

    def read(self, kernels: Collection[Hashable]) -> Iterator[Launch]:
        wanted = [self._ranges[key] for key in kernels if key in self._ranges]
        keys = {variant_id(variant.name, variant.hash): variant.key for variant, _ in wanted}
        spans = sorted(span for _, edges in wanted for span in zip(edges[::2], edges[1::2], strict=False))
        stacks: _Stacks = {}
        for offset, line in self._lines_with_launches(spans):
            for start, end, event in records(line):
                if isinstance(event, str) or event["event_type"] != "launch":
                    continue
                key = keys.get(variant_id(string(event.get("name")), launch_hash(event)))
                if key is not None:
                    yield _launch(key, event, EventPlace(self._source, offset + start, offset + end), stacks)

    def _lines_with_launches(self, spans: list[tuple[int, int]]) -> Iterator[tuple[int, bytes]]:
        """Yield each line of launches once, with its offset, though the spans of several kernels overlap."""
        done = 0
        for start, end in spans:
            checkpoint()
            if end <= done:
                continue
            offset = max(start, done)
            done = end
            for line in self._source.peek(end - offset, offset).split(b"\n"):
                if b'"launch"' in line:
                    yield offset, line
                offset += len(line) + 1


def _launch(key: Hashable, event: Mapping[str, Any], place: EventPlace, stacks: _Stacks) -> Launch:
    fields: dict[str, object] = {}
    incidental: dict[str, object] = {}
    _flatten(_own_fields(event), "", fields, incidental, 0)
    if any(type(value) is float and abs(value) >= _WIDEST_INTEGER for value in fields.values()):
        _flatten(_own_fields(place.event(exactly=True)), "", fields, incidental, 0)
    incidental |= {name: fields.pop(name) for name in _INCIDENTAL if name in fields}
    stack = event.get("stack")
    stack_json = spelled(stack)
    if stack_json not in stacks:
        stacks[stack_json] = (stack_frames(stack), autotuner_role(stack).is_benchmark)
    callers, is_benchmark = stacks[stack_json]
    return Launch(key, is_benchmark, fields, incidental, callers, partial(_text, place))


def _own_fields(event: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in event.items() if name not in _BOOKKEEPING}


def _flatten(
    value: Mapping[str, Any],
    prefix: str,
    fields: dict[str, object],
    incidental: dict[str, object],
    depth: int,
) -> None:
    for name, item in value.items():
        if type(item) is dict and depth < _MAX_DEPTH:
            _flatten(item, f"{prefix}{name}.", fields, incidental, depth + 1)
        else:
            (incidental if name == "data_ptr" else fields)[prefix + name] = item


def _text(place: EventPlace) -> Text:
    event = mapping(place.event(exactly=True))
    return pretty({**_own_fields(event), "stack": event.get("stack")})
