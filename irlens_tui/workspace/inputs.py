"""Finds the files behind the user's paths, and hands each to its reader."""

import os
import stat
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import MissingInput, Problem, TraceError
from irlens_tui.model.wording import first_few, plural
from irlens_tui.readers import all_readers
from irlens_tui.readers.bare_file import BareFileReader
from irlens_tui.readers.base import Reader, Scan
from irlens_tui.storage.archive import TAR_BLOCK, Archive, is_archive
from irlens_tui.storage.raw import Spool
from irlens_tui.storage.raw_file import RawFile
from irlens_tui.storage.source import ReadOptions, Source
from irlens_tui.storage.writer_lines import PieceStore
from irlens_tui.workspace.folders import Folders
from irlens_tui.workspace.job_log import plan_reading
from irlens_tui.workspace.nothing_found import why_unreadable
from irlens_tui.workspace.recognise import Recognised, is_text, recognise

STDIN = "-"
_NAMES_LISTED = 3
_FILES_PER_LOOK = 32


class Watch:
    """Notices that the job has been run again. It polls, because inotify sees nothing on NFS."""

    def __init__(self) -> None:
        self._files: list[RawFile] = []
        self.outdated = False
        self._turn = 0

    def add(self, file: RawFile) -> None:
        file.start_watching()
        self._files.append(file)

    def look(self) -> None:
        """Check the newest files, and the others in turn. A folder that is refilled shows in any of them."""
        older = self._files[:-_FILES_PER_LOOK]
        if self._turn >= len(older):
            self._turn = 0
        chosen = [*self._files[-_FILES_PER_LOOK:], *older[self._turn : self._turn + _FILES_PER_LOOK]]
        # A file that was seen growing is looked at again next time, to see whether it has stopped.
        if not any(file.is_growing for file in chosen[_FILES_PER_LOOK:]):
            self._turn += _FILES_PER_LOOK
        if any(file.rewritten for file in self._files) or any(file.is_outdated() for file in chosen):
            self.outdated = True


class _Claims(NamedTuple):
    """What one look at the waiting sources found."""

    by_reader: dict[Reader, list[Source]]
    log_scans: list[Scan]
    """The scans of logs that several producers, ranks or processes may write to."""
    passed_over: list[Source]


class Inputs:
    def __init__(self, paths: Sequence[str], options: ReadOptions, any_text: bool = False) -> None:
        """Raise TraceError for a path that does not exist. With `any_text`, accept plain text too."""
        self._options = options
        self._any_text = any_text
        self._alone = len(paths) == 1
        self._bare_files = BareFileReader()
        self._readers = [*all_readers(), self._bare_files]
        self._folders = Folders(options.follow)
        self._waiting: dict[Source, int] = {}
        """Sources that no reader has claimed, with the size at which they were last looked at."""
        self._pieces = PieceStore()
        """Holds the lines of the logs that are split by writer."""
        self._listed = False
        self._archives: dict[str, Archive] = {}
        self.is_blank = any_text and list(paths) == [os.devnull]
        """It is the side of a comparison that git gives for a file that was added or deleted."""
        self.has_files = False
        self.refused: list[Problem] = []
        """Why a named file could not be opened."""
        self.pipes: list[Source] = []
        self.spools: list[Spool] = []
        self._unrecognised: list[Source] = []
        """The files in folders that no reader has claimed."""
        self.watch = Watch()
        for path in () if self.is_blank else dict.fromkeys(paths):
            self._open(path)

    def _open(self, path: str) -> None:
        try:
            mode = stat.S_IFIFO if path == STDIN else os.stat(path).st_mode
            if stat.S_ISDIR(mode):
                self._folders.paths.append(os.path.normpath(path))
            elif stat.S_ISREG(mode):
                if self._folders.first_sight(os.path.realpath(path)):
                    self._waiting[Source(path, self._options, explicit=True)] = -1
            elif stat.S_ISFIFO(mode):
                spool = Spool(os.dup(0) if path == STDIN else os.open(path, os.O_RDONLY))
                self.spools.append(spool)
                self.pipes.append(
                    Source("stdin" if path == STDIN else path, self._options, spool, explicit=True)
                )
                self._waiting[self.pipes[-1]] = -1
            else:
                raise TraceError(f"{path}: is a device or socket; give a trace file or folder")
        except FileNotFoundError as error:
            raise MissingInput(f"{path}: {error.strerror}; check the path") from error
        except OSError as error:
            raise TraceError(f"{path}: {error.strerror}; check the path") from error

    @property
    def live(self) -> bool:
        """Say whether `discover` may find more."""
        return self._options.follow or any(pipe in self._waiting for pipe in self.pipes)

    def discover(self) -> Iterator[Scan | Problem]:
        """Make the scans of the files that no earlier call has handed to a reader."""
        if self._options.follow or not self._listed:
            yield from self._list_folders()
        # One that ends during this call may be an archive, which only the next call can tell.
        open_pipes = [pipe for pipe in self.pipes if pipe.is_open_pipe]
        yield from self._unpack_archives(open_pipes)
        self.has_files |= bool(self._waiting or self._folders.hidden)
        claims = _Claims({reader: [] for reader in self._readers}, [], [])
        for source in list(self._waiting):
            try:
                yield from self._offer(source, source.live or source in open_pipes, claims)
            except TraceError as error:
                yield from self._give_up(source, error)
        if not self._listed:
            self._unrecognised = claims.passed_over
            yield from self._what_was_left_out()
        self._listed = True
        for reader, sources in claims.by_reader.items():
            for scan in reader.scans(sources) if sources else ():
                scan.producer = reader.producer
                yield scan
        yield from claims.log_scans

    def _list_folders(self) -> Iterator[Problem]:
        for file in self._folders.new_files():
            if isinstance(file, Problem):
                yield file
            else:
                self._waiting[Source(file.path, self._options, file)] = -1

    def _offer(self, source: Source, live: bool, claims: _Claims) -> Iterator[Problem]:
        """Offer a source to the readers. A live one that none of them claims goes on waiting."""
        if recognised := self._recognise(source, live):
            self._claim(source, recognised, claims)
        elif not source.explicit:
            claims.passed_over.append(source)
        elif not live:
            self.refused.append(Problem(source.path, why_unreadable(source)))
            yield self.refused[-1]
        if recognised or not live:
            del self._waiting[source]

    def _give_up(self, source: Source, error: TraceError) -> Iterator[Problem]:
        del self._waiting[source]
        if self._options.follow and isinstance(source.raw, RawFile) and _was_replaced(source.raw):
            self._forget(source)
            return
        problem = Problem("", str(error))
        if source.explicit:
            self.refused.append(problem)
        yield problem

    def _claim(self, source: Source, recognised: Recognised, claims: _Claims) -> None:
        """Hand a source to each reader whose producer wrote to it."""
        plan = plan_reading(source, recognised, self._readers, self._pieces)
        for reader, view in plan.sources:
            claims.by_reader[reader].append(view)
        claims.log_scans.extend(plan.scans)
        if isinstance(source.raw, RawFile):
            self.watch.add(source.raw)

    def close(self) -> None:
        """Free the room that the unpacked archives take."""
        for archive in list(self._archives.values()):
            archive.copy.discard()

    def left_out(self) -> list[Source]:
        hidden = (Source(path, self._options, raw) for path, raw in self._folders.hidden_files())
        return [*self._unrecognised, *hidden]

    def _what_was_left_out(self) -> Iterator[Problem]:
        if self._unrecognised:
            names = first_few([source.name for source in self._unrecognised], _NAMES_LISTED)
            message = f"{plural(len(self._unrecognised), 'file')} not recognised and left out: {names}"
            yield Problem(", ".join([*self._folders.paths, *self._archives]), message, damage=False)
        if hidden := list(self._folders.hidden):
            names = first_few(hidden, _NAMES_LISTED)
            message = f"{plural(len(hidden), 'hidden folder')} skipped; name one to open it: {names}"
            yield Problem(", ".join([*self._folders.paths, *self._archives]), message, damage=False)

    def _unpack_archives(self, open_pipes: Sequence[Source]) -> Iterator[Problem]:
        """Replace the archives that the user named with their members, which wait like a folder's files."""
        named = [source for source in self._waiting if source.explicit and source not in open_pipes]
        for source in filter(_is_archive, named):
            del self._waiting[source]
            try:
                archive = Archive(source)
            except TraceError as error:
                self.refused.append(Problem("", str(error)))
                yield self.refused[-1]
                continue
            self._archives[source.path] = archive
            if isinstance(source.raw, RawFile):
                self.watch.add(source.raw)
            self._waiting |= dict.fromkeys(self._folders.visible_members(archive.members()), -1)
            yield from archive.problems

    def _forget(self, source: Source) -> None:
        """Forget a source of which nothing was shown, so that what is written there next is a new file."""
        self._folders.forget(os.path.realpath(source.path))
        self.watch.outdated |= source.explicit

    def _recognise(self, source: Source, live: bool) -> Recognised | None:
        checkpoint()
        searched = self._waiting[source]
        if live:
            self._waiting[source] = source.raw.size()
            if self._waiting[source] == searched:
                return None
        can_resume = live and (source.is_open_pipe or source.is_plain_file)
        recognised = recognise(source, self._readers, self._alone, searched if can_resume else 0)
        if recognised is None and self._any_text and source.explicit and not live and is_text(source):
            return Recognised(self._bare_files, source)
        # Program output that looks like IR may yet turn into a log.
        return (
            None
            if recognised and recognised.reader is self._bare_files and source.is_open_pipe
            else recognised
        )


def _is_archive(source: Source) -> bool:
    try:
        return is_archive(source.peek(TAR_BLOCK))
    except TraceError:
        return False  # Recognising it reports why.


def _was_replaced(file: RawFile) -> bool:
    return file.rewritten or not os.path.exists(file.path)
