"""The entries that match the tree's filter, as they are found."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from irlens_tui.ui.session.session import Session
from irlens_tui.workspace.tree import Entry

_MAX_MATCHES = 2000


class TreeFilter:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._task = session.tasks.new()
        self.matches: set[Entry] = set()
        self.above_matches: set[Entry] = set()

    @property
    def awaits_first_match(self) -> bool:
        return self._task.running and not self.matches

    @property
    def caveat(self) -> str:
        """Return what the title adds if there may be more matches."""
        if self._task.running:
            return "…"
        return f" (first {_MAX_MATCHES})" if len(self.matches) >= _MAX_MATCHES else ""

    def start(self, words: Sequence[str], changed: Callable[[Entry | None], object]) -> None:
        """Start a search. `changed` is called for each batch of matches, at first with the first match."""

        def add_matches(entries: list[Entry]) -> None:
            first = None if self.matches else entries[0]
            self.matches.update(entries)
            self.above_matches.update(above for entry in entries for above in entry.lineage()[:-1])
            changed(first)

        self.matches = set()
        self.above_matches = set()
        self._task.cancel()
        if words:
            self._task.stream(lambda: islice(self._search(words), _MAX_MATCHES), add_matches, self._ended)

    def _search(self, words: Sequence[str]) -> Iterator[Entry]:
        """Yield the matching entries. What lies below a match is shown with it, so it is not yielded."""
        below_match = None
        for entry in self._session.workspace.tree.walk(release=True):
            if below_match and entry.id.startswith(below_match):
                continue
            said = " ".join(
                (entry.id, entry.label, self._session.labels.of(entry), *entry.node.marks)
            ).lower()
            if all(word in said for word in words):
                below_match = f"{entry.id}/"
                entry.keep()
                yield entry

    def _ended(self, failure: str) -> None:
        if failure:
            self._session.say(failure)
