"""One self-contained page of side-by-side diffs. It has no script, and loads nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from irlens_tui.analysis.unknowns import begins_pipeline
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import QUIET, UNCHANGED, Change, Diff, Row, Status
from irlens_tui.diff.rewrites.excerpts import folded
from irlens_tui.diff.rewrites.grouping import Rewrites
from irlens_tui.diff.rewrites.wording import heading, moves_heading
from irlens_tui.diff.rows import level_rows
from irlens_tui.diff.summary import op_counts
from irlens_tui.diff.words import Shown, show
from irlens_tui.model.wording import plural
from irlens_tui.report.rewrites import headings
from irlens_tui.report.steps import ComparedPair
from irlens_tui.report.unified import sign_of
from irlens_tui.report.verdict import verdict
from irlens_tui.terminal.safe_text import safe
from irlens_tui.workspace.tree import Entry

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LARGEST_LISTED = 10
_STATUS_WORDS = {"same": "unchanged", "cosmetic": "unchanged", "unknown": "not compared"}


def _text(text: str) -> str:
    return escape(safe(text))


class _Row(NamedTuple):
    link: str
    verdict: str
    top_rewrite: str
    changed_lines: int
    size: int
    status: Status
    is_quiet: bool
    section: str


class HtmlPage:
    """Each diff is rendered as it comes, so that the texts need not be held."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._rows: list[_Row] = []
        self._anchors: dict[Entry, str] = {}

    def add(self, compared: ComparedPair) -> None:
        comparison = compared.comparison
        anchor = f"step-{len(self._rows) + 1}"
        rewrites = compared.rewrites()
        counts = comparison.counts
        said = _text(verdict(comparison, rewrites if rewrites and rewrites.repeat else None))
        name = _text(compared.new or compared.old or "")
        notes = "".join(
            f'<p class="note">{_text(note)}</p>' for note in (compared.note, *comparison.warnings) if note
        )
        body = "".join(_step(rewrites, compared)) if rewrites else ""
        is_start = compared.is_step and begins_pipeline(compared.entry) and not comparison.damaged
        above, _, short = name.rpartition("/")
        link = f'<a href="#{anchor}" title="{name}">{short}</a> <small>{above.rpartition("/")[2]}</small>'
        section = f'<section id="{anchor}"><h2>{name} <small>{said}</small></h2>{notes}{body}</section>\n'
        self._anchors[compared.entry] = anchor
        self._rows.append(
            _Row(
                link=link,
                verdict=counts.brief,
                top_rewrite=_text(headings(rewrites, 1)[0]) if rewrites and rewrites.found else "",
                changed_lines=(counts.added or 0) + (counts.removed or 0),
                size=len(comparison.new.statements) if comparison.new else 0,
                status=comparison.status,
                is_quiet=(is_start or comparison.status in UNCHANGED) and not comparison.warnings,
                section=section,
            )
        )

    def anchor_of(self, entry: Entry) -> str | None:
        return self._anchors.get(entry)

    def html(self, summary: str = "") -> str:
        """Return the page. `summary` is the HTML that leads a page of two runs."""
        style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
        body = "".join(row.section for row in self._rows)
        if len(self._rows) > 1:
            body = self._overview(lists_largest=not summary)
        return (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f'<meta name="viewport" content="width=device-width"><title>{_text(self._title)}</title>'
            f"<style>\n{style}</style></head>\n"
            f"<body><h1>{_text(self._title)}</h1>\n{summary}{body}</body></html>\n"
        )

    def _overview(self, lists_largest: bool) -> str:
        rows = self._rows
        statuses = Counter(_STATUS_WORDS.get(row.status, row.status) for row in rows)
        counted = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        parts = [f"<p>{plural(len(rows), 'step')}: {counted}.</p>"]
        if lists_largest and (largest := _largest(rows)):
            parts.append(f"<h2>Changed the most</h2>{_index(largest)}")
        parts.append(f"<details><summary>Every step, in order</summary>{_index(rows)}</details>")
        parts += [row.section for row in rows if not row.is_quiet]
        if quiet := [row.section for row in rows if row.is_quiet]:
            summary = f"{plural(len(quiet), 'step')} with no change to show"
            parts.append(f"<details><summary>{summary}</summary>{''.join(quiet)}</details>")
        return "\n".join(parts)


def _largest(rows: Sequence[_Row]) -> list[_Row]:
    changed = [row for row in rows if row.changed_lines]
    return sorted(changed, key=lambda row: -row.changed_lines)[:_LARGEST_LISTED]


def _index(rows: Sequence[_Row]) -> str:
    most = max(1, *(row.size for row in rows))
    cells = (
        f'<tr class="{"quiet" if row.is_quiet else ""}"><td>{row.link}</td>'
        f'<td><meter value="{row.size}" max="{most}" title="{row.size:,} lines"></meter></td>'
        f"<td>{row.verdict}</td><td>{row.top_rewrite}</td></tr>"
        for row in rows
    )
    titles = "<tr><th>step</th><th>size</th><th>lines</th><th>commonest rewrite</th></tr>"
    return f'<table class="index">{titles}{"".join(cells)}</table>'


def _step(rewrites: Rewrites, compared: ComparedPair) -> Iterator[str]:
    """Yield a step's HTML. Rewrites that repeat come first, and the full diff is folded behind them."""
    diff = rewrites.diff
    if rewrites.repeat:
        yield from _table(compared, _rewrite_rows(rewrites), "diff folded")
        yield _summary(op_counts(diff))
        yield "<details><summary>The full diff</summary>"
        yield from _table(compared, _hunk_rows(diff))
        yield "</details>"
    else:
        yield _summary(headings(rewrites), "rewrites")
        yield _summary(op_counts(diff))
        yield from _table(compared, _hunk_rows(diff))


def _summary(lines: Iterable[str], kind: str = "summary") -> str:
    items = "".join(f"<li>{_text(line)}</li>" for line in lines)
    return f'<ul class="{kind}">{items}</ul>' if items else ""


def _table(compared: ComparedPair, rows: Iterable[str], kind: str = "diff") -> Iterator[str]:
    sides = (("old", compared.old), ("new", compared.new))
    titles = (f'<th colspan="3">{side}: {_text(name or "(absent)")}</th>' for side, name in sides)
    yield f'<table class="{kind}"><colgroup>' + '<col class="n"><col class="s"><col>' * 2 + "</colgroup>"
    yield f"<tr>{''.join(titles)}</tr>\n"
    yield from rows
    yield "</table>"


def _rewrite_rows(rewrites: Rewrites) -> Iterator[str]:
    diff = rewrites.diff
    for rewrite in rewrites.found:
        times, title, origin, varying = map(_text, heading(diff, rewrite))
        yield _across("rewrite", f"<strong>{times}  {title}</strong>   {origin}   <em>{varying}</em>")
        excerpts, rest = folded(rewrite)
        for excerpt in excerpts:
            if excerpt.caption:
                yield _across("gap", f"<em>{excerpt.caption}</em>")
            yield from _code_rows(diff, excerpt.rows)
        if rest:
            yield _across("gap", f"⋯ {rest}")
    if diff.moved_lines:
        yield _across("rewrite", f"<strong>{moves_heading(diff)}</strong>")


def _hunk_rows(diff: Diff) -> Iterator[str]:
    shown_until = 0
    for hunk in diff.hunks():
        rows = diff.shown[hunk.start : hunk.stop]
        yield _gap(hunk.start - shown_until, diff.unit_name(rows))
        yield from _code_rows(diff, rows)
        shown_until = hunk.stop
    yield _gap(len(diff.shown) - shown_until, "")


def _code_rows(diff: Diff, rows: Sequence[Row]) -> Iterator[str]:
    for left, right in level_rows(rows):
        yield f"<tr>{_cells(diff, left, False)}{_cells(diff, right, True)}</tr>\n"


def _across(kind: str, html: str) -> str:
    return f'<tr class="{kind}"><td colspan="6">{html}</td></tr>\n'


def _gap(count: int, unit: str) -> str:
    text = "  ".join(filter(None, (f"⋯ {plural(count, 'line')}" if count else "", unit)))
    return _across("gap", _text(text)) if text else ""


def _cells(diff: Diff, row: Row | None, on_new: bool) -> str:
    if row is None or (index := row.new if on_new else row.old) == NONE:
        return '<td colspan="3" class="absent"></td>'
    document: Document = diff.new if on_new else diff.old
    sign = escape(sign_of(row, on_new).strip())
    kind = "new" if on_new else "old"
    if row.change in QUIET:
        kind = ""
    elif row.change is Change.MOVED:
        kind = "moved"
    elif row.change is Change.TYPE:
        kind += " type"
    code = "".join(_marked(show(diff, row)[on_new] or Shown("")))
    number = document.line_number(index)
    return f'<td class="n">{number}</td><td class="{kind}">{sign}</td><td class="{kind}">{code}</td>'


def _marked(shown: Shown) -> Iterator[str]:
    at = 0
    for start, end in shown.marks:
        yield f"{_text(shown.text[at:start])}<mark>{_text(shown.text[start:end])}</mark>"
        at = end
    yield _text(shown.text[at:])
