"""Holds a diff's pairs against the source lines that the compiler recorded.

Pairing goes by likeness, so it can take an op for an edit of an unrelated one. Where the two come from
different lines of the user's program, the diff shows one removed and one added instead. The same lines stay
marked, so the counts do not change.
"""

from collections.abc import Iterator
from dataclasses import replace

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import EDITS, Change, Diff, Row
from irlens_tui.model.stack import best_frame

Origin = tuple[str, int]
"""A file and a line."""

_PAIRS_SAMPLED = 200
_MOST_SHIFTED = 0.05
"""The share of unchanged ops that may have another origin, before the source is taken as edited."""
_MIN_REPLACED = 0.8
"""The share of each side's ops that a translation replaces."""
_MIN_TRANSLATED_OPS = 4


def origin_of(document: Document, statement: int) -> Origin | None:
    frame = best_frame(document.frames(statement))
    if frame is None or not frame.line:
        return None
    return frame.file, frame.line


def share_their_source(diff: Diff) -> bool:
    """Say whether a line number means the same on both sides. Between two runs, an edit can shift them."""
    kept = [row for row in diff.rows if row.change is Change.NONE and diff.new.statements[row.new].op]
    located = 0
    shifted = 0
    for row in kept[:: 1 + len(kept) // _PAIRS_SAMPLED]:
        old = origin_of(diff.old, row.old)
        new = origin_of(diff.new, row.new)
        if old and new:
            located += 1
            shifted += old != new
    return shifted <= _MOST_SHIFTED * located


def without_false_pairs(diff: Diff) -> Diff:
    """Part the edits whose two ops come from different source lines, and every edit of a translation."""
    edits = {diff.pair_of(row) for row in diff.changes if row.change is Change.OP}
    translates = _is_translation(diff)
    if not (edits or translates) or not share_their_source(diff):
        return diff
    if translates:
        edits = {diff.pair_of(row) for row in diff.changes if row.change in EDITS}
        parted = {(old, new) for old, new in edits if origin_of(diff.old, old) or origin_of(diff.new, new)}
    else:
        parted = {(old, new) for old, new in edits if _contradict(diff, old, new)}
    old_partner = list(diff.old_partner)
    new_partner = list(diff.new_partner)
    for old, new in parted:
        old_partner[old] = NONE
        new_partner[new] = NONE
    rows = list(_rows_without(diff, parted))
    return replace(diff, rows=rows, old_partner=old_partner, new_partner=new_partner, translates=translates)


def _contradict(diff: Diff, old: int, new: int) -> bool:
    """Say whether the origins differ, unless the new op reads exactly what the old one read.

    A pass can give a replacement its operand's origin, as XLA does when it turns a reshape into a bitcast.
    """
    operands = [diff.value_partner[value] for value in diff.old.statements[old].operands]
    if operands and operands == list(diff.new.statements[new].operands):
        return False
    before = origin_of(diff.old, old)
    after = origin_of(diff.new, new)
    return bool(before and after and before != after)


def _is_translation(diff: Diff) -> bool:
    """Say whether the step wrote the same source lines in other ops, as from Dynamo's graph to AOT's."""
    rows = [row for row in diff.changes if row.change in (Change.OP, Change.REMOVED, Change.ADDED)]
    origins = []
    for document, replaced in ((diff.old, {row.old for row in rows}), (diff.new, {row.new for row in rows})):
        if len(replaced) < _MIN_TRANSLATED_OPS:
            return False
        ignored = ("", document.dialect.input_op)
        ops = [index for index, statement in enumerate(document.statements) if statement.op not in ignored]
        if len(replaced.intersection(ops)) < _MIN_REPLACED * len(ops):
            return False
        origins.append({origin_of(document, index) for index in ops} - {None})
    return not origins[0].isdisjoint(origins[1])


def _rows_without(diff: Diff, parted: set[tuple[int, int]]) -> Iterator[Row]:
    for row in diff.rows:
        if row.change not in EDITS or diff.pair_of(row) not in parted:
            yield row
            continue
        if row.old != NONE:
            yield Row(row.old, NONE, Change.REMOVED)
        if row.new != NONE:
            yield Row(NONE, row.new, Change.ADDED)
