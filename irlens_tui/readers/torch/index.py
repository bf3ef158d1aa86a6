"""Turns a block of a log into entries, without reading the payloads.

A record runs from its header to the next one, so an entry also ends the record before it.

[BLOCK, start, end, lines]      first of each block; the summary lines of code that began in an earlier one
[RECORD, start, pid, name, context, fields]    `context` is the rank, the compile id's parts, the subgraph
[FILE, start, pid, number, path]
[TIMING, start]                 the first of a run of chromium events, which are read only on request
[STRAY, start, count, damage]   lines that are no record, which end nothing; `damage` if one may have been
[BROKEN, start]                 a header that cannot be read
"""

import re
from collections.abc import Mapping
from itertools import filterfalse
from typing import Any

from irlens_tui.dialects.collectives import may_communicate
from irlens_tui.model.byte_search import count, find, rfind
from irlens_tui.readers.json_text import integer, loads, mapping, mappings
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.code import summary_lines
from irlens_tui.readers.torch.prefix import process_id
from irlens_tui.readers.torch.records import HEADER, payload_of
from irlens_tui.storage.source import Block

BLOCK, RECORD, FILE, TIMING, STRAY, BROKEN = range(6)
_KIND = 0
_RECORD_NAME = 3
_STRAY_COUNT = 2
_STRAY_DAMAGE = 3
"""Positions in an entry."""

_FIRST_LINE = re.compile(rb"([^\t\n].*)")
_LINE = re.compile(rb"\n([^\t\n].*)")
_CUT_PREFIX = re.compile(rb"V\d{0,4}(?: [^\]]*\]? ?)?")
"""A header that ends before its JSON: `V1225 05:16`."""
_JSON_START = b'] {"'
_CLOSING_BRACE = ord("}")
_PID_START = 22
_PID_END = 29
"""Where the process id stands in `V1225 05:16:11.510000 4242 torch/...`."""
_CHROMIUM = b'chromium_event"'
_BULK = tuple(f'{kind}"'.encode() for kind in names.BULK_KINDS)
_NUMBERED_CONTEXT = ("rank", "compiled_autograd_id", "frame_id", "frame_compile_id")
_CONTEXT = frozenset((*_NUMBERED_CONTEXT, "attempt", "subgraph_name", "stack", "has_payload"))
_GUARDED_CLASS = re.compile(rb"[^\n]*? type=<class '(?:[\w.<>]+\.)?(\w+)'>")
_MAX_NAME = 300
_MAX_KEPT_PAYLOAD = 1 << 16


def index(block: Block) -> list[Any]:
    data = block.data
    base = block.offset
    lines = _lines_outside_payloads(data)
    entries: list[Any] = [
        [BLOCK, base, block.end, summary_lines(data, 0, max(0, lines[0][0] - 1) if lines else len(data))]
    ]
    covered: bytes | tuple[bytes, ...] = ()
    """Most records are of these kinds, and in a run of them only the first needs an entry."""
    writer = b""
    for number, (start, line_end) in enumerate(lines, 1):
        mark = find(data, _JSON_START, start, line_end)
        first_key = mark + len(_JSON_START)
        # It ends well, and hides no other header.
        whole = (
            mark >= 0
            and data[line_end - 1] == _CLOSING_BRACE
            and find(data, _JSON_START, first_key, line_end) < 0
        )
        pid = data[start + _PID_START : start + _PID_END]
        if whole and data.startswith(covered, first_key) and (covered is _CHROMIUM or pid == writer):
            continue
        writer = pid
        if whole and data.startswith(_CHROMIUM, first_key):
            entries.append([TIMING, base + start])
            covered = _CHROMIUM
        elif header := HEADER.search(data, start, line_end):
            if header.start() > start:
                entries.append([BROKEN, base + start])
            end = lines[number][0] - 1 if number < len(lines) else len(data)
            entries += _header(data, base, header.start(), header.end() - 1, line_end, end)
            covered = (
                _BULK if entries[-1][_KIND] == RECORD and entries[-1][_RECORD_NAME] == names.BULK else ()
            )
        elif (line := data[start:line_end]).strip():
            if entries[-1][_KIND] != STRAY:
                entries.append([STRAY, base + start, 0, False])
            has_payload = data.startswith(b"\n\t", line_end)
            entries[-1][_STRAY_COUNT] += 1
            entries[-1][_STRAY_DAMAGE] |= has_payload or bool(_CUT_PREFIX.fullmatch(line))
    return entries


def _lines_outside_payloads(data: bytes) -> list[tuple[int, int]]:
    """Find the start and end of each line that is not empty and does not start with a tab."""
    lines = []
    end = 0
    while start := find(data, b"\nV", end) + 1:
        end = find(data, b"\n", start)
        end = len(data) if end < 0 else end
        lines.append((start, end))
    # Counting is far quicker than the pattern, and nearly always shows that headers are all there is.
    if len(lines) < count(data, b"\n") - count(data, b"\n\t") - data.endswith(b"\n"):
        lines = [line.span(1) for line in _LINE.finditer(data)]
    first = _FIRST_LINE.match(data)
    return [first.span(), *lines] if first else lines


def first_ranks(entries: list[Any]) -> dict[int | None, int]:
    """Map each process id to the first rank that its records name."""
    ranks: dict[int | None, int] = {}
    for entry in entries:
        if entry[_KIND] == RECORD:
            _, _, pid, _, (rank, *_), _ = entry
            if rank is not None:
                ranks.setdefault(pid, rank)
    return ranks


def _header(data: bytes, base: int, start: int, json_start: int, line_end: int, end: int) -> list[Any]:
    entries: list[Any] = []
    envelope = _metrics_without_provenance(data, json_start, line_end) or _parsed(data[json_start:line_end])
    if not envelope:
        # A killed writer leaves half a header, and the next one is appended to the same line.
        entries.append([BROKEN, base + start])
        if glued := list(HEADER.finditer(data, json_start, line_end)):
            start = glued[-1].start()
            envelope = _parsed(data[glued[-1].end() - 1 : line_end])
        if not envelope:
            return entries
    kind = next(filterfalse(_CONTEXT.__contains__, envelope), "stack")
    value = envelope.get(kind)
    pid = process_id(int(data[start : data.find(b"]", start)].split()[2]))
    if kind == "str" and isinstance(value, list) and len(value) == 2:
        return [*entries, [FILE, base + start, pid, integer(value[1]), _clean(value[0], 4096)]]
    if kind == "chromium_event":
        return [*entries, [TIMING, base + start]]
    name = names.BULK if kind in names.BULK_KINDS else _clean(kind)
    if kind in ("artifact", "graph_dump", "dump_file"):
        name = _clean(mapping(value).get("name")) or name
    context: list[Any] = [integer(envelope[key]) if key in envelope else None for key in _NUMBERED_CONTEXT]
    context.append(_clean(envelope.get("subgraph_name")))
    fields: Any = None
    if name in names.CODE:
        fields = summary_lines(data, line_end, end)
    elif name in names.READ_BY_SCAN and end < min(len(data), line_end + _MAX_KEPT_PAYLOAD):
        fields = payload_of(data[line_end:end]).decode(errors="replace")
    elif name == names.DYNAMO_GRAPH:
        fields = may_communicate(data[line_end:end])
    elif name in (names.START, names.METRICS):
        fields = [*_function(mapping(value)), _callers(mapping(value))]
    elif name == names.GUARDS:
        fields = _model_class(data, line_end, end)
    return [*entries, [RECORD, base + start, pid, name, context, fields]]


def _metrics_without_provenance(data: bytes, start: int, end: int) -> Mapping[str, Any]:
    """Parse a whole record of metrics, but for its provenance and the settings after that.

    They can be megabytes: `{"compilation_metrics": {…, "inductor_provenance": …}, "frame_id": 0}`.
    """
    if not data.startswith(b'{"compilation_metrics": ', start) or find(data, _JSON_START, start, end) >= 0:
        return {}
    provenance = find(data, b', "inductor_provenance": ', start, end)
    closing = rfind(data, b'}, "frame_id": ', start, end)
    return _parsed(data[start:provenance] + data[closing:end]) if 0 < provenance < closing else {}


def _parsed(text: bytes) -> Mapping[str, Any]:
    try:
        return mapping(loads(text))
    except ValueError:
        return {}


def _function(value: Mapping[str, Any]) -> list[Any]:
    """Name, file (a number in a stack), line, and how its compile failed."""
    if isinstance(stack := value.get("stack"), list) and stack:
        frame = mapping(stack[-1])
        return [_clean(frame.get("name")), integer(frame.get("filename")), integer(frame.get("line")), ""]
    file = _clean(value.get("co_filename"), 4096)
    line = integer(value.get("co_firstlineno"))
    failure = names.failure_kind(_clean(value.get("fail_type")), _clean(value.get("fail_reason")))
    return [_clean(value.get("co_name")), file, line, failure]


def _callers(value: Mapping[str, Any]) -> list[Any]:
    """List the file number and line of each frame of a stack, the innermost first."""
    return [
        [integer(frame.get("filename")), integer(frame.get("line"))] for frame in mappings(value.get("stack"))
    ][::-1]


def _model_class(data: bytes, start: int, end: int) -> str:
    """Find in a compile's guards the class whose method it compiled. A decorator has it in `args[0]`."""
    for local in (b"L['self']", b"L['args'][0]"):
        at = find(data, b"GuardManager: source=%b, " % local, start, end)
        if at >= 0 and (guarded := _GUARDED_CLASS.match(data, at)):
            is_model = local == b"L['self']" or find(data, b"%b._modules" % local, start, end) >= 0
            return guarded[1].decode()[:_MAX_NAME] if is_model else ""
    return ""


def _clean(value: object, limit: int = _MAX_NAME) -> str:
    return value[:limit].encode(errors="replace").decode() if isinstance(value, str) else ""
