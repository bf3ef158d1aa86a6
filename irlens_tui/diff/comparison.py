"""Two texts of any kind in, one verdict out: a diff where there can be one, and the reason where not."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from irlens_tui.dialects import PLAIN
from irlens_tui.dialects.fx.inputs import dynamo_inputs
from irlens_tui.dialects.mlir.bytecode import DIGEST
from irlens_tui.diff.by_name import pair_by_name
from irlens_tui.diff.by_runs import pair_edited_lines
from irlens_tui.diff.compare import compare, mark, mark_abridged
from irlens_tui.diff.document import Document
from irlens_tui.diff.marks import Marks
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.origins import without_false_pairs
from irlens_tui.diff.result import Change, Counts, Diff, Row, Status
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.text import LazyText, Text, has_hole

_GOLDEN_LINES = 2000
"""Where MaxText cuts its golden files."""


class Comparison(NamedTuple):
    status: Status
    old: Document | None
    new: Document | None
    diff: Diff | None = None
    warnings: tuple[str, ...] = ()
    damaged: bool = False

    @property
    def counts(self) -> Counts:
        return (self.diff.counts if self.diff else Counts(self.status))._replace(
            status=self.status, damaged=self.damaged
        )


def compare_texts(old: LazyText | None, new: LazyText | None, raw: bool = False) -> Comparison:
    comparison = _compare_texts(old, new, raw)
    if comparison.diff is None or raw:
        return comparison
    return comparison._replace(diff=without_false_pairs(comparison.diff))


def _compare_texts(old: LazyText | None, new: LazyText | None, raw: bool) -> Comparison:
    """Compare without reading the source locations, which have no say in the status or the counts."""
    damage: list[str] = []
    gaps: list[str] = []
    before = _load(old, raw, "old", damage, gaps)
    after = _load(new, raw, "new", damage, gaps)
    warnings = tuple(dict.fromkeys(damage + gaps))
    if before is None or after is None or before.damaged or after.damaged:
        return Comparison("unknown", before, after, None, warnings, damaged=bool(damage))
    if before.language is not after.language:
        return Comparison("lowered", before, after, None, warnings, damaged=bool(damage))
    diff = compare(before, after)
    if _stops_short(before, after):
        warnings += ("the new text stops short of the old one, so the rest is not compared",)
        return Comparison(
            "changed" if diff.changes else "unknown", before, after, diff, warnings, damaged=True
        )
    warnings += tuple(_caveats(diff))
    return Comparison(diff.status, before, after, diff, warnings, damaged=bool(damage))


def changed_lines(old: Document, new: Document) -> list[tuple[range, range]] | None:
    """List the old and new lines, from 0, of each change other than a move. That builds no rows.

    Return None if the texts are damaged or of two languages. `compare_texts` says more about those.
    """
    if not _are_sound(old, new):
        return None
    if abridged := mark_abridged(old, new):
        texts, marks = abridged
        return [(texts.old.whole_lines(was), texts.new.whole_lines(now)) for was, now in _lines_of(marks)]
    return None if _stops_short(old, new) else _lines_of(mark(old, new))


def _lines_of(marks: Marks) -> list[tuple[range, range]]:
    if marks.lacks_edits:
        pair_edited_lines(marks)
    before = marks.matching.old
    after = marks.matching.new
    return [
        *((before.statements[i].lines, after.statements[before.partner[i]].lines) for i in marks.edited),
        *((before.statements[i].lines, range(0)) for i in marks.removed),
        *((range(0), after.statements[j].lines) for j in marks.added),
    ]


def count_texts(old: Text, new: Text) -> Counts:
    """Return the counts of `compare_texts`. Equal texts are not parsed, nor is what a pass left alone."""
    before = Document(old)
    after = Document(new)
    if _are_sound(before, after):
        if old.content == new.content and old.excerpt == new.excerpt:
            return Counts("same", 0, 0, 0)
        if by_name := pair_by_name(before, after):
            return by_name.counts
        if abridged := mark_abridged(before, after):
            _, marks = abridged
            return marks.counts
        if old.content != new.content and not _stops_short(before, after):
            return mark(before, after).counts
    return _compare_texts(lambda: old, lambda: new, raw=False).counts


def _are_sound(old: Document, new: Document) -> bool:
    """Say whether two texts are of one language, and show no sign of damage."""
    is_damaged = old.text.warnings or new.text.warnings or old.damaged or new.damaged
    return not is_damaged and old.language is new.language


def _stops_short(old: Document, new: Document) -> bool:
    """Say whether the new text ends too early. It may be cut like a golden file; any shorter, a job died."""
    if new.parsed.ending != "partial":
        return False
    lines = new.text.content.count("\n")
    return old.parsed.ending == "whole" or lines < min(old.text.content.count("\n"), _GOLDEN_LINES)


def one_sided(text: LazyText | None, status: Status, raw: bool = False) -> Comparison:
    """Describe a step that only one of two runs has: all of it is `added` or `removed`."""
    damage: list[str] = []
    document = _load(text, raw, "new" if status == "added" else "old", damage, [])
    if document is None:
        return Comparison(status, None, None, None, tuple(damage), damaged=bool(damage))
    nothing = Document(Text("", document.text.dialect), raw)
    nothing.parsed = replace(nothing.parsed, ending="whole")
    old, new = (nothing, document) if status == "added" else (document, nothing)
    return Comparison(status, old, new, compare(old, new), tuple(damage), damaged=bool(damage))


def _load(text: LazyText | None, raw: bool, side: str, damage: list[str], gaps: list[str]) -> Document | None:
    if text is None:
        return None
    try:
        document = Document(text(), raw)
    except TraceError as error:
        (gaps if isinstance(error, NotRecorded) else damage).append(str(error))
        return None
    damage += document.text.warnings
    if has_hole(document.text.content):
        damage.append(f"the {side} text has a run of NUL bytes where a part is lost, so it is not compared")
    elif document.damaged:
        damage.append(f"the {side} text is incomplete (cut off), so it is not compared")
    return document


def _caveats(diff: Diff) -> Iterator[str]:
    """Yield a warning for each thing that the diff could not see, or had to assume."""
    old = diff.old
    new = diff.new
    if diff.partial:
        cut = [name for name, side in (("old", old), ("new", new)) if side.parsed.ending == "partial"]
        which = "both texts are" if len(cut) == 2 else f"the {cut[0]} text is"
        yield f"{which} cut off, so they are compared only as far as both go"
    if diff.coarse:
        yield "the texts differ too much for an exact alignment, so some unchanged lines may be marked"
    if new.language is PLAIN and diff.changes:
        yield "this is no known IR, so it is compared line by line, and renumbering counts as a change"
    if left_out := new.language.left_out(old.text.content):
        yield from (warning for warning in new.language.left_out(new.text.content) if warning in left_out)
    if diff.changes and all(_differs_only_in_bytecode(diff, row) for row in diff.changes):
        yield "the only difference is in a kernel's bytecode, which cannot be compared op by op"
    if new.dialect.name == "fx" and not diff.changes:
        yield from _renamed_inputs(diff)


def _differs_only_in_bytecode(diff: Diff, row: Row) -> bool:
    if row.change is not Change.ATTRIBUTE or NONE in (row.old, row.new):
        return False
    old = diff.old.statements[row.old].key or ""
    new = diff.new.statements[row.new].key or ""
    return DIGEST.sub("", old) == DIGEST.sub("", new)


def _renamed_inputs(diff: Diff) -> Iterator[str]:
    """Warn of inputs that are taken as renamed. A graph cannot show that another took their place."""
    names = zip(
        dynamo_inputs(diff.old.parsed).values(), dynamo_inputs(diff.new.parsed).values(), strict=False
    )
    if renamed := [f"{old} → {new}" for old, new in names if old != new]:
        yield f"these inputs are taken as renamed, not replaced: {', '.join(renamed)}"
