"""Notices that the job has been run again. It polls, because inotify sees nothing on NFS."""

from irlens_tui.storage.raw_file import RawFile

_FILES_PER_LOOK = 32


class Watch:
    def __init__(self) -> None:
        self._files: list[RawFile] = []
        self.outdated = False
        self._turn = 0

    def add(self, file: RawFile) -> None:
        file.start_watching()
        self._files.append(file)

    def look(self) -> None:
        """At the newest files, and at the others in turn: a folder that is refilled shows in any of them."""
        older = self._files[:-_FILES_PER_LOOK]
        self._turn = self._turn if self._turn < len(older) else 0
        chosen = [*self._files[-_FILES_PER_LOOK:], *older[self._turn : self._turn + _FILES_PER_LOOK]]
        # A file that was seen growing is looked at again next time, to see whether it has stopped.
        if not any(file.is_growing for file in chosen[_FILES_PER_LOOK:]):
            self._turn += _FILES_PER_LOOK
        if any(file.rewritten for file in self._files) or any(file.is_outdated() for file in chosen):
            self.outdated = True
