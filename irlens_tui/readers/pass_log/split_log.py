"""A pass log with a numbered file for each dump: LLVM's -ir-dump-directory, or a log that csplit divided."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import TraceError
from irlens_tui.readers.numbered_files import Series
from irlens_tui.readers.pass_log.header import MARKER
from irlens_tui.storage.raw import Raw
from irlens_tui.storage.source import Source


def joined(series: Series, files: Sequence[Source]) -> Source | None:
    """The files as one log. None if they are whole logs, such as `rank0.log` and `rank1.log`."""
    sizes = []
    for file in files:
        checkpoint()
        if file.peek(1 << 16).count(MARKER) > 1:
            return None
        try:
            data = file.read_all()
        except TraceError:
            return None  # Reading it on its own reports why.
        if data.count(MARKER) > 1 or file.has_faults:
            return None
        sizes.append(len(data) + (not data.endswith(b"\n")))
    path = os.path.join(series.folder, f"{series.name}*" if series.stem else "*")
    return Source(path, files[0].options._replace(follow=False), _Joined(files, sizes))


class _Joined(Raw):
    def __init__(self, files: Sequence[Source], sizes: Sequence[int]) -> None:
        """A size is one more than the file's if that lacks its last newline."""
        self._files, self._starts = files, [0, *accumulate(sizes)]

    def size(self) -> int:
        return self._starts[-1]

    def read(self, start: int, end: int) -> bytes:
        pieces = []
        while start < min(end, self.size()):
            number = bisect_right(self._starts, start) - 1
            size = min(end, self._starts[number + 1]) - start
            pieces.append(self._files[number].peek(size, start - self._starts[number]).ljust(size, b"\n"))
            start += size
        return b"".join(pieces)
