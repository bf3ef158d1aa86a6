"""Keeps the cursor on the same code from one step to the next."""

from irlens_tui.ui.viewer.lines import Place
from irlens_tui.ui.viewer.sheet import Sheet


def carried_place(before: Sheet, place: Place, after: Sheet) -> Place | None:
    old = after.comparison.old
    new = after.comparison.new
    sides = [(True, new), (False, old if after.diff or after.links else None)]
    # Where both sheets have the same text, the place is exact.
    for spot in filter(None, (place, before.partner(place))):
        document = before.document(spot.on_new)
        for on_new, side_document in sides:
            if (
                side_document
                and side_document.statements
                and side_document.text.content == document.text.content
            ):
                index = spot.statement
                if side_document.dialect is not document.dialect:  # One of them is read raw.
                    index = side_document.parsed.at_line(document.statements[index].line)
                return Place(True, index) if on_new else after.on_new_side(Place(False, index))
    document = before.document(place.on_new)
    if new and new.statements and new.language is document.language:
        return Place(True, new.parsed.at_line(document.statements[place.statement].line))
    return None
