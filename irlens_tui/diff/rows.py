"""Turns a judged matching into rows: what kind of change each statement is, and what stands level with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat, zip_longest

from irlens_tui.diff.marks import Marks
from irlens_tui.diff.matching import NONE, Matching, MatchSide, reads_alike
from irlens_tui.diff.result import Change, Row
from irlens_tui.model.cancel import checkpoint


def build_rows(marks: Marks) -> list[Row]:
    """List the rows, with the units in the new side's order. A removed unit stays after its old neighbour."""
    old = marks.matching.old
    new = marks.matching.new
    old_all = _statements_by_unit(old)
    new_all = _statements_by_unit(new)
    placed: list[tuple[int, Sequence[Row]]] = []
    place_of_old: dict[int, int] = {}
    at = NONE
    for row in _unit_rows(marks, old_all[0], new_all[0]):
        at = max(at, row.new)
        placed.append((at, (row,)))
        if row.old != NONE and old.statements[row.old].key is not None:
            place_of_old[row.old] = at
    for unit in range(1, len(new_all)):
        checkpoint()
        partner = new.unit_partner[unit]
        old_part = old_all[partner] if partner != NONE else []
        placed.append((new_all[unit][0], _unit_rows(marks, old_part, new_all[unit])))
        if old_part:
            place_of_old[old_part[0]] = new_all[unit][0]
    removed = {old_all[unit][0]: unit for unit in range(1, len(old_all)) if old.unit_partner[unit] == NONE}
    at = NONE
    for index in sorted([*place_of_old, *removed]):
        at = place_of_old.get(index, at)
        if index in removed:
            placed.append((at, _unit_rows(marks, old_all[removed[index]], [])))
    placed.sort(key=lambda entry: entry[0])
    return [row for _, rows in placed for row in rows]


def _statements_by_unit(side: MatchSide) -> list[Sequence[int]]:
    outside = [index for index, unit in enumerate(side.unit_of) if not unit]
    return [outside, *(range(unit.start, unit.end) for unit in side.document.parsed.units)]


def _unit_rows(marks: Marks, old: Sequence[int], new: Sequence[int]) -> list[Row]:
    partner = marks.matching.old.partner
    displaced = marks.displaced
    edited = marks.edited
    if [partner[i] for i in old] == list(new) and edited.isdisjoint(old):  # Most units.
        return list(map(Row, old, new, repeat(Change.NONE)))
    rows: list[Row] = []
    from_x = 0
    from_y = 0
    for x, i in enumerate(old):
        j = partner[i]
        if j == NONE or i in displaced:
            continue
        y = from_y
        while new[y] != j:
            y += 1
        if x > from_x or y > from_y:
            rows += _gap_rows(marks, old[from_x:x], new[from_y:y])
        rows.append(Row(i, j, kind_of_edit(marks.matching, i, j) if i in edited else Change.NONE))
        from_x = x + 1
        from_y = y + 1
    return rows + _gap_rows(marks, old[from_x:], new[from_y:])


def _gap_rows(marks: Marks, old: Sequence[int], new: Sequence[int]) -> list[Row]:
    """Make the rows of the statements between two pairs in order: the old ones, the new ones, the noise."""
    rows = []
    old_noise = []
    new_noise = []
    side = marks.matching.old
    for i in old:
        if side.statements[i].key is None:
            old_noise.append(i)
        elif side.partner[i] != NONE:
            rows.append(Row(i, NONE, _kind_of_move(marks, i)))
        else:
            rows.append(Row(i, NONE, Change.UNCOMPARED if i in marks.old_uncompared else Change.REMOVED))
    side = marks.matching.new
    for j in new:
        if side.statements[j].key is None:
            new_noise.append(j)
        elif side.partner[j] != NONE:
            rows.append(Row(NONE, j, _kind_of_move(marks, side.partner[j])))
        else:
            rows.append(Row(NONE, j, Change.UNCOMPARED if j in marks.new_uncompared else Change.ADDED))
    for i, j in zip_longest(old_noise, new_noise, fillvalue=NONE):
        rows.append(Row(i, j, Change.NOISE))
    return rows


def _kind_of_move(marks: Marks, i: int) -> Change:
    if i not in marks.edited:
        return Change.MOVED
    edit = kind_of_edit(marks.matching, i, marks.matching.old.partner[i])
    # It moved too, so it must not be folded away with the changes of type.
    return Change.TYPE_AND_MOVE if edit is Change.TYPE else edit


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
