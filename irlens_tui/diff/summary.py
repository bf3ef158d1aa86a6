"""A diff in a few lines: the op counts that changed, and the edits, grouped."""

from collections import Counter
from collections.abc import Iterator

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import EDITS, Change, Diff, Row
from irlens_tui.diff.words import compact, edited_numbers


def op_counts(diff: Diff) -> list[str]:
    partial = " (in the part compared)" if diff.partial else ""
    return [f"{op} {old} → {new}{partial}" for op, (old, new) in diff.ops.items()]


def summarise(diff: Diff) -> list[str]:
    edits = Counter(
        (row.change in (Change.TYPE, Change.MOVED), _describe(diff, row))
        for row in diff.changes
        if row.new != NONE and (row.change in EDITS or row.change is Change.MOVED)
    )
    # Retyped and moved lines come last, since they say the least.
    ordered = sorted(edits.items(), key=lambda edit: (edit[0][0], -edit[1]))
    return op_counts(diff) + [f"{text} ×{count}" if count > 1 else text for (_, text), count in ordered]


def _describe(diff: Diff, row: Row) -> str:
    i, j = diff.pair_of(row)
    old_op = diff.old.statements[i].op
    new_op = diff.new.statements[j].op
    if row.change is Change.OP:
        return f"{old_op or 'a line'} became {new_op or 'another line'}"
    if row.change is Change.TYPE:
        return str(row.change.value)
    defs = diff.new.statements[row.new].defs
    if defs and not new_op and diff.new.dialect.is_alias(defs[0]):
        return f"{defs[0]}: definition changed"
    if not new_op:
        return "line moved" if row.change is Change.MOVED else "line edited"
    numbers = edited_numbers(diff, i, j) if row.change is Change.ATTRIBUTE else ""
    return f"{new_op}: {numbers or row.change.value}"


def changed_definitions(diff: Diff) -> Iterator[str]:
    """Yield the layout and type aliases that changed, as lines of a diff."""
    for row in diff.changes:
        for sign, document, index in (("-", diff.old, row.old), ("+", diff.new, row.new)):
            if index != NONE and any(map(document.dialect.is_alias, document.statements[index].defs)):
                yield f"{sign} {compact(document, index)}"
