"""How a row's statements are shown: compact, with exactly the words that changed marked."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import EDITS, Change, Diff, Row
from irlens_tui.diff.sequences import Aligner
from irlens_tui.ir.dialect import Dialect

ColumnSpan = tuple[int, int]

MAX_ANALYSED_COLUMNS = 50_000
"""A longer line is shown as written, with one mark from its first difference to its last."""

_MAX_COLUMNS_FOR_OMISSIONS = 2000
"""The patterns backtrack, which took seconds on a line of 50,000 columns."""

_NUMBER = re.compile(r"(?<![\w.#])(-?(?:0x[0-9A-Fa-f]+|\d+\.?\d*(?:[eE][+-]?\d+)?|inf|nan))(?![\w.])")
"""`-1`, `1e-06` or `0xFF800000`, but no part of a word such as `f32`."""
_MAX_NUMBERS_NAMED = 2
_LETTERS = re.compile(r"[A-Za-z]+")
# The `.Tensor(` after `add`.
_CALLED = re.compile(r"(?:\.\w+)*\(")
# `64x32xf16` is `64`, `x`, `32`, `x` and `f16`, so that one changed size is marked alone.
_WORD = re.compile(r"\d+(?=x[\d?a-z!])|(?<=\d)x|\w+|\S")


class Shown(NamedTuple):
    text: str
    marks: tuple[ColumnSpan, ...] = ()


def compact(document: Document, index: int) -> str:
    text = _clean(document, index)
    if len(text) <= MAX_ANALYSED_COLUMNS:
        for pattern, replacement in document.dialect.boilerplate:
            text = pattern.sub(replacement, text)
    return text


def shortened(document: Document, index: int) -> Shown:
    """Return a statement as the screen shows it: compact, and with its types and layouts short."""
    text = compact(document, index)
    if len(text) > MAX_ANALYSED_COLUMNS:
        return Shown(text)
    (shown,) = _omit_unchanged(document.dialect, [Shown(_in_short_forms(document.dialect, text))])
    return shown


def _in_short_forms(dialect: Dialect, text: str) -> str:
    for pattern, replacement in dialect.short_forms:
        text = pattern.sub(replacement, text)
    return text


def _omit_unchanged(dialect: Dialect, sides: list[Shown]) -> list[Shown]:
    """Apply each of the dialect's omissions that would take no marked word from any side."""
    if any(len(side.text) > _MAX_COLUMNS_FOR_OMISSIONS for side in sides):
        return sides
    for pattern in dialect.omissions:
        if not any(pattern.search(side.text) for side in sides):
            continue
        omitted = [[match.span(pattern.groups) for match in pattern.finditer(side.text)] for side in sides]
        if not any(map(_overlaps_a_mark, sides, omitted)):
            sides = list(map(_without, sides, omitted))
    return sides


def _overlaps_a_mark(shown: Shown, spans: list[ColumnSpan]) -> bool:
    return any(start < last and first < end for start, end in spans for first, last in shown.marks)


def _without(shown: Shown, spans: list[ColumnSpan]) -> Shown:
    text = shown.text
    for start, end in reversed(spans):
        text = text[:start] + text[end:]

    def moved(column: int) -> int:
        return column - sum(end - start for start, end in spans if end <= column)

    return Shown(text, tuple((moved(first), moved(last)) for first, last in shown.marks))


def _clean(document: Document, index: int) -> str:
    statement = document.statements[index]
    as_written = statement.key is None or len(statement.text) > MAX_ANALYSED_COLUMNS
    return statement.text if as_written else document.dialect.clean(statement.text)


def value_spans(document: Document, index: int, text: str) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and value of each name in a shown text."""
    statement = document.statements[index]
    if len(text) > MAX_ANALYSED_COLUMNS or not (statement.defs or statement.uses):
        return
    used = dict(zip(statement.uses, statement.operands, strict=True))
    defined = dict(zip(statement.defs, statement.values, strict=True))
    spans = [span for span in document.dialect.value_spans(text) if span[2] in used or span[2] in defined]
    surplus = Counter([name for _, _, name in spans])
    for name in (*statement.defs, *statement.uses):
        surplus[name] -= 1
    for start, end, name in spans:
        # Without its boilerplate, an op can be spelled like a value: `add = add.Tensor(x, 1)`.
        if surplus[name] > 0 and _CALLED.match(text, end):
            surplus[name] -= 1
            continue
        # A name that is both defined and used here is defined where it first stands.
        if name in defined and name in used:
            yield start, end, defined.pop(name)
        elif name in defined:
            yield start, end, defined[name]
        elif name in used:
            yield start, end, used[name]


def show(diff: Diff, row: Row, short: bool = False) -> tuple[Shown | None, Shown | None]:
    """Return a row's old and new statement as they are shown, with None for a side that it lacks.

    `short` is for the screen. Whatever is copied or printed keeps its types and layouts in full.
    """
    if row.change not in EDITS:
        return _unmarked(diff.old, row.old, short), _unmarked(diff.new, row.new, short)
    old, new = _show_edit(diff, *diff.pair_of(row), short)
    if row.old == NONE:
        return None, new
    if row.new == NONE:
        return old, None
    return old, new


def _unmarked(document: Document, index: int, short: bool) -> Shown | None:
    if index == NONE:
        return None
    if short:
        return shortened(document, index)
    return Shown(compact(document, index))


def _show_edit(diff: Diff, i: int, j: int, short: bool) -> tuple[Shown, Shown]:
    whole = a, b = _clean(diff.old, i), _clean(diff.new, j)
    if max(len(a), len(b)) > MAX_ANALYSED_COLUMNS:
        return _mark_middle(a, b)
    for pattern, replacement in diff.new.dialect.boilerplate:
        if _same_boilerplate(pattern.findall(a), pattern.findall(b), diff, i, j):
            a = pattern.sub(replacement, a)
            b = pattern.sub(replacement, b)
    if a.strip() != b.strip() and a.replace(" ", "") == b.replace(" ", ""):
        return _mark_middle(a, b)  # Only spaces differ, as in `2*s0` and `2 * s0`.
    if short:
        dialect = diff.new.dialect
        marked = _mark(diff, i, j, _in_short_forms(dialect, a), _in_short_forms(dialect, b))
        old, new = _omit_unchanged(dialect, list(marked))
    else:
        old, new = _mark(diff, i, j, a, b)
    if old.marks or new.marks or (a, b) == whole:
        return old, new
    unabridged = _mark(diff, i, j, *whole)
    if short and not any(side.marks for side in unabridged):  # Only its place or its block has changed.
        return old, new
    return unabridged  # The change is in what was left out.


def is_layout_change(diff: Diff, row: Row) -> bool:
    """Say whether a row changed in nothing but the layouts of its tensors."""
    if row.change is not Change.TYPE:
        return False
    old, new = diff.pair_of(row)
    old_key = diff.old.statements[old].key or ""
    new_key = diff.new.statements[new].key or ""
    return diff.new.dialect.differ_only_in_layout(old_key, new_key)


def edited_numbers(diff: Diff, old: int, new: int) -> str:
    """Return `1e-06 → 1e-05` for a pair that differs in nothing but one or two numbers, and else ""."""
    before = _NUMBER.split(diff.old.statements[old].key or "")
    after = _NUMBER.split(diff.new.statements[new].key or "")
    if before[::2] != after[::2]:  # The numbers are at the odd places.
        return ""
    edits = [f"{was} → {now}" for was, now in zip(before[1::2], after[1::2], strict=True) if was != now]
    return ", ".join(edits) if len(edits) <= _MAX_NUMBERS_NAMED else ""


def _mark_middle(a: str, b: str) -> tuple[Shown, Shown]:
    from rapidfuzz.distance import Postfix, Prefix  # Importing it would slow every start.

    start = Prefix.similarity(a, b)
    tail = Postfix.similarity(a[start:], b[start:])
    return Shown(a, ((start, len(a) - tail),)), Shown(b, ((start, len(b) - tail),))


def _same_boilerplate(old: list[str], new: list[str], diff: Diff, i: int, j: int) -> bool:
    """Say whether it can be left out of both lines. Between two different ops, its count is no news."""
    other_op = diff.old.statements[i].op != diff.new.statements[j].op
    return old == new or (other_op and len({*old, *new}) == 1)


def _mark(diff: Diff, i: int, j: int, a: str, b: str) -> tuple[Shown, Shown]:
    old_values = [
        (start, end, (diff.value_partner[value],)) for start, end, value in value_spans(diff.old, i, a)
    ]
    new_values = [(start, end, (value,)) for start, end, value in value_spans(diff.new, j, b)]
    (old_spans, old_words) = _words(a, old_values)
    (new_spans, new_words) = _words(b, new_values)
    common = _common_words(old_words, new_words)
    old_marks = _unmatched(old_spans, {x for x, _ in common})
    new_marks = _unmatched(new_spans, {y for _, y in common})
    return Shown(a, old_marks), Shown(b, new_marks)


def _common_words(old: list[Hashable], new: list[Hashable]) -> list[tuple[int, int]]:
    """Pair equal words. `[1, 2]` to `[4, 1]` is two changed numbers, though the longest match keeps the 1."""
    if len(old) != len(new):
        return Aligner().common(old, new)
    in_place = [(at, at) for at, (x, y) in enumerate(zip(old, new, strict=True)) if x == y]
    changed = len(old) - len(in_place)
    if changed <= 2:  # The longest match leaves out at least one.
        return in_place
    longest = Aligner().common(old, new)
    return in_place if changed <= 2 * (len(old) - len(longest)) else longest


def _words(text: str, values: list[tuple[int, int, tuple[int]]]) -> tuple[list[ColumnSpan], list[Hashable]]:
    spans: list[ColumnSpan] = []
    words: list[Hashable] = []
    at = 0
    for start, end, value in [*values, (len(text), len(text), None)]:
        for match in _WORD.finditer(text, at, start):
            spans.append(match.span())
            words.append(match[0])
        if value is not None:
            spans.append((start, end))
            words.append(value)
        at = end
    return spans, words


def _unmatched(spans: list[ColumnSpan], matched: set[int]) -> tuple[ColumnSpan, ...]:
    marks: list[ColumnSpan] = []
    for at, (start, end) in enumerate(spans):
        if at not in matched:
            if marks and at - 1 not in matched:  # It goes on with the mark before.
                start = marks.pop()[0]
            marks.append((start, end))
    return tuple(marks)


class Respeller:
    """Writes old statements in the new side's names: a unified diff has room for one spelling."""

    CLASH = "′"
    """Follows an old name that has no partner, where the new side means something else by it."""

    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._new_names = {name for statement in diff.new.statements for name in statement.defs}

    def _is_named_after_new_op(self, value: int, partner: int) -> bool:
        """Say whether the new name would mislead, as in `rms_norm_quant = quant(x)` on the old line."""
        old = self._diff.old
        new = self._diff.new
        old_op = old.statements[old.parsed.owner[value]].op
        new_op = new.statements[new.parsed.owner[partner]].op
        if old_op == new_op:
            return False
        name, was, now = (
            set(_LETTERS.findall(text)) for text in (new.parsed.name_of(partner), old_op, new_op)
        )
        return bool(name & (now - was)) and old.parsed.name_of(value) != new.parsed.name_of(partner)

    def respell(self, index: int, shown: Shown) -> Shown:
        diff = self._diff
        pieces = []
        at = 0
        growth: list[ColumnSpan] = []
        for start, end, value in value_spans(diff.old, index, shown.text):
            written = shown.text[start:end]
            partner = diff.value_partner[value]
            if partner != NONE and not self._is_named_after_new_op(value, partner):
                spelled = diff.new.dialect.spell(diff.new.parsed.name_of(partner), written)
            else:
                clashes = diff.old.parsed.name_of(value) in self._new_names
                spelled = written + self.CLASH if clashes else written
            pieces += [shown.text[at:start], spelled]
            growth.append((end, len(spelled) - len(written)))
            at = end

        def moved(column: int) -> int:
            return column + sum(extra for end, extra in growth if end <= column)

        return Shown("".join(pieces) + shown.text[at:], tuple((moved(a), moved(b)) for a, b in shown.marks))
