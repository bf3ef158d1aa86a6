"""The bytes of a file or pipe, as they are stored."""

import glob
import os
import tempfile
import threading
from collections.abc import Iterator
from typing import Protocol

CHUNK = 1 << 20
"""Large enough that a scan spends its time in C, small enough that the screen stays live."""


class Stream(Protocol):
    def chunks(self, start: int) -> Iterator[bytes]:
        """From `start` to the present end."""

    def read(self, start: int, end: int) -> bytes:
        """Shorter than asked for only at the end."""


class Raw:
    """Read with pread and never mapped: a file on NFS can shrink."""

    position = 0
    """How far `chunks` has come, for progress."""
    read_once = True
    """False for a log, whose scan goes on when it grows."""

    def size(self) -> int:
        raise NotImplementedError

    def read(self, start: int, end: int) -> bytes:
        raise NotImplementedError

    def exists(self, path: str) -> bool:
        """Where this file lies: on disk, or in an archive."""
        return os.path.exists(path)

    def names_in(self, folder: str) -> list[str]:
        return [os.path.basename(path) for path in glob.glob(os.path.join(glob.escape(folder), "*"))]

    def chunks(self, start: int) -> Iterator[bytes]:
        while chunk := self.read(start, start + CHUNK):
            start += len(chunk)
            self.position = max(self.position, start)
            yield chunk


class Spool(Raw):
    """A pipe, copied to a nameless temporary file as it arrives, so that it can be read again."""

    def __init__(self, descriptor: int) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the workspace
        self._size = 0
        self.ended = threading.Event()
        self.error: str | None = None
        threading.Thread(target=self._drain, args=(descriptor,), daemon=True).start()

    def _drain(self, descriptor: int) -> None:
        try:
            while chunk := os.read(descriptor, CHUNK):
                self._file.write(chunk)
                self._file.flush()
                self._size += len(chunk)
        except OSError as error:
            self.error = f"the rest of the pipe was lost: {error.strerror} (it is kept in TMPDIR)"
        finally:
            os.close(descriptor)
            self.ended.set()

    def size(self) -> int:
        return self._size

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._file.fileno(), max(0, min(end, self._size) - start), start)
