"""Judges a matching: which statements it leaves marked. That is enough to count them, and builds no rows."""

from collections.abc import Iterable

from irlens_tui.diff.matching import NONE, Matching, MatchSide
from irlens_tui.diff.result import Counts, MarkedLines, marked_lines
from irlens_tui.diff.sequences import increasing


class Marks:
    """A pair is known by its old statement."""

    def __init__(self, matching: Matching, doubtful: Iterable[int] | None = None) -> None:
        """Judge every pair, or only the `doubtful` ones if the caller has found all others unchanged."""
        self.matching = matching
        old = matching.old
        new = matching.new
        partner = old.partner
        unchanged = matching.unchanged
        if doubtful is None:
            doubtful = range(len(partner))
        self.edited = {i for i in doubtful if partner[i] != NONE and not unchanged(i, partner[i])}
        self.displaced = _out_of_order(old, new)
        """The pairs that are out of order, whether they are edited or not."""
        self.old_uncompared, self.new_uncompared = _beyond_cut(old, new)
        self.removed = _unpaired(old, self.old_uncompared)
        self.added = _unpaired(new, self.new_uncompared)
        self.lacks_edits = False
        """An edited line is still one removed and one added, which makes no difference to the counts."""

    @property
    def moved(self) -> set[int]:
        return self.displaced - self.edited

    @property
    def size(self) -> int:
        """Count the marked statements, on both sides together."""
        return len(self.removed) + len(self.added) + 2 * len(self.edited | self.displaced)

    @property
    def lines(self) -> MarkedLines:
        old = self.matching.old
        partner = old.partner
        return marked_lines(
            old.document,
            self.matching.new.document,
            removed=[*self.removed, *self.edited],
            added=[*self.added, *(partner[i] for i in self.edited)],
            moved=[(i, partner[i]) for i in self.moved],
        )

    @property
    def counts(self) -> Counts:
        """Count the changes between the two texts, which must not be equal."""
        return self.lines.counts("changed" if self.size else "cosmetic")


def _unpaired(side: MatchSide, uncompared: set[int]) -> list[int]:
    partner = side.partner
    return [i for members in side.members for i in members if partner[i] == NONE and i not in uncompared]


def _out_of_order(old: MatchSide, new: MatchSide) -> set[int]:
    """Find the fewest pairs without which each unit's others are in order."""
    partner = old.partner
    displaced: set[int] = set()
    for members in old.members:
        order = [partner[i] for i in members if partner[i] != NONE]
        if order != sorted(order):
            pairs = [(new.partner[j], j) for j in order]
            displaced.update(i for i, _ in set(pairs).difference(increasing(pairs)))
    return displaced


def _beyond_cut(old: MatchSide, new: MatchSide) -> tuple[set[int], set[int]]:
    """Find what each side has past the end of the other, if that one is cut."""
    old_is_cut = old.document.parsed.ending == "partial"
    new_is_cut = new.document.parsed.ending == "partial"
    if not (old_is_cut or new_is_cut):
        return set(), set()
    # A stray pair with something far beyond the cut is out of order, so it does not count as reaching there.
    in_order = increasing([pair for pair in enumerate(old.partner) if pair[1] != NONE])
    last_old, last_new = in_order[-1] if in_order else (NONE, NONE)
    old_tail = _unpaired_tail(old, last_old, new)
    new_tail = _unpaired_tail(new, last_new, old)
    old_beyond = set(old_tail[len(new_tail) :] if new_is_cut else ())
    new_beyond = set(new_tail[len(old_tail) :] if old_is_cut else ())
    return old_beyond, new_beyond


def _unpaired_tail(side: MatchSide, after: int, other: MatchSide) -> list[int]:
    """List the unpaired statements after a place, apart from the units that the other side has in full."""
    open_ended = [
        not unit or partner == NONE or other.is_cut(partner) or side.is_cut(unit)
        for unit, partner in enumerate(side.unit_partner)
    ]
    return [
        index
        for index in range(after + 1, len(side.statements))
        if side.partner[index] == NONE
        and side.statements[index].key is not None
        and open_ended[side.unit_of[index]]
    ]
