"""Tar and zip archives.

Their members are byte ranges of one temporary copy. No member's name ever reaches the file system.
"""

import io
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.file_names import in_number_order
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.wording import plural
from irlens_tui.storage.raw import CHUNK, Raw, TemporaryCopy
from irlens_tui.storage.source import Source

MAX_UNPACKED_BYTES = 4 << 30
MAX_MEMBERS = 100_000
_LONGEST_READ = 64 << 20
"""The libraries read a header or the list of members in one piece, of whatever size it claims to have."""
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
TAR_BLOCK = 512
_TAR_MAGIC_AT = 257
_ADVICE = "unpack it and open the folder"


def is_archive(opening: bytes) -> bool:
    is_ustar = opening.startswith((b"ustar\0", b"ustar  \0"), _TAR_MAGIC_AT)
    return opening.startswith(_ZIP) or is_ustar or _is_v7_tar(opening[:TAR_BLOCK])


def _is_v7_tar(header: bytes) -> bool:
    """Recognise the oldest tar format by its header's checksum, since it has no magic number."""
    if not header.startswith(bytes(8), _TAR_MAGIC_AT):  # Any text is spared the import.
        return False
    import tarfile

    try:
        tarfile.TarInfo.frombuf(header, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


class Archive:
    def __init__(self, source: Source) -> None:
        """Unpack the archive, or raise TraceError past a limit. Damage only costs the members it touches."""
        self._source = source
        self._ranges: dict[str, tuple[int, int]] = {}
        self.copy = TemporaryCopy()
        self._links: list[str] = []
        self.problems: list[Problem] = []
        self.folders: defaultdict[str, set[str]] = defaultdict(set)
        """The names in each folder."""
        try:
            if source.peek(4).startswith(_ZIP):
                self._unpack_zip()
            else:
                self._unpack_tar()
        except OSError as error:
            self.copy.discard()
            cause = f"cannot be unpacked into TMPDIR ({error.strerror})"
            raise TraceError(f"{source.path}: {cause}; set TMPDIR to a folder with more room") from error
        except BaseException:
            self.copy.discard()
            raise
        self.problems += source.new_faults()
        if self._links:
            message = f"links and special files left out ({len(self._links):,}), such as {self._links[0]}"
            self.problems.append(source.problem(message, damage=False))

    def members(self) -> list[Source]:
        """List the members in the order of a folder's listing, named as if the archive were that folder."""
        options = self._source.options._replace(follow=False)
        paths = sorted(self._ranges, key=lambda path: in_number_order(path).split(os.sep))
        return [Source(path, options, _Member(self, *self._ranges[path])) for path in paths]

    def _path_of(self, name: str) -> str:
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        return os.sep.join([self._source.path, *parts])

    def _add(self, name: str, start: int, size: int) -> None:
        path = self._path_of(name)
        self._ranges[path] = (start, size)
        while path != self._source.path:
            path, _, part = path.rpartition(os.sep)
            self.folders[path].add(part)

    def _append(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            checkpoint()
            self._check_limits(size=self.copy.size() + len(chunk))
            self.copy.append(chunk)

    def _check_limits(self, size: int = 0, members: int = 0) -> None:
        if size > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 30} GB"
            raise TraceError(f"{self._source.path}: unpacks to more than the limit of {limit}; {_ADVICE}")
        if members > MAX_MEMBERS:
            limit = f"{MAX_MEMBERS:,} members"
            raise TraceError(f"{self._source.path}: has more than the limit of {limit}; {_ADVICE}")

    def _unpack_tar(self) -> None:
        import tarfile

        chunks = self._source.chunks()

        def read(start: int, end: int) -> bytes:
            # The next header lies beyond a member, so a huge one is refused before any of it is unpacked.
            self._check_limits(size=end)
            while self.copy.size() < end and (chunk := next(chunks, b"")):
                self._append([chunk])
            return self.copy.read(start, end)

        end = 0
        try:
            with tarfile.open(fileobj=_File(self._source.path, read), mode="r:") as tar:
                for count, member in enumerate(tar, 1):
                    self._check_limits(members=count)
                    if member.isfile() and not member.issparse():
                        self._add(member.name, member.offset_data, member.size)
                    elif member.islnk() and (span := self._ranges.get(self._path_of(member.linkname))):
                        self._add(member.name, *span)
                    elif not member.isdir():
                        self._links.append(member.name)
                end = tar.offset
        except (tarfile.TarError, ValueError):
            end = self.copy.size()
        self._append(chunks)  # A checksum comes last.
        # The library takes a damaged header for the end. The true end is a block of zeros.
        if read(end, end + TAR_BLOCK) != bytes(TAR_BLOCK):
            size = self.copy.size()
            self._ranges = {path: span for path, span in self._ranges.items() if sum(span) <= size}
            files = plural(len(self._ranges), "file")
            message = f"the archive is cut off or damaged after {files}; the rest is lost"
            self.problems.append(self._source.problem(message))

    def _unpack_zip(self) -> None:
        import lzma
        import zipfile
        import zlib

        # An encrypted member, or one with an unknown compression, is a RuntimeError.
        errors = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
        path = self._source.path
        raw = self._source.raw
        try:
            archive = zipfile.ZipFile(_File(path, raw.read, raw.size()))
        except errors as error:
            raise TraceError(f"{path}: the zip archive is cut off or damaged; copy it again") from error
        members = archive.infolist()
        self._check_limits(sum(member.file_size for member in members), len(members))
        for member in members:
            start = self.copy.size()
            if stat.S_ISLNK(member.external_attr >> 16):
                self._links.append(member.filename)
            elif member.flag_bits & 1:
                self.problems.append(Problem(f"{path}/{member.filename}", f"is encrypted; {_ADVICE}"))
            elif not member.is_dir():
                try:
                    with archive.open(member) as file:
                        self._append(iter(lambda: file.read(CHUNK), b""))
                    self._add(member.filename, start, self.copy.size() - start)
                except (*errors, OSError) as error:
                    if isinstance(error, OSError) and error.errno:  # bzip2's complaints have no number.
                        raise
                    self.problems.append(Problem(f"{path}/{member.filename}", f"cannot be unpacked: {error}"))


class _Member(Raw):
    def __init__(self, archive: Archive, start: int, size: int) -> None:
        self._archive = archive
        self._start = start
        self._size = size

    def size(self) -> int:
        return self._size

    def read(self, start: int, end: int) -> bytes:
        return self._archive.copy.read(self._start + start, self._start + min(end, self._size))

    def exists(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return name in self._archive.folders.get(folder, ())

    def names_in(self, folder: str) -> list[str]:
        return list(self._archive.folders.get(folder, ()))


class _File(io.BytesIO):
    """Byte ranges as the file object that the libraries take."""

    def __init__(self, path: str, read: Callable[[int, int], bytes], size: int = 0) -> None:
        self._path = path
        self._read = read
        self._size = size
        self._at = 0

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(0, offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._size}[whence])
        return self._at

    def read(self, size: int | None = -1) -> bytes:
        size = max(0, self._size - self._at) if size is None or size < 0 else size
        if size > _LONGEST_READ:
            raise TraceError(
                f"{self._path}: has a header over the limit of {_LONGEST_READ >> 20} MB; {_ADVICE}"
            )
        data = self._read(self._at, self._at + size)
        self._at += len(data)
        return data
