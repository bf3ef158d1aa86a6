"""Lists the files below the user's folders, each once however many paths or links lead to it."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from irlens_tui.model.file_names import in_number_order
from irlens_tui.model.problem import Problem
from irlens_tui.storage.raw import Raw
from irlens_tui.storage.raw_file import RawFile, Stamp
from irlens_tui.storage.source import Source

_HIDDEN_BUT_READ = (".triton",)
"""Other hidden folders are environments, snapshots and caches of any size, so they are only named."""
_MAX_FILES_IN_HIDDEN = 1000


def _is_hidden(name: str) -> bool:
    return name.startswith(".") and name not in _HIDDEN_BUT_READ


class Folders:
    def __init__(self, follow: bool) -> None:
        self._follow = follow
        self._seen: set[str] = set()
        self.paths: list[str] = []
        self.hidden: dict[str, None] = {}
        """The hidden folders that were skipped, in order."""
        self._hidden_files: dict[str, Raw] = {}

    def first_sight(self, real_path: str) -> bool:
        is_new = real_path not in self._seen
        self._seen.add(real_path)
        return is_new

    def forget(self, real_path: str) -> None:
        """Forget a file, so that what is written there next counts as a new one."""
        self._seen.discard(real_path)

    def new_files(self) -> Iterator[RawFile | Problem]:
        for folder in self.paths:
            yield from self._list(folder, os.path.realpath(folder), set())

    def visible_members(self, members: Sequence[Source]) -> Iterator[Source]:
        """Yield the members of an archive that a listing of its unpacked folder would give."""
        top = os.path.commonpath([member.folder for member in members]) if members else ""
        for member in members:
            *folders, name = os.path.relpath(member.path, top).split(os.sep)
            depth = next((depth for depth, folder in enumerate(folders) if _is_hidden(folder)), None)
            if depth is None and not _is_hidden(name):
                yield member
            elif ".git" not in folders:
                self._hidden_files[member.path] = member.raw
                if depth is not None:
                    self.hidden[os.path.join(top, *folders[: depth + 1])] = None

    def hidden_files(self) -> Iterator[tuple[str, Raw]]:
        """List the hidden files, also in hidden folders too small to be an environment or a cache."""
        yield from self._hidden_files.items()
        for top in self.hidden:
            below = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
            paths = list(islice(below, _MAX_FILES_IN_HIDDEN + 1))
            if len(paths) <= _MAX_FILES_IN_HIDDEN:
                yield from ((path, RawFile(path)) for path in paths if os.path.isfile(path))

    def _list(self, folder: str, real: str, above: set[str]) -> Iterator[RawFile | Problem]:
        """List a folder. `above` has the real paths of those around it, since a link can lead back to one."""
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: in_number_order(entry.name))
        except OSError as error:
            yield Problem(folder, f"cannot be listed: {error.strerror}")
            return
        for entry in entries:
            if _is_hidden(entry.name):
                if entry.is_dir() and entry.name != ".git":
                    self.hidden[entry.path] = None
                elif entry.is_file():
                    self._hidden_files[entry.path] = RawFile(entry.path)
                continue
            target = os.path.realpath(entry.path) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
            if target in above or (entry.is_symlink() and not os.path.exists(target)):
                continue
            if entry.is_dir():
                yield from self._list(entry.path, target, above | {real})
            elif entry.is_file() and not self._is_unfinished(entry) and self.first_sight(target):
                try:
                    stamp = Stamp.of(entry.stat())
                except FileNotFoundError:  # The job has renamed it since the listing.
                    self.forget(target)
                else:
                    yield RawFile(entry.path, stamp)

    def _is_unfinished(self, entry: os.DirEntry[str]) -> bool:
        """Say whether a file is still to be renamed, as torch.profiler's `trace.json.tmp` is."""
        return self._follow and entry.name.endswith(".tmp")
