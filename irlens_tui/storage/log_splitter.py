"""Splits a log by writer in one pass, and learns each new prefix where it starts."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from irlens_tui.model.cancel import cancelled_by, checkpoint
from irlens_tui.model.problem import TraceError
from irlens_tui.storage.line_prefix import Marker, Writer, marked_lines, shapes_in, split_prefixes
from irlens_tui.storage.log_forms import Form
from irlens_tui.storage.source import Block, Source
from irlens_tui.storage.writer_lines import PieceStore, WriterLines

_LEAST_SHARE = 1 / 4
"""Of the lines after its marker, how many must have a new prefix. The writers so far go on printing."""
_LINES_TO_JUDGE = 4
"""How many lines of a writer, from its marker on, show whether its prefix is a real one."""
_MOST_BYTES_HELD = 256 << 10
"""How far those lines are waited for."""


class LogSplitter:
    """Splits for one producer, since what is a prefix to one can be a part of another's lines.

    It works on demand: a writer's source that is read past its end makes it split the next block.
    The writer None stands for the lines that have no prefix.
    """

    def __init__(
        self,
        log: Source,
        form: Form,
        markers: Sequence[Marker],
        claims: Callable[[bytes], bool],
        pieces: PieceStore,
    ) -> None:
        """Prepare to split a log.

        `form` is how the producer was recognised. `claims` tells whether lines hold its trace.
        """
        self._log = log
        self._form = form._replace(coloured=True, crlf=True)
        self._markers = markers
        self._claims = claims
        self._shapes = [form.shape] if form.shape else []
        self._pieces = pieces
        self._lines: dict[Writer | None, WriterLines] = {}
        self._unprefixed = self._lines_of(None)
        self._unprefixed.is_verbatim = form.shape is None
        self.tracing: dict[Writer | None, None] = {form.writer: None}
        """The writers that printed a trace, in the order in which they began."""
        self.has_met_marker = False
        self._lock = threading.Lock()
        self._blocks: Iterator[Block] | None = None
        self._log_state: tuple[int, bool] | None = None
        """The log's size, and whether it was live, when reading last began."""
        self._offset = 0
        self._held = b""
        """The lines before `_offset` that wait for more, because they may start a new prefix."""
        self._failure: TraceError | None = None
        """It is raised again, since going on would leave a gap in some writer's lines."""

    def source_of(self, writer: Writer | None) -> Source:
        with self._lock:
            return self._log.with_lines(self._lines_of(writer))

    def silent_writers(self) -> list[Writer]:
        """List those whose lines were left out because they printed no trace."""
        return [writer for writer in list(self._lines) if writer and writer not in self.tracing]

    def _lines_of(self, writer: Writer | None) -> WriterLines:
        if writer not in self._lines:
            self._lines[writer] = WriterLines(self._log.stream, self._pieces, self.split_more)
        return self._lines[writer]

    def split_more(self) -> bytes | None:
        """Hand out the next block's lines, and return that block. Return None at the log's present end."""
        checkpoint()
        # Every writer depends on this work, so the caller's cancellation must not cut it short.
        with self._lock, cancelled_by(None):
            if self._failure is None:
                try:
                    return self._split_next_block()
                except OSError as error:
                    self._failure = TraceError(
                        f"{self._log.path}: the rest was not read: {error.strerror} (it is split in TMPDIR)"
                    )
                except TraceError as error:
                    self._failure = error
            raise self._failure

    def _split_next_block(self) -> bytes | None:
        if self._unprefixed.verbatim_size > self._offset:  # The index cache vouched for that much.
            self._offset = self._unprefixed.verbatim_size
            self._held = b""
            self._blocks = self._log.blocks(self._offset)
        block = self._next_block()
        if block is None:
            if not self._held or self._log_state is None or self._log_state[1]:
                return None
            self._hand_out(self._learn_prefixes(self._held, may_wait=False))
            return b""
        self._offset = block.end
        if block.offset == 0:  # Hundreds of logs may wait after a first look, so they keep no buffers.
            self._blocks = self._log.blocks(block.end)
        if block.skipped and self._unprefixed.is_verbatim and not self._held:
            self._unprefixed.verbatim_size = block.end  # Its reader meets that line, and reports it.
            return b""
        if block.skipped:
            self._log.report(self._log.too_large())
        tidy = self._form.tidy(block.data)
        if len(tidy) != block.end - block.offset:
            self._unprefixed.is_verbatim = False
        was_holding = bool(self._held)
        self._hand_out(self._learn_prefixes(self._held + tidy, may_wait=True))
        return b"" if was_holding or self._held else block.data

    def _next_block(self) -> Block | None:
        while True:
            if self._blocks and (block := next(self._blocks, None)):
                return block
            state = (self._log.raw.size(), self._log.live)
            if state == self._log_state:
                return None
            self._log_state = state
            self._blocks = self._log.blocks(self._offset)

    def _learn_prefixes(self, data: bytes, may_wait: bool) -> bytes:
        """Hand out the lines before the last new prefix in `data`, and return those that are ready after."""
        self._held = b""
        done = 0
        for start, shape in shapes_in(data, self._markers, self._shapes, _LEAST_SHARE):
            if not shape.pieces:
                continue  # Indentation that starts in the middle of a log is a part of the text.
            shapes = sorted([*self._shapes, shape], key=lambda shape: -len(shape.pieces))
            rows = split_prefixes(data[start:], shapes)
            first_writer = rows[0][0]
            lines = [text for writer, _, text in rows if writer == first_writer]
            if may_wait and len(lines) < _LINES_TO_JUDGE and len(data) - start < _MOST_BYTES_HELD:
                self._held = data[start:]
                return data[done:start]
            if self._claims(b"".join(lines)):
                self._hand_out(data[done:start])
                done = start
                self._shapes[:] = shapes
                self._unprefixed.is_verbatim = False
        return data[done:]

    def _hand_out(self, data: bytes) -> None:
        if not data:
            return
        if self._unprefixed.is_verbatim:
            self._unprefixed.verbatim_size += len(data)
        elif not self._shapes:
            self._unprefixed.append(data)
        else:
            for writer, lines in self._by_writer(data).items():
                self._lines_of(writer).append(lines)

    def _by_writer(self, data: bytes) -> dict[Writer | None, bytes]:
        rows = split_prefixes(data, self._shapes)
        by_writer = _joined_by_writer(rows)
        for writer, lines in by_writer.items():
            if not (self.has_met_marker and writer in self.tracing) and self._holds_trace(writer, lines):
                self.has_met_marker = True
                self.tracing[writer] = None
        if None in self.tracing and not by_writer.keys() <= self.tracing.keys():
            # A line of that trace can look as if it had a prefix, like LLVM's label `86:`.
            return _joined_by_writer(
                [row if row[0] in self.tracing else (None, b"", row[1] + row[2]) for row in rows]
            )
        if None in by_writer and len(self.tracing) == 1:
            # A lone writer keeps the lines without a prefix, which may be the rest of its own messages.
            (lone,) = self.tracing
            return _joined_by_writer([(lone, b"", row[2]) if row[0] is None else row for row in rows])
        return by_writer

    def _holds_trace(self, writer: Writer | None, lines: bytes) -> bool:
        if writer is None and not self._shapes[-1].pieces:
            return False  # Mere indentation does not tell two writers apart.
        for line, marker in marked_lines(lines, self._markers):
            if writer is not None or line == marker:
                return True
        return self._claims(lines)


def _joined_by_writer(rows: Sequence[tuple[Writer | None, bytes, bytes]]) -> dict[Writer | None, bytes]:
    lines: defaultdict[Writer | None, list[bytes]] = defaultdict(list)
    for writer, _, text in rows:
        lines[writer].append(text)
    return {writer: b"".join(texts) for writer, texts in lines.items()}
