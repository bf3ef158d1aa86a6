"""What the commands and the browser work on: one run, or two side by side."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.result import Counts
from irlens_tui.model.cancel import Cancelled, cancelled_by
from irlens_tui.model.failure import report_failure
from irlens_tui.model.problem import Problem
from irlens_tui.storage.raw import Spool
from irlens_tui.storage.source import Source
from irlens_tui.workspace.count_cache import CountCache
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.pairing import like_step
from irlens_tui.workspace.pairs import Basis, Pair
from irlens_tui.workspace.tree import Entry, Tree

_PREVIEWS_KEPT = 3


class Health(NamedTuple):
    problems: list[Problem]
    total: int
    """Of all problems, also those past the limit of the list."""
    damaged: bool
    refused: bool
    """A file that the user named could not be opened."""


def _with_texts(pair: Pair) -> object:
    """Return what a comparison depends on. A growing trace can give an entry another text."""
    return pair, pair.old_text, pair.entry.node.text


class Workspace(ABC):
    has_two_runs = False
    has_two_trees = False
    """Two runs that are more than one text each."""

    def __init__(self, paths: Sequence[str], tree: Tree, count_cache: CountCache) -> None:
        self.paths = paths
        self.tree = tree
        self.facts = tree.facts
        self.count_cache = count_cache
        self._stop = threading.Event()
        self._previewed: deque[tuple[object, Comparison]] = deque(maxlen=_PREVIEWS_KEPT)

    @abstractmethod
    def read(self) -> "Workspace":
        """Read everything now. Raises TraceError if there is nothing to show."""

    def read_batch(self) -> bool:
        """Read a little, on this thread, and say whether there is more. `read` finishes the job."""
        return False

    def start(self) -> None:
        """Read in the background until `close`."""

        def run() -> None:
            try:
                with cancelled_by(self._stop):
                    self._read_in_background()
            except Cancelled:
                return
            except Exception as error:  # The screen stays up, and says why nothing more arrives.
                self._give_up(report_failure(error, ", ".join(self.paths)))

        threading.Thread(target=run, daemon=True).start()

    @abstractmethod
    def _read_in_background(self) -> None: ...

    @abstractmethod
    def _give_up(self, reason: str) -> None: ...

    def close(self) -> None:
        self._stop.set()
        self.count_cache.save()

    @abstractmethod
    def subscribe(self, changed: Callable[[], None]) -> None:
        """Have `changed` called, on any thread, when the tree, the facts or the progress change."""

    @abstractmethod
    def pause(self, seconds: float) -> None:
        """Leave the interpreter to the user's key press for a moment."""

    @abstractmethod
    def request_rank(self, key: Hashable | None = None, wait: bool = False) -> None:
        """Have a rank read next; or all of them. With `wait`, it is read on this thread."""

    @abstractmethod
    def is_reading(self) -> bool: ...

    @abstractmethod
    def is_live(self) -> bool:
        """Say whether more may be written to the input."""

    @abstractmethod
    def is_outdated(self) -> bool:
        """Say whether an input was rewritten on disk."""

    @abstractmethod
    def reopened(self) -> "Workspace":
        """Open the same inputs as they are now, unread. Raise TraceError if they cannot be read twice."""

    def runs(self) -> Sequence["Workspace"]:
        """Return this workspace alone or, if it has two runs, the old one and the new."""
        return [self]

    def has_rows(self, test: Callable[[Facts], bool]) -> bool:
        """Say whether the facts of any of its runs pass the test."""
        return self.facts.passes(test)

    def spools(self) -> Sequence[Spool]:
        """Return the copies of the pipes that its runs read."""
        return [spool for run in self.runs() for spool in run.spools()]

    def left_out(self) -> Sequence[Source]:
        """List the files in its folders that are hidden or were not recognised."""
        return ()

    @abstractmethod
    def unread_ranks(self) -> int: ...

    @abstractmethod
    def progress(self) -> float: ...

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def is_empty(self) -> bool: ...

    @abstractmethod
    def check_not_empty(self) -> None:
        """Raise TraceError, with the likeliest cause, once it is certain that nothing will be shown."""

    def pair(self, entry: Entry, basis: Basis | None = None) -> Pair:
        """Choose what an entry is shown against. A pin gives its pipeline's like step, or else itself."""
        basis = basis or Basis()
        if basis.pinned and basis.pinned is not entry:
            return Pair(like_step(self.tree, entry, basis.pinned) or basis.pinned, entry)
        return self._default_pair(entry) if basis.other_run else self.step_pair(entry)

    def counts(self, entry: Entry, basis: Basis | None = None) -> Counts:
        """Return what `pair(…).compare().counts` would, at far less cost."""
        return self.count_cache.count(self.pair(entry, basis))

    def preview(self, pair: Pair) -> Comparison:
        """Compare a pair that may be shown next. The next `compare` can use the result."""
        comparison = pair.compare()
        if comparison.status == "changed":
            self._previewed.append((_with_texts(pair), comparison))
        return comparison

    def compare(self, pair: Pair, raw: bool) -> Comparison:
        """Compare a pair to show it."""
        previews = [comparison for key, comparison in list(self._previewed) if key == _with_texts(pair)]
        self._previewed.clear()
        return previews[0] if previews and not raw else pair.compare(raw)

    def _default_pair(self, entry: Entry) -> Pair:
        return self.step_pair(entry)

    @abstractmethod
    def step_pair(self, entry: Entry) -> Pair:
        """Pair a step with its base in its own run."""

    def span_start(self, entry: Entry) -> Entry | None:
        """Return the step's base if unrecorded passes since then may have made the step's changes."""
        if not entry.node.input.spans_passes:
            return None
        # A walk that reads ahead may have released the base by now.
        for above in entry.lineage()[:-1]:
            self.tree.children(self.tree.get(above.node.key) or above)
        return self.blame_pair(entry).old

    def blame_pair(self, entry: Entry) -> Pair:
        """Pair a step with the one just before it, so that the diff holds only what this step itself did."""
        before = self.tree.get(entry.node.input.previous_step)
        return Pair(before, entry) if before else self.step_pair(entry)
