"""Pairs entries whose numbers mean nothing, such as Inductor's kernels: by content, likeness, then order."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from irlens_tui.diff.document import Document
from irlens_tui.diff.sequences import unique_pairs
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import Node
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import LazyText, Text
from irlens_tui.workspace.tree import Entry

_MOST_COMPARISONS = 20_000
"""Likeness compares each with each, at about a second for this many. Past it, order decides."""
_RENAMED_KERNEL_LIKENESS = 0.6
"""A kernel is named after its ops, so an edit can rename it. This much of its text must be left."""


class _Candidate:
    def __init__(self, entry: Entry) -> None:
        self.entry, self.name, self.stem = entry, entry.node.name, entry.node.stem

    @cached_property
    def content(self) -> int | None:
        text = self._text()
        return None if text is None else hash(text.content)

    def _text(self) -> Text | None:
        """With the stem for its own name. None if it is damaged, which comparing it reports."""
        checkpoint()
        try:
            read = _first_text(self.entry.node)
            text = read() if read else None
        except TraceError:
            return None
        return text and text._replace(content=text.content.replace(self.name, self.stem))

    @cached_property
    def statements(self) -> Counter[str]:
        """Without names and noise."""
        text = self._text()
        return Counter(s.key for s in Document(text).statements if s.key) if text else Counter()


def _first_text(node: Node) -> LazyText | None:
    """A container, such as an XLA module, goes by what was put into it."""
    if node.text or not node.children:
        return node.text
    return next((child.text for child in node.children() if isinstance(child, Node) and child.text), None)


def pair_by_text(old: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    """The old partner of each new entry that has one. All of them must have a stem."""
    if not old or not new:
        return {}
    pairs = _Pairs([*map(_Candidate, old)], [*map(_Candidate, new)])
    pairs.add_unique_stems()
    pairs.add_equal(lambda candidate: (candidate.name, candidate.content))
    pairs.add_equal(lambda candidate: (candidate.stem, candidate.content))
    for stem in dict.fromkeys(candidate.stem for candidate in pairs.new):
        pairs.add_most_alike(
            [c for c in pairs.old if c.stem == stem], [c for c in pairs.new if c.stem == stem]
        )
    pairs.add_equal(lambda candidate: candidate.stem)
    old_kernels = [candidate for candidate in pairs.old if candidate.entry.node.kind == "kernel"]
    new_kernels = [candidate for candidate in pairs.new if candidate.entry.node.kind == "kernel"]
    pairs.add_most_alike(old_kernels, new_kernels, _RENAMED_KERNEL_LIKENESS)
    return pairs.found


class _Pairs:
    def __init__(self, old: Sequence[_Candidate], new: Sequence[_Candidate]) -> None:
        self.old, self.new = dict.fromkeys(old), dict.fromkeys(new)
        """Those that have no partner yet, in order."""
        self.found: dict[Entry, Entry] = {}

    def _add(self, old: _Candidate, new: _Candidate) -> None:
        del self.old[old], self.new[new]
        self.found[new.entry] = old.entry

    def add_unique_stems(self) -> None:
        """Where each side has just one of a stem, no text need be read."""
        old, new = list(self.old), list(self.new)
        for x, y in unique_pairs([own.stem for own in old], [own.stem for own in new]):
            self._add(old[x], new[y])

    def add_equal(self, key: Callable[[_Candidate], Hashable]) -> None:
        waiting: defaultdict[Hashable, deque[_Candidate]] = defaultdict(deque)
        for old in self.old:
            waiting[key(old)].append(old)
        for new in list(self.new):
            if waiting[key(new)]:
                self._add(waiting[key(new)].popleft(), new)

    def add_most_alike(self, old: Sequence[_Candidate], new: Sequence[_Candidate], least: float = 0) -> None:
        comparisons = len(old) * len(new)
        if comparisons > _MOST_COMPARISONS or (comparisons == 1 and not least):
            return
        scored = [(_likeness(a, b), a, b) for b in new for a in old]
        # The sort is stable, so equally alike ones pair in order.
        for likeness, a, b in sorted(scored, key=lambda score: -score[0]):
            if likeness >= least and a in self.old and b in self.new:
                self._add(a, b)


def _likeness(old: _Candidate, new: _Candidate) -> float:
    """The share of their statements that both have, from 0 to 1."""
    checkpoint()
    shared = (old.statements & new.statements).total()
    return 2 * shared / max(1, old.statements.total() + new.statements.total())
