"""Joins a log's runs of lines into messages, and hands them to the processes that wrote them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from irlens_tui.dialects.fx.comments import source_of
from irlens_tui.model.node import Item
from irlens_tui.model.program import Communicates
from irlens_tui.model.stack import Frame
from irlens_tui.readers.log_scan import LogScan
from irlens_tui.readers.torch import names, notes
from irlens_tui.readers.torch.code import summarise_code
from irlens_tui.readers.torch.fusion_reasons import FIRST_ROUND
from irlens_tui.readers.torch.logs import index
from irlens_tui.readers.torch.logs.messages import SETTINGS, FusionMessages, Message, kind_of
from irlens_tui.readers.torch.prefix import process_id
from irlens_tui.readers.torch.process import News, Process
from irlens_tui.readers.torch.sections import NO_ID, CompileId, CompileSection, ProcessInfo
from irlens_tui.storage.source import Block, Source

_WRITER = re.compile(r"(?:\[rank(\d+)\]:)?\S+ \S+ +(\d+)")
"""The rank and process id in `[rank1]:V1225 15:14:13.802000 27296 torch/...`."""
_COMPILE_ID = re.compile(r"\] \[(?:!(\d{1,9})/?)?(?:(\d{1,9})/(\d{1,9}))?(?:_\d+)?\](?: \[__|$)")
"""`[0/1]`; `[0/1_1]` for its second attempt; `[!0]` and `[!0/2/0]` for compiled autograd."""
_RECOMPILING = re.compile(r"Recompiling function (.+?) in (.*):(\d{1,9})")
_LIMITED = re.compile(r"function: '(.+?)' \((.*):(\d{1,9})\)")
"""`   function: 'step' (/home/user/m.py:14)`"""
_FUSION = "[__fusion]"
_CACHE_READER = "codecache.py:"
"""The file of torch that logs generated code on a cache hit."""


@dataclass(slots=True)
class _Open:
    """A message of which more lines may come."""

    start: int
    end: int
    prefix: str
    first_lines: list[str]
    marked_lines: list[str]
    communicates: bool
    message: Message | None = None
    """Set once it is in the tree."""


@dataclass(slots=True)
class _Writer:
    process: Process
    settings: set[str]
    """The words of TORCH_LOGS that its messages show to be set."""
    open: _Open | None = None
    forward: dict[CompileId, Message] = field(default_factory=dict)
    """Each compile's latest forward graph."""


class TorchLogsScan(LogScan):
    layout = "torch-logs-4"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._news = News()
        self._writers: dict[tuple[int | None, int | None], _Writer] = {}
        self._ranks: set[int | None] = set()

    def index(self, block: Block) -> list[Any]:
        return index.index(block)

    def build(self, entries: list[Any]) -> Iterable[Item]:
        for entry in entries:
            run = _Open(*entry)
            writer = self._writer(run.prefix)
            if writer.open and _continues(writer.open, run):
                _extend(writer.open, run)
                continue
            if writer.open:
                self._publish(writer, writer.open, last=False)
            elif len(run.first_lines) > 1 and run.first_lines[0].startswith((" ", "\t")):
                message = "the log starts inside a message, which was skipped"
                self._news.facts.append(self.source.problem(message, run.start))
            writer.open = run
        return self._news.take()

    def reach_end(self, size: int, final: bool) -> Iterable[Item]:
        for writer in self._writers.values():
            if writer.open is None or writer.open.message:
                continue
            message = _message(self.source, writer.open, last=True)
            is_cut = message is not None and message.text().incomplete
            if final or not is_cut:
                self._publish(writer, writer.open, last=is_cut)
            if final and message and is_cut:
                self._news.facts.append(
                    self.source.problem(f"the log ends inside {message.name}", message.start)
                )
        return self._news.take()

    def _writer(self, prefix: str) -> _Writer:
        fields = _WRITER.match(prefix)
        assert fields is not None
        rank = int(fields[1]) if fields[1] else None
        pid = process_id(int(fields[2]))
        if (rank, pid) not in self._writers:
            settings: set[str] = set()
            shown_pid = pid if rank in self._ranks else None
            origin = ProcessInfo(
                self.source.path,
                {},
                pid=shown_pid,
                unrecorded=partial(_unrecorded, settings),
                settings=settings,
            )
            self._writers[rank, pid] = _Writer(Process(self._news, origin), settings)
            self._ranks.add(rank)
            if rank is not None:
                self._writers[rank, pid].process.set_rank(rank)
        return self._writers[rank, pid]

    def _publish(self, writer: _Writer, run: _Open, last: bool) -> None:
        if run.message or (message := _message(self.source, run, last)) is None:
            return
        run.message = message
        compile_id = _compile_id(run.prefix)
        if message.name != names.LIMIT_WARNING:
            writer.settings.add(run.prefix.rpartition("[__")[2].removesuffix("]"))
        if message.name == names.INFERENCE:
            writer.forward[compile_id] = message
        elif message.name == names.BACKWARD and compile_id in writer.forward:
            writer.forward.pop(compile_id).name = names.FORWARD
        value = summarise_code(run.marked_lines) if message.name in names.CODE else None
        section = writer.process.add(message, compile_id, value)
        section.cut |= last
        if run.communicates:
            self._news.tell_once(Communicates())
        if not isinstance(section, CompileSection):
            return
        if message.name == names.LIMIT_WARNING:
            section.warned_of_limit = True
            if named := _LIMITED.search(run.first_lines[-1]):
                writer.process.name_frame(section, Frame(named[2], int(named[3]), named[1]))
        elif named := _RECOMPILING.match(run.first_lines[0]):
            writer.process.name_frame(section, Frame(named[2], int(named[3]), named[1]))
        elif run.marked_lines and (source := source_of(run.marked_lines[0])):
            section.first_op = section.first_op or source


def _continues(opened: _Open, run: _Open) -> bool:
    """Say whether a run of lines goes on with the open message. One graph's fusions are one message."""
    if opened.prefix.endswith(_FUSION) and run.prefix.endswith(_FUSION):
        is_same_compile = _compile_id(opened.prefix) == _compile_id(run.prefix)
        return is_same_compile and not run.first_lines[0].startswith(FIRST_ROUND)
    return opened.prefix == run.prefix


def _extend(opened: _Open, more: _Open) -> None:
    opened.end = more.end
    opened.first_lines = (opened.first_lines + more.first_lines)[: index.FIRST_LINES]
    opened.marked_lines = opened.marked_lines + more.marked_lines
    opened.communicates |= more.communicates
    if opened.message:
        opened.message.end = more.end


def _message(source: Source, run: _Open, last: bool) -> Message | None:
    if run.prefix.endswith(_FUSION):
        prefix = run.prefix.encode("latin-1")
        return FusionMessages(source, names.FUSION_REASONS, run.start, run.end, prefix=prefix)
    kind = kind_of(run.first_lines)
    if kind is None:
        return None
    return Message(
        source,
        kind.name,
        run.start,
        run.end,
        last=last,
        from_cache="(from cache)" in run.first_lines[0] or _CACHE_READER in run.prefix,
        prefix=run.prefix.encode("latin-1"),
        heading_lines=kind.heading_lines,
    )


def _compile_id(prefix: str) -> CompileId:
    match = _COMPILE_ID.search(prefix)
    if match is None:
        return NO_ID
    return CompileId(*(None if part is None else int(part) for part in match.groups()))


def _unrecorded(settings: set[str], step: str) -> str:
    if step not in SETTINGS:
        return "TORCH_LOGS does not print this step; record with TORCH_TRACE=dir"
    if SETTINGS[step] not in settings:
        return f"the log lacks this step; add {SETTINGS[step]} to TORCH_LOGS, or turn off the cache"
    if "output_code" not in settings and step not in names.LOGGED_BY_CACHE_HIT:
        return f"only output_code in TORCH_LOGS shows every cache hit, and {notes.NOT_LOGGED_BY_CACHE_HIT}"
    return ""
