"""Two texts of any kind in, one verdict out: a diff where there can be one, and the reason where not."""

from dataclasses import replace
from typing import NamedTuple

from irlens_tui.diff.by_name import pair_by_name
from irlens_tui.diff.caveats import caveats
from irlens_tui.diff.compare import compare
from irlens_tui.diff.document import Document
from irlens_tui.diff.result import Counts, Diff, Status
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
    damage: list[str] = []
    gaps: list[str] = []
    before, after = _load(old, raw, "old", damage, gaps), _load(new, raw, "new", damage, gaps)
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
    return Comparison(diff.status, before, after, diff, (*warnings, *caveats(diff)), damaged=bool(damage))


def count_texts(old: Text, new: Text) -> Counts:
    """The counts of `compare_texts`. Equal texts are not parsed, nor is what a pass left alone."""
    before, after = Document(old), Document(new)
    is_sound = not (old.warnings or new.warnings or before.damaged or after.damaged)
    if is_sound and before.language is after.language:
        if old.content == new.content and old.excerpt == new.excerpt:
            return Counts("same", 0, 0, 0)
        if by_name := pair_by_name(before, after):
            return by_name.counts
    return compare_texts(lambda: old, lambda: new).counts


def _stops_short(old: Document, new: Document) -> bool:
    """A golden file may be cut, and a new text may be cut like it. Any shorter, and a job died."""
    if new.parsed.ending != "partial":
        return False
    lines = new.text.content.count("\n")
    return old.parsed.ending == "whole" or lines < min(old.text.content.count("\n"), _GOLDEN_LINES)


def one_sided(text: LazyText | None, status: Status, raw: bool = False) -> Comparison:
    """A step that only one of two runs has: all of it is `added` or `removed`."""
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
