"""A log that several ranks or processes wrote to. Each one's lines are read as a log of their own."""

import re
from collections.abc import Iterable, Iterator

from irlens_tui.model.file_names import in_number_order
from irlens_tui.model.node import RANK, Item, Node
from irlens_tui.readers.base import Reader, Scan, rank_node
from irlens_tui.storage.line_prefix import Writer
from irlens_tui.storage.log_forms import Form
from irlens_tui.storage.source import Block, Source

_SURVEYED_FIRST = 8 << 20
"""A writer that is alone for this long stands at the top of the tree, as in a log without prefixes."""
_RANK_NUMBER = re.compile(r"(?i)rank ?(\d{1,9})\b|^(\d{1,9})$|^\d+ (\d{1,9}) std(?:out|err)$")
"""In a writer's name: torchrun's `rank1`, srun's `1`, or Open MPI's job, rank and stream."""
_PID = re.compile(r" ?pid=\d+")
_NAMES_LISTED = 3


class Writers(Scan):
    """As a scan, it goes through the rest of the log, and reads the writers that start late."""

    def __init__(self, view: Source, form: Form, reader: Reader) -> None:
        """`view` is the log as read in `form`, which is that of one writer."""
        self._log = view.as_written
        super().__init__([self._log])
        self._form, self._reader, self._markers = form, reader, reader.markers
        self.producer = reader.producer
        self._offset = 0
        self._tracing: dict[Writer | None, None] = {form.writer: None}
        """Those who wrote a marker."""
        self._all: set[Writer] = set()
        self._root_keys: set[object] = set()
        for block in self._log.blocks():
            self._survey(block)
            if self._offset >= _SURVEYED_FIRST:
                break
        self.are_several = len(self._tracing) > 1
        self._started: set[Writer | None] = set() if self.are_several else {form.writer, None}
        """A lone writer is read like any log, with the lines that have no prefix."""
        self._late: list[Scan] = []

    def _survey(self, block: Block) -> None:
        assert self._form.shape is not None
        data = self._form.tidy(block.data)
        self._tracing.update(dict.fromkeys(self._form.marked_writers(data, self._markers)))
        if self._form.writer:
            found = set(re.findall(rb"\n" + self._form.shape.pattern(), b"\n" + data))
            self._all.update(fields if isinstance(fields, tuple) else (fields,) for fields in found)
        self._offset = block.end

    def new_scans(self) -> list[Scan]:
        """One for each writer that has none yet."""
        fresh = [writer for writer in self._tracing if writer not in self._started]
        self._started.update(fresh)
        return [
            self._scan(writer) for writer in sorted(fresh, key=lambda writer: in_number_order(_name(writer)))
        ]

    def _scan(self, writer: Writer | None) -> Scan:
        root = self._root(_name(writer))
        view = self._form._replace(writer=writer, keeps_unprefixed=False).of(self._log)
        view.path, view.group = f"{self._log.path} ({root.label})", root.key
        return _WriterScan(view, type(self._reader)(), root)

    def _root(self, name: str) -> Node:
        number = _RANK_NUMBER.search(name)
        root = rank_node(int(number[number.lastindex or 0])) if number else None
        if root is None or root.key in self._root_keys:
            key, identity = ("writer", self._log.path, name), (name, _PID.sub("", name), "writer")
            root = Node(
                key, None, name, label=name, order=len(self._root_keys), family=RANK, identity=identity
            )
        self._root_keys.add(root.key)
        return root

    def read(self) -> Iterator[Iterable[Item]]:
        if not (self._form.writer or self.are_several):
            return  # The prefix names nobody, so there is nobody else to find.
        is_final = not self._log.live
        for block in self._log.blocks(self._offset):
            self._survey(block)
            yield ()
        fresh = self.new_scans()
        self._late += fresh
        yield [scan.root for scan in fresh]
        for scan in self._late:
            yield from scan.read()
        if is_final and (silent := sorted(map(_name, self._all.difference(self._tracing)))):
            names = ", ".join(silent[:_NAMES_LISTED])
            message = f"the lines of {len(silent)} other writer(s) hold no trace and are left out: {names}"
            yield [self._log.problem(message, damage=False)]


def _name(writer: Writer | None) -> str:
    if writer is None:
        return "no prefix"
    return re.sub(r"[()]", "", b" ".join(writer).decode(errors="replace")) or "prefixed"


class _WriterScan(Scan):
    """Puts what a reader finds in one writer's lines under that writer's node."""

    def __init__(self, view: Source, reader: Reader, root: Node) -> None:
        super().__init__([view], root)
        self._reader = reader
        self._parent = root.key
        self.producer = reader.producer
        self._scans: list[Scan] | None = None

    def read(self) -> Iterator[Iterable[Item]]:
        if self._scans is None:
            self._scans = list(self._reader.scans(self.sources))
        for scan in self._scans:
            yield [scan.root] if scan.root else ()
            for batch in scan.read():
                yield [self._placed(item) if isinstance(item, Node) else item for item in batch]

    def _placed(self, node: Node) -> Node:
        if node.parent is not None or node.family == RANK:  # The trace itself knows its rank best.
            return node
        return node._replace(parent=self._parent)
