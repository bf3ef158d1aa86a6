"""Hands the records of a TORCH_TRACE log to the processes that wrote them, as its entries arrive."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from sys import intern
from typing import Any

from irlens_tui.model.node import Item
from irlens_tui.model.program import Communicates, Span, TimeLog
from irlens_tui.model.wording import plural
from irlens_tui.readers.base import rank_node
from irlens_tui.readers.json_text import loads
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.readers.torch import index, names
from irlens_tui.readers.torch.code import summarise_code
from irlens_tui.readers.torch.prefix import PREFIX
from irlens_tui.readers.torch.process import News, Process
from irlens_tui.readers.torch.records import TorchRecord, TraceRecord
from irlens_tui.readers.torch.sections import CompileId, CompileSection, ProcessInfo, TraceSection
from irlens_tui.readers.torch.timing import logged_events, outermost_spans
from irlens_tui.storage.source import Block, Source

_TIMING_HEADER = re.compile(rb"(?m)^" + PREFIX + rb'\{"chromium_event": \{\}[^{}\n]*\}\r?$')
"""`V0131 12:00:01.123000 4711 torch/x.py:12] {"chromium_event": {}, "has_payload": "…"}`"""
_TAIL_SEARCHED = 1 << 18


@dataclass(slots=True)
class _Open:
    """A record whose end is not known yet."""

    record: TorchRecord
    process: Process
    compile_id: CompileId
    fields: Any


class TorchTraceScan(LogScan):
    layout = "torch-4"

    def __init__(self, source: Source, named_rank: int | None) -> None:
        super().__init__(source)
        self._named_rank = named_rank
        self._rank_disputed = False
        self._news = News()
        self._processes: dict[int | None, Process] = {}
        self._own_files: set[tuple[Process, int | None]] = set()
        self._first_ranks: dict[int | None, int] = {}
        """By pid, the first rank in this block. A process's first records never carry its rank."""
        self._open: _Open | None = None
        self._indexed = 0
        self._has_timing = False
        self._final_timing_at: int | None = None
        """Where the run of timing events starts that the log ends in so far."""
        self._stray_at = 0
        self._stray_count = 0
        self._stray_damage = False

    def index(self, block: Block) -> list[Any]:
        return index.index(block)

    def build(self, entries: list[Any]) -> Iterable[Item]:
        self._first_ranks = index.first_ranks(entries)
        for kind, start, *fields in entries:
            if kind == index.BLOCK:
                self._begin_block(start, *fields)
            elif kind == index.STRAY:
                self._count_stray_lines(start, *fields)
            else:
                if self._open:
                    self._close(self._open, start)
                self._final_timing_at = start if kind == index.TIMING else None
                if kind == index.RECORD:
                    self._begin_record(start, *fields)
                elif kind == index.FILE:
                    self._define_file(*fields)
                elif kind == index.TIMING and not self._has_timing:
                    self._has_timing = True
                    rank = None if self._named_rank is None else rank_node(self._named_rank).key
                    self._news.facts.append(TimeLog(self._spans, rank))
                elif kind == index.BROKEN:
                    self._news.facts.append(self.source.problem("a cut or corrupt record was skipped", start))
        return self._news.take()

    def _count_stray_lines(self, start: int, count: int, damage: bool) -> None:
        if not self._stray_count:
            self._stray_at = start
        self._stray_count += count
        self._stray_damage |= damage

    def _spans(self) -> Iterator[tuple[Hashable | None, Span]]:
        for outermost in outermost_spans(logged_events(self.source)):
            process = self._processes.get(outermost.pid)
            yield process and process.key_of(outermost.compile, outermost.offset), outermost.span

    def _begin_block(self, start: int, end: int, summary_lines: list[str]) -> None:
        if self._open and start != self._indexed:  # A line over the limit was skipped.
            self._open.record.last = True
            self._close(self._open, self._indexed)
        elif self._open and self._open.record.name in names.CODE:
            self._open.fields = self._open.fields + summary_lines
        self._indexed = end

    def _begin_record(self, start: int, pid: int | None, name: str, context: list[Any], fields: Any) -> None:
        rank, autograd, frame, number, subgraph = context
        process = self._processes.get(pid) or self._new_process(pid, self._inherited_files())
        if rank is None and process.rank is None:
            rank = self._first_ranks.get(pid)
        if rank is not None and rank != process.rank:
            self._note_rank(process, rank)
        record = TraceRecord(self.source, intern(name), start, 0, subgraph)
        self._open = _Open(record, process, CompileId(autograd, frame, number), fields)

    def _new_process(self, pid: int | None, files: dict[int | None, str]) -> Process:
        is_first = pid == next(iter(self._processes), pid)
        origin = ProcessInfo(self.source.path, files, pid=None if is_first else pid)
        process = self._processes[pid] = Process(self._news, origin)
        if self._named_rank is not None:
            process.set_rank(self._named_rank)
        return process

    def _inherited_files(self) -> dict[int | None, str]:
        """Return the file numbers of the first process, which a forked child goes on using."""
        first = next(iter(self._processes.values()), None)
        return dict(first.origin.files) if first else {}

    def _note_rank(self, process: Process, rank: int) -> None:
        if self._named_rank is None:
            process.set_rank(rank)
        elif not self._rank_disputed:
            self._rank_disputed = True
            message = f"its records say rank {rank}, but it is shown as rank {process.rank}, as its name says"
            self._news.facts.append(self.source.problem(message, damage=False))

    def _define_file(self, pid: int | None, number: int | None, path: str) -> None:
        process = self._processes.get(pid) or self._new_process(pid, self._inherited_files())
        if (process, number) in self._own_files:  # Numbers restart in each run, so logs were concatenated.
            process = self._new_process(pid, {})
        self._own_files.add((process, number))
        process.origin.files[number] = path

    def _close(self, opened: _Open, end: int) -> TraceSection:
        self._open = None
        record = opened.record
        name = opened.record.name
        record.end = end
        value: object = None
        if name in names.CODE:
            value = summarise_code(opened.fields)
        elif name in names.READ_BY_SCAN:
            value = self._payload(opened)
        section = opened.process.add(record, opened.compile_id, value)
        if name in (names.START, names.METRICS) and isinstance(section, CompileSection):
            section.describe(*opened.fields)
        elif name == names.GUARDS and isinstance(section, CompileSection):
            section.model_class = opened.fields
        elif name == names.DYNAMO_GRAPH and opened.fields:
            self._news.tell_once(Communicates())
        return section

    def _payload(self, opened: _Open) -> object:
        """Return a record's payload. The index holds it, unless it lay across two blocks or stray lines."""
        try:
            return opened.record.json() if opened.fields is None else loads(opened.fields)
        except ValueError:
            return opened.record.json()

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        if self._open:
            self._close_last(self._open, final)
        elif final and self._final_timing_at is not None:
            self._check_last_timing_event(self._final_timing_at)
        return [*self._news.take(), *self._closing_remarks(final)]

    def _check_last_timing_event(self, run_start: int) -> None:
        """Report a log that ends inside a timing event, since whatever came after it is lost."""
        tail_start = max(run_start, self._indexed - _TAIL_SEARCHED)
        headers = list(_TIMING_HEADER.finditer(self.source.read(tail_start, self._indexed)))
        if not headers:
            return
        event = TraceRecord(self.source, "chromium_event", tail_start + headers[-1].start(), self._indexed)
        if not event.content().matches:
            self._news.facts.append(self.source.problem("the log ends inside a timing event", event.start))

    def _close_last(self, opened: _Open, final: bool) -> None:
        record = opened.record
        record.end = self._indexed
        fits = record.end - record.start <= self.source.options.max_record_bytes
        whole = fits and record.content().matches
        if not whole and not final:
            return
        record.last = not whole
        self._close(opened, record.end).cut |= record.last
        if record.last and fits:
            message = f"the log ends inside {record.name}, or that record was edited: its checksum is wrong"
            self._news.facts.append(self.source.problem(message, record.start))

    def _closing_remarks(self, final: bool) -> Iterator[Item]:
        count = self._stray_count
        self._stray_count = 0
        if count:
            message = f"{plural(count, 'line')} outside any record skipped, starting here"
            yield self.source.problem(message, self._stray_at, self._stray_damage)
        elif final and not self._indexed:
            yield self.source.problem(
                "is empty; this rank compiled nothing, or was stopped first", damage=False
            )
