"""A diff as unified text: for the terminal, the clipboard and a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import EDITS, QUIET, Change, Diff, Row
from irlens_tui.diff.words import ColumnSpan, Respeller, Shown, compact, show
from irlens_tui.terminal.safe_text import safe, safe_lines

_NOT_A_PATCH = (
    "# Not a patch: noise is left out, and old lines use the new names. ′ marks an old name, < > a move."
)
_COLOURS = {"-": "31", "+": "32", "<": "35", ">": "35", "@": "36", "#": "1"}


class UnifiedLine(NamedTuple):
    sign: str
    """The first character. Headers have `#` or `@`."""
    text: str
    marks: tuple[ColumnSpan, ...] = ()
    dim: bool = False


def is_patch(diff: Diff) -> bool:
    """Say whether every line is compared as written, so that the text can be verbatim."""
    return diff.new.dialect.is_verbatim


def unified_order(rows: Sequence[Row]) -> Iterator[tuple[Row, bool]]:
    """Yield each row with whether its new side is meant. In a run of changes, the old lines come first."""
    added: list[Row] = []
    for row in rows:
        if row.change in QUIET:
            yield from ((pending, True) for pending in added)
            added = []
            yield row, row.new != NONE
        else:
            if row.old != NONE:
                yield row, False
            if row.new != NONE:
                added.append(row)
    yield from ((pending, True) for pending in added)


def preamble(diff: Diff, old: str, new: str, title: str = "") -> Iterator[UnifiedLine]:
    if title:
        yield UnifiedLine("#", f"# {safe(title)}")
    if not is_patch(diff):
        yield UnifiedLine("#", _NOT_A_PATCH)
    yield UnifiedLine("#", f"--- {safe(old)}")
    yield UnifiedLine("#", f"+++ {safe(new)}")


def unified(diff: Diff, old: str, new: str, hunks: Sequence[range], title: str = "") -> Iterator[UnifiedLine]:
    """Yield the lines of a unified diff. `hunks` are ranges of `diff.shown`."""
    yield from preamble(diff, old, new, title)
    yield from hunk_lines(diff, hunks)


def hunk_lines(diff: Diff, hunks: Sequence[range]) -> Iterator[UnifiedLine]:
    writer = RowWriter(diff)
    for hunk in hunks:
        yield UnifiedLine("@", _hunk_header(diff, hunk))
        yield from writer.lines(diff.shown[hunk.start : hunk.stop])


class RowWriter:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._respeller = None if is_patch(diff) else Respeller(diff)

    def lines(self, rows: Sequence[Row]) -> Iterator[UnifiedLine]:
        edits: dict[Row, tuple[Shown | None, Shown | None]] = {}  # An edit's new side comes after its old.
        for row, on_new in unified_order(rows):
            if row.change is Change.UNCOMPARED:
                continue
            if row.change not in EDITS:
                document, index = (self._diff.new, row.new) if on_new else (self._diff.old, row.old)
                shown: Shown | None = Shown(compact(document, index))
            elif on_new:
                shown = (edits.pop(row, None) or show(self._diff, row))[1]
            else:
                shown = edits.setdefault(row, show(self._diff, row))[0]
            yield from _lines(self._diff, row, on_new, shown or Shown(""), self._respeller)


def _hunk_header(diff: Diff, hunk: range) -> str:
    rows = diff.shown[hunk.start : hunk.stop]
    spans = []
    for side, document in ((attrgetter("old"), diff.old), (attrgetter("new"), diff.new)):
        indices = [index for index in map(side, rows) if index != NONE]
        # An empty side is numbered by the line before it.
        earlier = (side(diff.shown[at]) for at in range(hunk.start - 1, -1, -1))
        first = indices[0] if indices else next((index for index in earlier if index != NONE), NONE)
        spans.append(f"{0 if first == NONE else document.statements[first].line + 1},{len(indices)}")
    return f"@@ -{spans[0]} +{spans[1]} @@ {safe(diff.unit_name(rows))}".rstrip()


def sign_of(row: Row, on_new: bool) -> str:
    if row.change in QUIET:
        return " "
    if row.change is Change.MOVED:
        return ">" if on_new else "<"
    return "+" if on_new else "-"


def _lines(
    diff: Diff, row: Row, on_new: bool, shown: Shown, respeller: Respeller | None
) -> Iterator[UnifiedLine]:
    document, index = (diff.new, row.new) if on_new else (diff.old, row.old)
    if respeller and not on_new:
        shown = respeller.respell(index, shown)
    sign = sign_of(row, on_new)
    text = shown.text if respeller is None else safe(shown.text)
    yield UnifiedLine(
        sign,
        sign + text,
        tuple((start + 1, end + 1) for start, end in shown.marks),
        row.change is Change.TYPE,
    )
    if (
        respeller is None
        and index == len(document.statements) - 1
        and not document.text.content.endswith("\n")
    ):
        yield UnifiedLine(" ", "\\ No newline at end of file")


def plain(lines: Iterable[UnifiedLine]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def coloured(line: UnifiedLine) -> str:
    text = safe_lines(line.text)
    if line.sign == " ":
        return f"\x1b[2m{text}\x1b[0m" if line.dim else text
    for start, end in reversed(line.marks):
        text = f"{text[:start]}\x1b[7m{text[start:end]}\x1b[27m{text[end:]}"
    return f"\x1b[{'2;' if line.dim else ''}{_COLOURS[line.sign]}m{text}\x1b[0m"
