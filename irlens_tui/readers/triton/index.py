"""Turns a block of a trace into entries, parsing as little as can be trusted.

[COMPILATION, start, end, hash, name, facts, traits]
[LAUNCHES, start, end, hash, name, count, benchmarks, tuned]    one kernel's, within the block
[TUNING, start, end, name, best config]
[UNKNOWN, start, type]
[DAMAGE, start, message]
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from irlens_tui.readers.json_text import NestedTooDeeply, loads, mapping, string
from irlens_tui.readers.triton.compilation import summarise, summarise_quickly
from irlens_tui.readers.triton.events import autotuner_role, launch_hash
from irlens_tui.storage.source import Block

COMPILATION, LAUNCHES, TUNING, UNKNOWN, DAMAGE = range(5)

_END = 2
_COUNT = 5
_BENCHMARKS = 6
_TUNED = 7
"""Positions in a LAUNCHES entry."""
_CLOSING_BRACE = ord("}")
RECORD_START = b'{"event_type":"'
_DERIVED = frozenset(("launch_diff", "ir_analysis", "roofline", "autotune_summary"))
"""The peer's analyses, which are worked out again from the events themselves."""
_HASH_DIGITS = 64
_MAX_SHAPES = 4096
_SHAPES_PER_LENGTH = 32
_MAX_PIECES = 64
_LAUNCH_END = re.compile(rb',"timestamp":"[^"]*"(?:,"\w+":(?:\d+|"\w*"))*\}')
"""`,"timestamp":"2026-03-04T10:11:00Z","occurrence_id":7}`"""


class _Shape(NamedTuple):
    """A launch that was parsed in full. A line of its length with its head and stack is whole too:
    a cut or a splice would have shifted them."""

    head: bytes
    """Up to the hash."""
    stack_at: int
    stack: bytes
    name: str
    benchmark: bool
    tuned: bool


class Indexer:
    def __init__(self) -> None:
        self._shapes: dict[int, list[_Shape]] = {}
        """By the length of the line, the latest first."""
        self._shape_count = 0

    def index(self, block: Block) -> list[Any]:
        data = block.data
        base = block.offset
        entries: list[Any] = []
        runs: dict[bytes, list[Any]] = {}
        starts_with = data.startswith
        start = 0
        while start < len(data):
            end = data.find(b"\n", start)
            if end < 0:
                end = len(data)
            for head, stack_at, stack, name, benchmark, tuned in self._shapes.get(end - start, ()):
                if (
                    starts_with(head, start)
                    and starts_with(stack, start + stack_at)
                    and data[end - 1] == _CLOSING_BRACE
                ):
                    opening = data[start : start + len(head) + _HASH_DIGITS]
                    digest = opening[len(head) :]
                    run = runs.get(digest)
                    if run is None:
                        run = [LAUNCHES, base + start, 0, digest.decode("latin-1"), name, 0, 0, False]
                        runs[digest] = run
                        entries.append(run)
                    # An autotuner launches a kernel hundreds of times in a row.
                    count = 1
                    stride = end + 1 - start
                    while (
                        starts_with(opening, end + 1)
                        and starts_with(stack, end + 1 + stack_at)
                        and starts_with(b"}\n", end + stride - 1)
                    ):
                        end += stride
                        count += 1
                    run[_END] = base + end
                    run[_COUNT] += count
                    run[_BENCHMARKS] += count * benchmark
                    run[_TUNED] |= tuned
                    break
            else:
                self._index_line(data[start:end], base + start, entries, runs)
            start = end + 1
        return entries

    def _index_line(self, line: bytes, offset: int, entries: list[Any], runs: dict[bytes, list[Any]]) -> None:
        if quick := summarise_quickly(line):
            entries.append([COMPILATION, offset, offset + len(line), *quick])
            return
        for start, end, record in records(line):
            if isinstance(record, str):
                entries.append([DAMAGE, offset + start, record])
                continue
            kind = string(record["event_type"])
            place = (offset + start, offset + end)
            if kind == "launch":
                entries.append([LAUNCHES, *place, *self._launch(line[start:end], record)])
            elif kind == "compilation":
                summary = summarise(record, line[start:end])
                nameless = [DAMAGE, place[0], "a compilation without a name or hash was skipped"]
                entries.append([COMPILATION, *place, *summary] if summary else nameless)
            elif kind == "autotune" or (kind == "autotune_analysis" and record.get("autotune_result")):
                name = string(record.get("kernel_name") or record.get("name"))
                entries.append([TUNING, *place, name, string(record.get("best_config"))])
                runs.clear()  # Which launches came before a tuning says which variants it tried.
            elif kind not in _DERIVED and kind != "autotune_analysis":
                entries.append([UNKNOWN, place[0], kind[:80]])

    def _launch(self, line: bytes, record: Mapping[str, Any]) -> list[Any]:
        digest = launch_hash(record)
        name = string(record.get("name")) or string(mapping(record.get("compilation_metadata")).get("name"))
        role = autotuner_role(record.get("stack"))
        if digest and len(digest) == _HASH_DIGITS and line.startswith(RECORD_START):
            hash_at = line.find(digest.encode())
            stack_at = line.rfind(b',"stack":[')
            end = _LAUNCH_END.search(line, max(0, stack_at))
            if 0 < hash_at < stack_at and end and end.end() == len(line):
                self._remember(
                    len(line), _Shape(line[:hash_at], stack_at, line[stack_at : end.start()], name, *role)
                )
        return [digest, name, 1, int(role.is_benchmark), role.is_winner]

    def _remember(self, length: int, shape: _Shape) -> None:
        if self._shape_count == _MAX_SHAPES:
            self._shapes.clear()
            self._shape_count = 0
        self._shape_count += 1
        self._shapes[length] = [shape, *self._shapes.get(length, ())][:_SHAPES_PER_LENGTH]


def records(line: bytes) -> Iterator[tuple[int, int, Mapping[str, Any] | str]]:
    """Yield each record of a line with its start and end. For a part that is no record, yield the reason."""
    try:
        record = loads(line)
    except NestedTooDeeply as error:
        yield 0, len(line), f"a record was skipped: {error}"
        return
    except ValueError:
        if line.strip():
            yield from _salvage(line)
        return
    is_event = isinstance(record, dict) and isinstance(record.get("event_type"), str)
    yield 0, len(line), record if is_event else "a record with no event_type was skipped"


def _salvage(line: bytes) -> Iterator[tuple[int, int, Mapping[str, Any] | str]]:
    """Yield the whole records of a broken line.

    A killed writer leaves half a record, and the next one is appended to the same line.
    """
    text = line.decode("latin-1")
    decoder = json.JSONDecoder()
    broken = "a cut or corrupt record was skipped"
    good_until = at = 0
    for _ in range(_MAX_PIECES):
        if (at := line.find(RECORD_START, at)) < 0:
            break
        try:
            end = decoder.raw_decode(text, at)[1]
            record = loads(line[at:end])
        except (ValueError, RecursionError):
            at += 1
            continue
        # An analysis quotes a launch inside itself; a record is followed only by another.
        if line[end : end + 1] not in (b",", b"}"):
            if line[good_until:at].strip():
                yield good_until, at, broken
            yield at, end, record
            good_until = end
        at = end
    if line[good_until:].strip():
        yield good_until, len(line), broken
