"""Which step added, removed or moved the lines that match a pattern."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irlens_tui.analysis.pattern import Pattern, SlowPattern
from irlens_tui.analysis.uncompared import Uncompared
from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.model.problem import NotRecorded, Problem, TraceError
from irlens_tui.model.text import LazyText, Text, has_hole, split_lines
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

Lines = dict[int, str]
"""By line number, from 0."""


class Blamed(NamedTuple):
    entry: Entry
    before: int
    after: int
    gained: Lines
    lost: Lines
    moved: Lines
    """By their numbers in the new text. Empty unless moves were asked for."""


class Hit(NamedTuple):
    entry: Entry
    line: int
    text: str


def _matches(pattern: Pattern, text: Text) -> Lines:
    return pattern.matching(split_lines(text.content))


def blame(
    workspace: Workspace,
    pattern: Pattern,
    steps: Iterable[Entry],
    uncompared: Uncompared,
    moves: bool = False,
) -> Iterator[Blamed]:
    """A line that was only renamed, moved or retyped is neither gained nor lost."""
    for entry in steps:
        old, new = workspace.blame_pair(entry).old_text, entry.node.text
        if old is None or new is None:
            uncompared.add(entry)
            continue
        try:
            found = _blame_step(entry, pattern, old, new, moves)
            own_edits = (_blame_step(entry, pattern, *edit, moves) for edit in entry.node.own_edits)
            if found and entry.node.own_edits and not any(own_edits):
                continue  # A step that it ran did this, and is blamed itself.
        except NotRecorded as error:
            uncompared.add(entry, str(error))
        except SlowPattern:
            raise
        except TraceError as error:
            uncompared.add(entry, str(error))
            workspace.tree.merge([Problem("", str(error))])
        else:
            if found:
                entry.keep()
                yield found


def _blame_step(
    entry: Entry, pattern: Pattern, old_text: LazyText, new_text: LazyText, moves: bool
) -> Blamed | None:
    """Raises TraceError if the texts cannot be compared."""
    old, new = old_text(), new_text()
    is_whole = not any(text.incomplete or has_hole(text.content) for text in (old, new))
    if is_whole and old.content == new.content:
        return None
    before, after = _matches(pattern, old), _matches(pattern, new)
    if is_whole and not before and not after:
        return None
    comparison = compare_texts(lambda: old, lambda: new)
    moved: Lines = {}
    if comparison.diff:
        gained, lost = _really_changed(comparison.diff, before, after)
        if moves:
            moved = _moved(comparison.diff, before, after)
    elif comparison.status == "unknown":
        raise NotRecorded("; ".join(comparison.warnings))
    elif len(before) != len(after):
        gained, lost = after, before
    else:
        return None
    return Blamed(entry, len(before), len(after), gained, lost, moved) if gained or lost or moved else None


def _among(document: Document, statement: int, matches: Lines) -> Lines:
    lines = () if statement == NONE else document.statements[statement].lines
    return {line: matches[line] for line in lines if line in matches}


def _moved(diff: Diff, before: Lines, after: Lines) -> Lines:
    moved: Lines = {}
    for row in diff.changes:
        i, j = diff.pair_of(row)
        # A pair that is out of order has a row for each side, whatever else was done to it.
        if (row.old == NONE or row.change is Change.NESTED) and _among(diff.old, i, before):
            moved |= _among(diff.new, j, after)
    return dict(sorted(moved.items()))


def _really_changed(diff: Diff, before: Lines, after: Lines) -> tuple[Lines, Lines]:
    gained: Lines = {}
    lost: Lines = {}
    for row in diff.changes:
        if row.change is not Change.MOVED:
            i, j = diff.pair_of(row)
            was, now = _among(diff.old, i, before), _among(diff.new, j, after)
            gained |= {} if was else now
            lost |= {} if now else was
    return dict(sorted(gained.items())), dict(sorted(lost.items()))


def search(workspace: Workspace, pattern: Pattern) -> Iterator[Hit]:
    """Every matching line of every text."""
    for entry in workspace.tree.walk(release=True):
        try:
            found = _matches(pattern, entry.node.text()) if entry.node.text else {}
        except SlowPattern:
            raise
        except TraceError as error:
            workspace.tree.merge([Problem("", str(error), damage=not isinstance(error, NotRecorded))])
            continue
        if found:
            entry.keep()
        yield from (Hit(entry, line, text) for line, text in found.items())
