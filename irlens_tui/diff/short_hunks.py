"""Splits long hunks into ones that can be read at once and pasted."""

from collections.abc import Iterator

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import CONTEXT, QUIET, Change, Diff, Row

MAX_LINES = 46
"""As copied, where an edit takes two. With its headers that is about 50."""
_MIN_LINES = 8

_ANYWHERE, _AFTER_CHANGES, _AT_BLOCK, _AT_FUNCTION = range(4)
"""Places to split at, the worst first."""


def short_hunks(diff: Diff, skip_types: bool = False) -> list[range]:
    quiet = QUIET | {Change.TYPE} if skip_types else QUIET
    return [piece for hunk in diff.hunks(skip_types) for piece in _split(diff, hunk, quiet)]


def _split(diff: Diff, hunk: range, quiet: frozenset[Change]) -> Iterator[range]:
    rows = diff.shown
    start = hunk.start
    if sum(map(_height, rows[hunk.start : hunk.stop])) <= MAX_LINES:
        yield hunk
        return
    last_change = next(at for at in reversed(hunk) if rows[at].change not in quiet)
    while (cut := _next_cut(diff, start, last_change, quiet)) is not None:
        yield range(start, cut)
        start = cut
    yield range(start, hunk.stop)


def _next_cut(diff: Diff, start: int, last_change: int, quiet: frozenset[Change]) -> int | None:
    """Find the best place within reach that leaves a change on each side. A function's start always wins."""
    rows = diff.shown
    lines = 0
    best = (_ANYWHERE, start)
    has_change = has_op = False
    for at in range(start + 1, last_change + 1):
        before = rows[at - 1]
        lines += _height(before)
        has_change |= before.change not in quiet
        has_op = has_op or (before.change is not Change.TYPE and bool(_edited_op(diff, before)))
        if has_change and lines >= _MIN_LINES:
            kind = _boundary(diff, before, rows[at], quiet)
            if kind == _AT_FUNCTION and has_op:
                return at
            # Aliases and declarations alone would make a dull hunk.
            best = max(best, (kind if has_op else _ANYWHERE, at))
        if lines + _height(rows[at]) + CONTEXT > MAX_LINES and best[1] > start:
            return best[1]
    return None


def _height(row: Row) -> int:
    return 2 if row.change not in QUIET and NONE not in (row.old, row.new) else 1


def _boundary(diff: Diff, before: Row, row: Row, quiet: frozenset[Change]) -> int:
    document, index = (diff.new, row.new) if row.new != NONE else (diff.old, row.old)
    unit = document.parsed.unit_at(index)
    if unit and unit.start == index:
        return _AT_FUNCTION if unit.end > index + 1 else _ANYWHERE
    # `scf.for … {`, `^bb1:` and `loop.body:` open a block.
    if document.dialect.clean(document.statements[index].text[:1000]).rstrip().endswith(("{", ":")):
        return _AT_BLOCK
    return _AFTER_CHANGES if before.change in quiet else _ANYWHERE


def first_real_edit(diff: Diff, among: int) -> Row | None:
    """Pick among the first changes one to an op that computes, else to a constant, else to a type."""
    by_rank: dict[tuple[bool, bool], Row] = {}
    for row in diff.changes[:among]:
        if op := _edited_op(diff, row):
            by_rank.setdefault((row.change is Change.TYPE, op.endswith("constant")), row)
    return by_rank[min(by_rank)] if by_rank else None


def _edited_op(diff: Diff, row: Row) -> str:
    """Name the op that a row edits. Return "" for an alias, a declaration, or a line that is unedited."""
    if row.change in QUIET or row.change is Change.MOVED:
        return ""
    document, index = (diff.new, row.new) if row.new != NONE else (diff.old, row.old)
    op = document.statements[index].op
    unit = document.parsed.unit_at(index)
    is_declaration = op in ("placeholder", "parameter") or unit is None or unit.start == index
    return "" if is_declaration else op


def evenly_framed(diff: Diff, piece: range) -> range:
    """Give a piece as much context before as after, since `patch` takes less to mean an end of the file."""
    changes = [at for at in piece if diff.shown[at].change not in QUIET]
    context = min(changes[0] - piece.start, piece.stop - 1 - changes[-1])
    return range(changes[0] - context, changes[-1] + 1 + context)
