"""Opens the inputs again after the job has rewritten them, and finds the way back to the user's place."""

import gc
import time
from collections.abc import Callable

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import MissingInput
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.session.settings import Resume
from irlens_tui.workspace.workspace import Workspace

_PAUSE_SECONDS = 0.1


class Reloader:
    def __init__(self, session: Session, replace: Callable[[Workspace, Resume | None], object]) -> None:
        self._session = session
        self._replace = replace
        self._reopening = session.tasks.new(awaited=True)

    def prepare(self) -> None:
        workspace = self._session.workspace
        if self._session.settings.follow and workspace.is_outdated():
            self._reopening.want(workspace, self._reopen, self._reopened)

    def reload(self) -> None:
        self._reopening.run(self._reopen, self._reopened)

    def _reopen(self) -> Workspace:
        """Open the inputs again. The old screen stays until there is a new one, or a reason why there is
        none.
        """
        gc.collect()  # A reading is full of cycles, and this program collects rarely.
        while True:
            try:
                fresh = self._session.workspace.reopened()
            except MissingInput:
                if not self._session.settings.follow:
                    raise
                _pause()
                continue
            if _has_content(fresh):
                return fresh

    def _reopened(self, fresh: Workspace) -> None:
        self._replace(fresh, self._session.resume())


def _has_content(fresh: Workspace) -> bool:
    """Wait until there is something to show. Return False if the input was rewritten again before that."""
    fresh.start()
    try:
        while fresh.is_empty() and not fresh.is_outdated():
            fresh.check_not_empty()
            _pause()
    finally:
        if fresh.is_empty():
            fresh.close()
    return not fresh.is_empty()


def _pause() -> None:
    time.sleep(_PAUSE_SECONDS)
    checkpoint()
