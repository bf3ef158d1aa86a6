"""Reads a log that several ranks or processes may write to. Each one's lines are a log of their own."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from irlens_tui.model.file_names import in_number_order
from irlens_tui.model.node import RANK, Item, Node
from irlens_tui.model.wording import first_few, plural
from irlens_tui.readers.base import MoreScans, Reader, Scan, rank_node
from irlens_tui.storage.line_prefix import Writer
from irlens_tui.storage.log_forms import Form
from irlens_tui.storage.log_splitter import LogSplitter
from irlens_tui.storage.source import Source
from irlens_tui.storage.writer_lines import PieceStore

_RANK_NUMBER = re.compile(r"(?i)rank ?(\d{1,9})\b|^(\d{1,9})$|^\d+ (\d{1,9}) std(?:out|err)$")
"""In a writer's name: torchrun's `rank1`, srun's `1`, or Open MPI's job, rank and stream."""
_PID = re.compile(r" ?pid=\d+")
_NAMES_LISTED = 3


class Writers(Scan):
    """Starts a scan for each writer of one producer's trace, wherever in the log that writer begins."""

    def __init__(self, log: Source, form: Form, reader: Reader, pieces: PieceStore) -> None:
        """Start with a reader, and the `form` in which it recognised its first writer."""
        super().__init__([log])
        self._log = log
        self._reader = reader
        self._splitter = LogSplitter(log, form, reader.markers, partial(reader.claims, log), pieces)
        self._started: set[Writer | None] = set()
        self._root_keys: set[object] = set()
        self._first = form.writer
        self.lone: Source | None = None
        """The first writer's lines, while it is the only one. The caller has them read like any file."""
        while form.shape and not self._splitter.has_met_marker and self._splitter.split_more() is not None:
            pass
        if len(self._splitter.tracing) == 1:
            self.lone = self._splitter.source_of(form.writer)
            self._started.add(form.writer)

    def read(self) -> Iterator[Iterable[Item]]:
        is_final = not self._log.live
        yield from self._start_new_writers()
        while self._splitter.split_more() is not None:
            yield from self._start_new_writers()
        yield from self._start_new_writers()
        if is_final and (silent := sorted(map(_name, self._splitter.silent_writers()))):
            names = first_few(silent, _NAMES_LISTED)
            message = (
                f"the lines of {plural(len(silent), 'other writer')} hold no trace and are left out: {names}"
            )
            yield [self._log.problem(message, damage=False)]

    def _start_new_writers(self) -> Iterator[Iterable[Item]]:
        if self.lone and len(self._splitter.tracing) > 1:
            root = self._root(_name(self._first))
            yield [root]
            self.lone.group = root.key
            self.lone = None
        yield MoreScans(self.new_scans())

    def new_scans(self) -> Iterator[Scan]:
        """Plan the reading of each writer that has no scan yet."""
        if self.lone:
            return
        fresh = [writer for writer in list(self._splitter.tracing) if writer not in self._started]
        self._started.update(fresh)
        for writer in sorted(fresh, key=lambda writer: in_number_order(_name(writer))):
            root = self._root(_name(writer))
            source = self._splitter.source_of(writer)
            source.path = f"{self._log.path} ({root.label})"
            source.group = root.key
            for scan in type(self._reader)().scans([source]):
                scan.root = root
                scan.sources = [source]
                scan.producer = self._reader.producer
                yield scan

    def _root(self, name: str) -> Node:
        number = _RANK_NUMBER.search(name)
        root = rank_node(int(number[number.lastindex or 0])) if number else None
        if root is None or root.key in self._root_keys:
            key = ("writer", self._log.path, name)
            identity = (name, _PID.sub("", name), "writer")
            root = Node(
                key, None, name, label=name, order=len(self._root_keys), family=RANK, identity=identity
            )
        self._root_keys.add(root.key)
        return root


def _name(writer: Writer | None) -> str:
    if writer is None:
        return "no prefix"
    return re.sub(r"[()]", "", b" ".join(writer).decode(errors="replace")) or "prefixed"
