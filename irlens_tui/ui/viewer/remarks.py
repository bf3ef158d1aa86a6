"""What the viewer says about the cursor's line and value."""

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change
from irlens_tui.diff.words import compact
from irlens_tui.report.page import Margin, Parts
from irlens_tui.ui.viewer.lines import Line, Place
from irlens_tui.ui.viewer.sheet import Sheet

_SELF_EVIDENT = (Change.NONE, Change.ADDED, Change.REMOVED)


def paired_values(sheet: Sheet, place: Place | None, value: int | None) -> tuple[int, int]:
    """Return a value and its partner, as (old, new)."""
    if place is None or value is None:
        return NONE, NONE
    diff = sheet.diff
    if not place.on_new:
        return value, diff.value_partner[value] if diff else NONE
    partner = diff.new_partner[diff.new.parsed.owner[value]] if diff else NONE
    if diff is None or partner == NONE:
        return NONE, value
    olds = (old for old in diff.old.statements[partner].values if diff.value_partner[old] == value)
    return next(olds, NONE), value


def cursor_remark(sheet: Sheet, cursor: int, place: Place | None, value: int | None) -> Parts:
    line = sheet.lines[cursor]
    if place is None or line.caption:
        return [(sheet.advice(cursor), "faint")]
    if sheet.links:
        return [(sheet.links.description, "faint")]
    return [(_change(sheet, line, place), "faint"), (_alias_definition(sheet, place, value), "attribute")]


def finding_at(sheet: Sheet, place: Place | None, margins: tuple[Margin, Margin]) -> str:
    if place is None:
        return ""
    statement = sheet.document(place.on_new).statements[place.statement]
    return margins[place.on_new].warnings.get(statement.line, "")


def margin_remark(sheet: Sheet, place: Place | None, margins: tuple[Margin, Margin]) -> Parts:
    if place is None:
        return ()
    margin = margins[place.on_new]
    line = sheet.document(place.on_new).statements[place.statement].line
    return [(margin.remarks.get(line, margin.legend), "faint")] if margin.legend else ()


def _change(sheet: Sheet, line: Line, place: Place) -> str:
    row = line.row(place.on_new)
    if row is None or sheet.diff is None or row.change in _SELF_EVIDENT or sheet.diff.new.dialect.is_verbatim:
        return ""
    old, new = sheet.diff.pair_of(row)
    if NONE in (row.old, row.new) and NONE not in (old, new):
        moved = f"moved from line {sheet.diff.old.line_number(old)} to {sheet.diff.new.line_number(new)}"
        return f"{moved}  " if row.change is Change.MOVED else f"edited, and {moved}  "
    return f"{row.change.value}  "


def _alias_definition(sheet: Sheet, place: Place, value: int | None) -> str:
    """Return the definition of the alias under the cursor, or else of the line's last alias.

    The last one is usually the layout of the line's result.
    """
    document = sheet.document(place.on_new)
    statement = document.statements[place.statement]
    owner = document.parsed.owner
    # A name in a type may have no line of its own: nvFuser's extents first appear on some tensor.
    aliases = [
        v
        for name, v in zip(statement.uses, statement.operands, strict=True)
        if document.dialect.is_alias(name) and name in document.statements[owner[v]].defs[:1]
    ]
    if not aliases:
        return ""
    return compact(document, owner[value if value in aliases and value is not None else aliases[-1]])
