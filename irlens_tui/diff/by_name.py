"""The quick pairing, for a pass that keeps its names. It costs in proportion to the change.

A unit or value whose name both sides define is its own partner. So an equal line uses only values that pair
with themselves, and is unchanged without being looked at. What is left is paired as usual, in an extract.

Like any pairing, this cannot hide a change. But where names were handed out anew it would invent some, so at
any sign of that there is no result, and the structure decides.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import repeat

from irlens_tui.diff.document import Document
from irlens_tui.diff.extract import Extract, extracts
from irlens_tui.diff.matching import NONE, Matching
from irlens_tui.diff.pair_statements import pair_statements
from irlens_tui.diff.pair_units import pair_everything
from irlens_tui.diff.result import Counts
from irlens_tui.diff.sequences import IndexPair, increasing
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.outline import ENTRY, NotPlain, Outline, OutlineBlock
from irlens_tui.model.text import Text

MIN_CHARACTERS = 50_000
"""A shorter text is paired by its structure in a few milliseconds."""
_MIN_KEPT_NAMES = 0.25
"""The share of the smaller text's names that the other must have too."""


_last_pairing: list[tuple[tuple[str, str], "NamePairing | None"]] = []
"""The two texts that were paired last, and the result. A step is counted first, and then shown."""


def pair_by_name(old: Document, new: Document) -> "NamePairing | None":
    if len(new.text.content) < MIN_CHARACTERS or not new.dialect.has_lasting_names:
        return None
    if old.text.excerpt or new.text.excerpt:
        return None
    contents = (old.text.content, new.text.content)
    if known := [pairing for paired, pairing in _last_pairing if paired == contents]:
        return known[0]
    _last_pairing.clear()  # It holds two outlines, which are freed before the next ones are made.
    pairing = _pair_outlines(old.dialect, old.outline, new.outline)
    _last_pairing[:] = [(contents, pairing)]
    return pairing


def _pair_outlines(dialect: Dialect, old: Outline | None, new: Outline | None) -> "NamePairing | None":
    with suppress(NotPlain):
        if old and new and _keeps_names(old, new):
            pairing = NamePairing(dialect, old, new)
            return pairing if pairing.is_convincing() else None
    return None


def _keeps_names(old: Outline, new: Outline) -> bool:
    kept = 0
    for label in old.units.keys() & new.units.keys():
        before = old.units[label]
        after = new.units[label]
        if before.is_same(after):
            kept += before.size - 2
        elif shared := sum(map(after.offsets.__contains__, before.offsets)):
            kept += shared
        elif label != ENTRY:
            return False  # Not even an argument is left, so the name has gone to another unit.
    sizes = (sum([block.size - 2 for block in side.units.values()]) for side in (old, new))
    return kept >= _MIN_KEPT_NAMES * min(sizes)


class NamePairing:
    def __init__(self, dialect: Dialect, old: Outline, new: Outline) -> None:
        self._old_outline = old
        self._new_outline = new
        self._left, self._right = extracts(old, new)
        blank = Document(Text("", dialect.name))
        self._extracts = matching = Matching(
            blank.read_as(self._left.parsed), blank.read_as(self._right.parsed)
        )
        self._pair_extracts()
        kept = [(i, j) for i, j in enumerate(matching.old.partner) if j != NONE and matching.unchanged(i, j)]
        self._removed = set(range(len(matching.old.partner))).difference([i for i, _ in kept])
        self._added = set(range(len(matching.new.partner))).difference([j for _, j in kept])
        self._moved = self._count_moves()

    @property
    def counts(self) -> Counts:
        """Count the changes between the two texts, which must not be equal."""
        added = len(self._added) + sum(block.size - 1 for block in self._right.headers_only)
        removed = len(self._removed) + sum(block.size - 1 for block in self._left.headers_only)
        if added or removed or self._moved:
            return Counts("changed", added, removed, self._moved)
        return Counts("cosmetic", 0, 0, 0)

    def _pair_extracts(self) -> None:
        matching = self._extracts
        old = matching.old
        new = matching.new
        numbers = {block.label: unit for unit, block in enumerate(self._right.blocks, 1)}
        namesakes = [
            (unit, numbers[b.label]) for unit, b in enumerate(self._left.blocks, 1) if b.label in numbers
        ]
        matching.pair(0, 0)
        for old_unit, new_unit in namesakes:
            left = old.members[old_unit]
            right = new.members[new_unit]
            matching.pair(left[0], right[0])
            matching.pair(left[-1], right[-1])
            by_name = {new.statements[j].defs[0]: j for j in right[1:-1]}
            for i in left[1:-1]:
                if (j := by_name.get(old.statements[i].defs[0])) is not None:
                    matching.pair(i, j)
        if len(namesakes) < min(len(self._left.blocks), len(self._right.blocks)):
            pair_everything(matching, namesakes)
            return
        for old_unit, new_unit in namesakes:  # One side has no other unit, so there are none to pair.
            matching.pair_units(old_unit, new_unit)
            pair_statements(matching, old_unit, new_unit)

    def _edited_units(self) -> Iterator[tuple[int, OutlineBlock, OutlineBlock]]:
        """Yield the paired units that are not equal, each with its number in the old extract."""
        for unit, before in enumerate(self._left.blocks, 1):
            if (partner := self._extracts.old.unit_partner[unit]) != NONE:
                after = self._right.blocks[partner - 1]
                if not before.is_same(after):
                    yield unit, before, after

    def _partners(self, unit: int, before: OutlineBlock, after: OutlineBlock) -> list[int]:
        """List the partner's offset for each line of an edited unit. The extract knows those that differ."""
        old = self._extracts.old
        new = self._extracts.new
        partners = [NONE, *map(after.offsets.get, before.offsets, repeat(NONE)), NONE]
        for i in old.members[unit]:
            partners[old.statements[i].line] = (
                NONE if (j := old.partner[i]) == NONE else new.statements[j].line
            )
        return partners

    def _count_moves(self) -> int:
        old = self._extracts.old
        moved = 0
        for unit, before, after in self._edited_units():
            partners = self._partners(unit, before, after)
            order = [offset for offset in partners if offset != NONE]
            if order != sorted(order):
                pairs = [pair for pair in enumerate(partners) if pair[1] != NONE]
                edited = {old.statements[i].line for i in self._removed.intersection(old.members[unit])}
                moved += sum(offset not in edited for offset, _ in set(pairs).difference(increasing(pairs)))
        return moved

    def is_convincing(self) -> bool:
        if self.counts.status != "changed":
            return True
        return self._differs_under_any_names() and not self._reuses_names()

    def _differs_under_any_names(self) -> bool:
        """Say whether no renaming could explain the difference, since one keeps each unit's keys in order."""
        if self._old_outline.heading.key != self._new_outline.heading.key:
            return True
        sides = (self._left, self._right)
        old_size, new_size = (sum([block.size for block in side.blocks]) for side in sides)
        return old_size != new_size or _unit_keys(self._left) != _unit_keys(self._right)

    def _reuses_names(self) -> bool:
        """Say whether a marked line is unchanged under another name, while a namesake took its place."""
        matching = self._extracts
        old = matching.old
        new = matching.new
        added: dict[Hashable, int] = {
            (new.unit_of[j], new.statements[j].key, *new.statements[j].operands): j for j in self._added
        }
        suspects: defaultdict[int, set[str]] = defaultdict(set)
        for i in self._removed:
            statement = old.statements[i]
            unit = old.unit_of[i]
            j = added.get((old.unit_partner[unit], statement.key, *matching.translated(statement.operands)))
            if j is not None and j != old.partner[i]:
                for a, b in ((i, old.partner[i]), (new.partner[j], j)):
                    if NONE not in (a, b) and old.statements[a].defs == new.statements[b].defs:
                        suspects[unit].update(old.statements[a].defs)
        # Passes do this too, but then the name's users stay as they are. A renaming changes them all.
        return any(
            unit in suspects and not _mostly_kept_users(suspects[unit], before, after)
            for unit, before, after in self._edited_units()
        )

    def changed_lines(self) -> Iterator[IndexPair]:
        """Yield the old and new line, from 0, of each change other than a move. Either may be NONE."""
        old = self._extracts.old
        new = self._extracts.new
        old_lines = self._left.line_numbers()
        new_lines = self._right.line_numbers()
        for i in self._removed:
            yield old_lines[i], NONE if old.partner[i] == NONE else new_lines[old.partner[i]]
        yield from ((NONE, new_lines[j]) for j in self._added if new.partner[j] == NONE)
        yield from ((line, NONE) for line in self._left.lines_left_out())
        yield from ((NONE, line) for line in self._right.lines_left_out())

    def matching(self, old: Document, new: Document) -> Matching:
        """Extend the pairing of the extracts to the whole texts."""
        matching = Matching(old, new)
        matching.aligner = self._extracts.aligner
        old_start = self._old_outline.first_lines
        new_start = self._new_outline.first_lines
        old_unit = matching.old.unit_of
        new_unit = matching.new.unit_of
        matching.pair_units(0, 0)
        matching.pair(0, 0)
        for label, before in self._old_outline.units.items():
            after = self._new_outline.units.get(label)
            if after and after.is_same(before):
                matching.pair_equal_units(old_unit[old_start[before]], new_unit[new_start[after]])
        for unit, before, after in self._edited_units():
            i = old_start[before]
            j = new_start[after]
            matching.pair_units(old_unit[i], new_unit[j])
            for x, y in enumerate(self._partners(unit, before, after)):
                if y != NONE:
                    matching.pair(i + x, j + y)
        return matching


def _mostly_kept_users(names: set[str], before: OutlineBlock, after: OutlineBlock) -> bool:
    """Say whether most of the names are used, on both sides, by lines of one name."""
    old, new = (
        {
            (name, line.defs[0])
            for line in block.lines
            if not names.isdisjoint(line.uses)
            for name in line.uses
        }
        for block in (before, after)
    )
    return 2 * len(names.intersection([name for name, _ in old & new])) > len(names)


def _unit_keys(extract: Extract) -> Counter[Hashable]:
    return Counter(tuple([line.key for line in block.lines]) for block in extract.blocks)
