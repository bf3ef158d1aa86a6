"""The bytes of a file or pipe, as they are stored."""

import errno
import glob
import os
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO, Protocol

if TYPE_CHECKING:
    from subprocess import Popen

CHUNK = 1 << 20
"""Large enough that a scan spends its time in C, small enough that the screen stays live."""
_MAX_RESERVE = 1 << 30
"""The user's job needs TMPDIR too, so a copy leaves a tenth of the free space, up to this much."""
_STAND_IN = "read -r line; exec cat <&1 >/dev/null"
"""Waits for its stdin to close, as it does when this program ends. Then it drains descriptor 1."""
_STAND_INS_UNTIL_EXIT: list["Popen[bytes]"] = []


class Stream(Protocol):
    def chunks(self, start: int) -> Iterator[bytes]:
        """Yield the bytes from `start` to the present end."""

    def read(self, start: int, end: int) -> bytes:
        """Return a range of bytes, which is shorter than asked for only at the end."""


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
        """Say whether a path exists where this file lies: on disk, or in an archive."""
        return os.path.exists(path)

    def names_in(self, folder: str) -> list[str]:
        return [os.path.basename(path) for path in glob.glob(os.path.join(glob.escape(folder), "*"))]

    def chunks(self, start: int) -> Iterator[bytes]:
        while chunk := self.read(start, start + CHUNK):
            start += len(chunk)
            self.position = max(self.position, start)
            yield chunk


class TemporaryCopy(Raw):
    """Keeps bytes in a nameless file in TMPDIR, which the system removes however the program ends."""

    def __init__(self) -> None:
        self._size = 0

    @cached_property
    def _file(self) -> BinaryIO:
        return tempfile.TemporaryFile(buffering=0)

    @cached_property
    def _reserve(self) -> int:
        return min(self._free_bytes() // 10, _MAX_RESERVE)

    def _free_bytes(self) -> int:
        disk = os.fstatvfs(self._file.fileno())
        return disk.f_bavail * disk.f_frsize

    def append(self, data: bytes) -> None:
        """Add to the copy. Raises OSError if there is no room."""
        if self._free_bytes() < self._reserve:
            raise OSError(errno.ENOSPC, "the disk is almost full")
        while data:
            written = self._file.write(data)
            self._size += written
            data = data[written:]

    def discard(self) -> None:
        """Free the disk space. The file stays open, since a cancelled task may still be reading it."""
        if self._size:
            self._size = 0
            self._file.truncate(0)

    def size(self) -> int:
        return self._size

    def read(self, start: int, end: int) -> bytes:
        length = min(end, self._size) - start
        return os.pread(self._file.fileno(), length, start) if length > 0 else b""


class Spool(TemporaryCopy):
    """Copies a pipe as it arrives, and drains it whatever happens: its writer dies if nobody reads."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self.ended = threading.Event()
        """Set when the copy will grow no more."""
        self.drained = threading.Event()
        """Set when the writer has closed the pipe."""
        self.error: str | None = None
        """Why the copy ended before the pipe did."""
        stand_in = _start_stand_in(descriptor)
        try:
            threading.Thread(target=self._drain, args=(descriptor, stand_in), daemon=True).start()
        except RuntimeError:  # The user has no threads left, so the pipe is read to its end first.
            self._drain(descriptor, stand_in)

    def _drain(self, descriptor: int, stand_in: "Popen[bytes] | None") -> None:
        try:
            os.set_blocking(descriptor, True)
            while chunk := os.read(descriptor, CHUNK):
                if not self.error:
                    self._keep(chunk)
        except OSError as error:
            self.error = f"the rest of the pipe cannot be read: {error.strerror}"
        finally:
            os.close(descriptor)
            if stand_in:
                stand_in.kill()
                stand_in.communicate()
            self.ended.set()
            self.drained.set()

    def _keep(self, chunk: bytes) -> None:
        try:
            self.append(chunk)
        except OSError as error:
            self.error = (
                f"all after the first {self._size:,} bytes of the pipe was dropped, since it cannot be kept "
                f"in TMPDIR ({error.strerror}); set TMPDIR to a folder with more room"
            )
            self.ended.set()


def drain_in_background(descriptor: int) -> None:
    """Discard the rest of a pipe once this program has ended, so that its writer can go on."""
    with suppress(OSError):  # The user named a descriptor that is not open.
        if stand_in := _start_stand_in(descriptor):
            _STAND_INS_UNTIL_EXIT.append(stand_in)


def _start_stand_in(descriptor: int) -> "Popen[bytes] | None":
    """Start a process that takes over the draining if this program ends first, even by being killed.

    Return None for a file or terminal, which has no writer to protect, or if no process can be started.
    """
    from subprocess import DEVNULL, PIPE, Popen

    mode = os.fstat(descriptor).st_mode
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        with suppress(OSError):
            return Popen(_STAND_IN, shell=True, stdin=PIPE, stdout=descriptor, stderr=DEVNULL)
    return None
