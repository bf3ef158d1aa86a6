"""The summary of two runs as text, JSON, Markdown and HTML."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape

from irlens_tui.analysis.summary.rows import Row, SectionName, remark
from irlens_tui.analysis.summary.summary import Summary
from irlens_tui.report.rewrites import fenced
from irlens_tui.terminal.safe_text import safe
from irlens_tui.workspace.tree import Entry

MOST_LINES = 25
_MOST_CAUSES = 6
_MOST_EFFECTS = 9
_MOST_DETAILS = 6
_TITLE_COLUMNS = 9


def fitted(summary: Summary, most_lines: int = MOST_LINES) -> dict[SectionName, list[Row]]:
    """Fold what there is no room for. The change gets the lines that the cause and the effect leave."""
    causes = _fit(summary.sections["cause"], min(_MOST_CAUSES, most_lines // 3))
    effects = _fit(summary.sections.get("effect", ()), min(_MOST_EFFECTS, most_lines * 3 // 8))
    changes = _fit(summary.sections["change"], most_lines - _height(causes) - _height(effects))
    sections: dict[SectionName, list[Row]] = {"cause": causes, "change": changes, "effect": effects}
    return {name: rows for name, rows in sections.items() if rows}


def _height(rows: Sequence[Row]) -> int:
    return sum(1 + len(row.details) for row in rows)


def _fit(rows: Sequence[Row], room: int) -> list[Row]:
    """Fit rows into some lines. The closing remarks stay, since they say what is unknown."""
    rows = [_joined(row) for row in rows]
    wanted = min(len(rows[0].details), room // 3) if rows else 0
    if len(rows) > room - wanted:
        closing = 0
        while closing < room // 3 and rows[-1 - closing].kind in ("", "same", "unknown"):
            closing += 1
        shown = room - wanted - closing - 1
        hidden = rows[shown : len(rows) - closing]
        rows[shown : len(rows) - closing] = [_more(hidden)]
    # Each row in turn gets one more line for its details, and the first row gets its share beforehand.
    lines = [wanted, *[0] * (len(rows) - 1)]
    for limit in range(1, _MOST_DETAILS + 1):
        for at, row in enumerate(rows):
            if lines[at] < min(limit, len(row.details)) and len(rows) + sum(lines) < room:
                lines[at] += 1
    return [_with_details(row, count) for row, count in zip(rows, lines, strict=False)]


def _joined(row: Row) -> Row:
    """Put a lone rewrite on the line of its step, and likewise a lone final text."""
    if len(row.details) != 1 or row.details[0].kind not in ("rewrite", "code"):
        return row
    return row.details[0]._replace(text=f"{row.text}: {row.details[0].text}")


def _more(rows: Sequence[Row]) -> Row:
    return remark(f"and {len(rows):,} more", [_with_details(row, 0) for row in rows])


def _with_details(row: Row, lines: int) -> Row:
    if len(row.details) <= lines:
        return row
    if lines == 0:
        return row._replace(details=(), folded=[*row.details, *row.folded])
    if lines == 1:
        first, *rest = row.details
        return row._replace(
            details=[first._replace(text=f"{first.text} (and {len(rest):,} more)", folded=rest)]
        )
    return row._replace(details=[*row.details[: lines - 1], _more(row.details[lines - 1 :])])


def _lines(summary: Summary, most_lines: int) -> Iterator[tuple[str, Row]]:
    """Yield each line's title and indentation, and its row."""
    for section, rows in fitted(summary, most_lines).items():
        title = section.title()
        for row in rows:
            yield title.ljust(_TITLE_COLUMNS), row
            yield from ((" " * (_TITLE_COLUMNS + 2), detail) for detail in row.details)
            title = ""


def summary_lines(summary: Summary, most_lines: int = MOST_LINES) -> list[str]:
    return [safe(lead + row.text) for lead, row in _lines(summary, most_lines)]


def summary_markdown(summary: Summary) -> str:
    """Fence the summary, so that nothing from a trace is read as markup or as a mention."""
    return fenced("".join(f"{line}\n" for line in summary_lines(summary))) + "\n"


def summary_html(summary: Summary, anchor_of: Callable[[Entry], str | None]) -> str:
    """Link each row to the diff of its step, if the page has that."""
    lines = []
    for lead, row in _lines(summary, MOST_LINES):
        text = escape(safe(row.text))
        if anchor := row.entry and anchor_of(row.entry):
            text = f'<a href="#{anchor}">{text}</a>'
        lines.append(f"<strong>{lead}</strong>{text}\n")
    return f'<pre class="why">{"".join(lines)}</pre>\n'


def summary_records(summary: Summary) -> Iterator[Mapping[str, object]]:
    """Yield every row but the remarks, also those that the text has no room for."""
    for section, rows in summary.sections.items():
        for row in rows:
            members = row.folded if row.kind in ("same", "unknown") else [row, *row.details]
            yield from (_record(section, member) for member in members if member.kind)


def _record(section: SectionName, row: Row) -> Mapping[str, object]:
    return {
        "section": section,
        "kind": row.kind,
        "name": row.name,
        "old": row.old,
        "new": row.new,
        "id": row.entry.id if row.entry else None,
        "file": row.file,
        "line": row.line,
        "text": row.text,
    }
