"""Chooses how two documents of one dialect are compared."""

from collections import Counter
from itertools import pairwise
from operator import attrgetter

from irlens_tui.diff.abridge import Abridged, abridge
from irlens_tui.diff.by_name import NamePairing, pair_by_name
from irlens_tui.diff.by_runs import mark_by_runs, may_be_misled, pair_edited_lines
from irlens_tui.diff.document import Document
from irlens_tui.diff.marks import Marks
from irlens_tui.diff.matching import NONE, Matching, reads_alike
from irlens_tui.diff.pair_units import pair_everything
from irlens_tui.diff.result import Change, Diff, Row
from irlens_tui.diff.rows import build_rows
from irlens_tui.diff.sequences import Aligner, similar_pairs
from irlens_tui.ir.parsed import Statement
from irlens_tui.model.progress import report_progress

_MAX_EDITS_IN_PLACE = 64
_TOLERATED_EXCESS = 1.1
"""How many times the lines of a line diff may be marked, before a second pairing is tried."""
_size = attrgetter("size")


def compare(old: Document, new: Document) -> Diff:
    """Compare two texts of one language."""
    if old.statements is new.statements:
        return _identity(old, new)
    if abridged := mark_abridged(old, new):
        texts, short_marks = abridged
        return _with_rows(_judge(texts.whole_matching(short_marks)))
    marks = mark(old, new)
    if marks.lacks_edits:
        pair_edited_lines(marks)
    return _with_rows(marks)


def mark_abridged(old: Document, new: Document) -> tuple[Abridged, Marks] | None:
    """Mark two modules without the definitions they share. Return None if the whole texts are needed."""
    if texts := abridge(old, new):
        marks = mark(texts.old.document, texts.new.document)
        if texts.speaks_for_the_whole(marks):
            return texts, marks
    return None


def mark(old: Document, new: Document) -> Marks:
    """Find what `compare` would mark, in the quickest way that suits the texts."""
    if by_name := pair_by_name(old, new):
        return _judge(by_name.matching(old, new))
    if new.dialect.is_paired_by_runs and (marks := mark_by_runs(old.reconciled(new), new.reconciled(old))):
        return min(_mark_by_structure(old, new), marks, key=_size) if may_be_misled(marks) else marks
    return _mark_by_structure(old, new)


def compare_by_name(old: Document, new: Document) -> Diff:
    """Compare two texts of any size whose names are known to have survived."""
    if old.outline and new.outline:
        return _with_rows(_judge(NamePairing(old.dialect, old.outline, new.outline).matching(old, new)))
    return compare_by_structure(old, new)


def compare_by_structure(old: Document, new: Document) -> Diff:
    """Compare without taking any name on trust, which means looking at every line."""
    return _with_rows(_mark_by_structure(old, new))


def _mark_by_structure(old: Document, new: Document) -> Marks:
    if new.dialect.is_verbatim:
        return _judge(_line_by_line(old, new))
    marks = _mark_statements(old.reconciled(new), new.reconciled(old))
    if marks.size and (old_flow := old.dialect.by_data_flow(old.parsed, new.parsed)):
        # The literal reading wins a tie: where no register was renamed, it is the more direct one.
        new_flow = new.dialect.by_data_flow(new.parsed, old.parsed) or new.parsed
        marks = min(marks, _mark_statements(old.read_as(old_flow), new.read_as(new_flow)), key=_size)
    return marks


def _mark_statements(old: Document, new: Document) -> Marks:
    """Pair the statements by structure. Where that may mark too much, try other ways and take the best."""
    edits = _edits_in_place(old, new)
    if edits is not None and (not edits or _cannot_be_moves(edits, old, new)):
        return _judge(_in_place(old, new))
    matching = Matching(old, new)
    pair_everything(matching)
    marks = _judge(matching)
    # Equal statements can tempt the structural pairing into a longer story than the plain one.
    is_all_in_place = not (marks.removed or marks.added or marks.displaced)
    if edits and 2 * len(edits) + is_all_in_place <= marks.size:
        marks = _judge(_in_place(old, new))
    if _marks_unedited_lines(marks):
        marks = min(marks, _judge(_led_by_equal_lines(old, new)), key=_size)
    if _inputs_by_first_use(old) != _inputs_by_first_use(new):
        matching = Matching(old, new)
        matching.orders_inputs = False
        pair_everything(matching)
        marks = min(marks, _judge(matching), key=_marked_ops)
    return marks


def _inputs_by_first_use(document: Document) -> list[int]:
    """List the positions of a graph's inputs, in the order in which its ops first read them."""
    if document.dialect.input_op is None:
        return []
    inputs = (statement for statement in document.statements if statement.op == document.dialect.input_op)
    positions = {statement.first_value: position for position, statement in enumerate(inputs)}
    read = dict.fromkeys(value for statement in document.statements for value in statement.operands)
    return [positions[value] for value in read if value in positions]


def _marked_ops(marks: Marks) -> int:
    """Count the marked statements, where the inputs that only moved count as one edit together."""
    old = marks.matching.old
    moved_inputs = sum(old.statements[i].op == old.document.dialect.input_op for i in marks.moved)
    return marks.size - 2 * max(0, moved_inputs - 1)


def _identity(old: Document, new: Document) -> Diff:
    statements = new.statements
    rows = [Row(at, at, Change.NOISE if s.key is None else Change.NONE) for at, s in enumerate(statements)]
    partners = [NONE if s.key is None else at for at, s in enumerate(statements)]
    return Diff(
        old, new, rows, old_partner=partners, new_partner=partners, value_partner=range(len(new.parsed.owner))
    )


def _marks_unedited_lines(marks: Marks) -> bool:
    """Say whether a line diff might mark clearly less. It marks at least the lines that one side lacks."""
    edited = marks.size - 2 * len(marks.moved)
    if not edited:
        return False
    sides = (marks.matching.old, marks.matching.new)
    old, new = ([s.text for s in side.statements if s.key is not None] for side in sides)
    if edited <= _TOLERATED_EXCESS * len(set(old).symmetric_difference(new)):  # A quick look is often enough.
        return False
    surplus = Counter(old)
    surplus.subtract(new)
    return edited > _TOLERATED_EXCESS * sum(map(abs, surplus.values()))


def _led_by_equal_lines(old: Document, new: Document) -> Matching:
    """Start from what a line diff keeps, so that a function with an unchanged header is its own partner."""
    matching = Matching(old, new)
    left, right = ([i for i, s in enumerate(side.statements) if s.key is not None] for side in (old, new))
    common = Aligner().common([old.statements[i].text for i in left], [new.statements[j].text for j in right])
    matching.suggested = {left[x]: right[y] for x, y in common}
    pair_everything(matching)
    if new.dialect.has_global_names:
        matching.pair_namesakes()
    return matching


def _judge(matching: Matching) -> Marks:
    report_progress("comparing lines")
    matching.pair_undeclared(range(len(matching.old.partner)))
    return Marks(matching)


def _with_rows(marks: Marks) -> Diff:
    matching = marks.matching
    return Diff(
        matching.old.document,
        matching.new.document,
        build_rows(marks),
        old_partner=matching.old.partner,
        new_partner=matching.new.partner,
        value_partner=matching.value_partner,
        coarse=matching.aligner.coarse,
    )


def _shape(document: Document) -> list[tuple[int, int]]:
    """List where the units start and end, counting only statements that are not noise."""
    rank = [0]
    for statement in document.statements:
        rank.append(rank[-1] + (statement.key is not None))
    return [(rank[unit.start], rank[unit.end]) for unit in document.parsed.units]


def _edits_in_place(old: Document, new: Document) -> list[tuple[Statement, Statement]] | None:
    """List the statements that differ if the nth is paired with the nth. Return None if that is unsound.

    Values are numbered in order, so under this pairing equal operands have equal numbers. A cut text is
    compared as far as it goes only if nothing differs up to there.
    """
    left = [statement for statement in old.statements if statement.key is not None]
    right = [statement for statement in new.statements if statement.key is not None]
    shorter = old if len(left) < len(right) else new
    if len(left) != len(right) and shorter.parsed.ending != "partial":
        return None
    edits = []
    for a, b in zip(left, right, strict=False):
        if not reads_alike(a, b) or list(a.operands) != list(b.operands):
            edits.append((a, b))
            if a.op == old.dialect.input_op and a.defs != b.defs:
                return None  # Another input in its place is no edit of this one.
        if a.first_value != b.first_value or len(edits) > _MAX_EDITS_IN_PLACE:
            return None
    old_shape = _shape(old)
    new_shape = _shape(new)
    if len(left) != len(right):
        start_alike = all(a[0] == b[0] for a, b in zip(old_shape, new_shape, strict=False))
        return [] if start_alike and not edits else None
    return edits if old_shape == new_shape else None


def _cannot_be_moves(edits: list[tuple[Statement, Statement]], old: Document, new: Document) -> bool:
    """Say whether no new statement of these edits reads like an old one. Then none was merely moved."""

    def with_operands(document: Document, statement: Statement) -> tuple[str | None, ...]:
        owner = document.parsed.owner
        return statement.key, *(document.statements[owner[value]].key for value in statement.operands)

    if old.parsed.undeclared or new.parsed.undeclared:  # Their numbers say nothing of which is which.
        return False
    if any(was.key != now.key for was, now in edits):
        return {was.key for was, _ in edits}.isdisjoint(now.key for _, now in edits)
    taken_away = {with_operands(old, was) for was, _ in edits}
    return taken_away.isdisjoint(with_operands(new, now) for _, now in edits)


def _in_place(old: Document, new: Document) -> Matching:
    matching = Matching(old, new)
    for unit, members in enumerate(zip(matching.old.members, matching.new.members, strict=False)):
        matching.pair_units(unit, unit)
        for i, j in zip(*members, strict=False):
            matching.pair(i, j)
    return matching


def _line_by_line(old: Document, new: Document) -> Matching:
    """Pair the lines as a plain diff does. Every pair is in order, so the result applies as a patch."""
    matching = Matching(old, new)
    left, right = ([statement.key or "" for statement in side.statements] for side in (old, new))
    common = matching.aligner.common(left, right)
    for (i, j), (next_i, next_j) in pairwise([(NONE, NONE), *common, (len(left), len(right))]):
        if i != NONE:
            matching.pair(i, j)
        if next_i > i + 1 and next_j > j + 1:
            for x, y in similar_pairs(left[i + 1 : next_i], right[j + 1 : next_j]):
                matching.pair(i + 1 + x, j + 1 + y)
    return matching
