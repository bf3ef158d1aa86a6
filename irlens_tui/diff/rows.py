"""Turns a matching into rows: what kind of change each statement is, and what stands level with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat, zip_longest

from irlens_tui.diff.matching import NONE, Matching, MatchSide, reads_alike
from irlens_tui.diff.result import Change, Row
from irlens_tui.diff.sequences import increasing
from irlens_tui.model.cancel import checkpoint


def build_rows(matching: Matching) -> list[Row]:
    """List the rows, with the units in the new side's order. A removed unit stays after its old neighbour."""
    old = matching.old
    new = matching.new
    old_all = _statements_by_unit(old)
    new_all = _statements_by_unit(new)
    placed: list[tuple[int, Sequence[Row]]] = []
    place_of_old: dict[int, int] = {}
    at = NONE
    for row in _unit_rows(matching, old_all[0], new_all[0]):
        at = max(at, row.new)
        placed.append((at, (row,)))
        if row.old != NONE and old.statements[row.old].key is not None:
            place_of_old[row.old] = at
    for unit in range(1, len(new_all)):
        checkpoint()
        partner = new.unit_partner[unit]
        old_part = old_all[partner] if partner != NONE else []
        placed.append((new_all[unit][0], list(_unit_rows(matching, old_part, new_all[unit]))))
        if old_part:
            place_of_old[old_part[0]] = new_all[unit][0]
    removed = {old_all[unit][0]: unit for unit in range(1, len(old_all)) if old.unit_partner[unit] == NONE}
    at = NONE
    for index in sorted([*place_of_old, *removed]):
        at = place_of_old.get(index, at)
        if index in removed:
            placed.append((at, list(_unit_rows(matching, old_all[removed[index]], []))))
    placed.sort(key=lambda entry: entry[0])
    return _mark_beyond_cut(matching, [row for _, rows in placed for row in rows])


def _statements_by_unit(side: MatchSide) -> list[Sequence[int]]:
    outside = [index for index, unit in enumerate(side.unit_of) if not unit]
    return [outside, *(range(unit.start, unit.end) for unit in side.document.parsed.units)]


def _unit_rows(matching: Matching, old: Sequence[int], new: Sequence[int]) -> Iterator[Row]:
    partner = matching.old.partner
    if [partner[i] for i in old] == list(new) and all(map(matching.unchanged, old, new)):  # Most units.
        return map(Row, old, new, repeat(Change.NONE))
    return _aligned_rows(matching, old, new)


def _aligned_rows(matching: Matching, old: Sequence[int], new: Sequence[int]) -> Iterator[Row]:
    partner = matching.old.partner
    x = y = 0
    for i, j in increasing([(i, partner[i]) for i in old if partner[i] != NONE]):
        from_x = x
        from_y = y
        while old[x] != i:
            x += 1
        while new[y] != j:
            y += 1
        if x > from_x or y > from_y:
            yield from _gap_rows(matching, old[from_x:x], new[from_y:y])
        yield Row(i, j, Change.NONE if matching.unchanged(i, j) else kind_of_edit(matching, i, j))
        x = x + 1
        y = y + 1
    yield from _gap_rows(matching, old[x:], new[y:])


def _gap_rows(matching: Matching, old: Sequence[int], new: Sequence[int]) -> Iterator[Row]:
    def displaced(i: int, j: int) -> Change:
        if matching.unchanged(i, j):
            return Change.MOVED
        edit = kind_of_edit(matching, i, j)
        # It moved too, so it must not be folded away with the changes of type.
        return Change.TYPE_AND_MOVE if edit is Change.TYPE else edit

    noise: defaultdict[MatchSide, list[int]] = defaultdict(list)
    for side, indices in ((matching.old, old), (matching.new, new)):
        for index in indices:
            other = side.partner[index]
            if side.statements[index].key is None:
                noise[side].append(index)
            elif side is matching.old:
                yield Row(index, NONE, Change.REMOVED if other == NONE else displaced(index, other))
            else:
                yield Row(NONE, index, Change.ADDED if other == NONE else displaced(other, index))
    for i, j in zip_longest(noise[matching.old], noise[matching.new], fillvalue=NONE):
        yield Row(i, j, Change.NOISE)


def kind_of_edit(matching: Matching, i: int, j: int) -> Change:
    old = matching.old
    new = matching.new
    a = old.statements[i]
    b = new.statements[j]
    if a.op != b.op:
        return Change.OP
    before = matching.translated(old.document.data_operands(a))
    after = new.document.data_operands(b)
    if before != after:
        return Change.SWAPPED if Counter(before) == Counter(after) else Change.REWIRED
    if reads_alike(a, b) or old.untyped(a.key or "") == new.untyped(b.key or ""):
        return Change.TYPE if matching.translated(old.blocks(a)) == new.blocks(b) else Change.NESTED
    return Change.ATTRIBUTE


def _mark_beyond_cut(matching: Matching, rows: list[Row]) -> list[Row]:
    """Mark as not compared what one side has past the end of a side that is cut."""
    old = matching.old
    new = matching.new
    if "partial" not in (old.document.parsed.ending, new.document.parsed.ending):
        return rows
    # A stray pair with something far beyond the cut is out of order, so it does not count as reaching there.
    in_order = increasing([pair for pair in enumerate(old.partner) if pair[1] != NONE])
    last_old, last_new = in_order[-1] if in_order else (NONE, NONE)
    old_tail = _unpaired_tail(old, last_old, new)
    new_tail = _unpaired_tail(new, last_new, old)
    old_beyond = set(old_tail[len(new_tail) :] if new.document.parsed.ending == "partial" else ())
    new_beyond = set(new_tail[len(old_tail) :] if old.document.parsed.ending == "partial" else ())
    return [
        r._replace(change=Change.UNCOMPARED) if r.old in old_beyond or r.new in new_beyond else r
        for r in rows
    ]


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


def level_rows(rows: Sequence[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """Yield the row for the left column and for the right. Runs of one-sided rows share their height."""
    left: list[Row] = []
    right: list[Row] = []
    for row in rows:
        if row.new == NONE:
            left.append(row)
        elif row.old == NONE:
            right.append(row)
        else:
            if left or right:
                yield from zip_longest(left, right)
                left = []
                right = []
            yield row, row
    yield from zip_longest(left, right)
