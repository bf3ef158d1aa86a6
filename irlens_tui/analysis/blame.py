"""Which step added, removed or moved the lines that match a pattern."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

from irlens_tui.analysis.pattern import Pattern, SlowPattern
from irlens_tui.analysis.relocation import unnumbered
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.dialects import named
from irlens_tui.diff.by_name import pair_by_name
from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.diff.sequences import IndexPair
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.text import LazyText, Text, has_hole
from irlens_tui.workspace.parallel import in_parallel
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
    ending: str = ""
    """For the last rows of a source line: where it ends. `gained` then has the lines that hold it."""


class _Found(NamedTuple):
    """A `Blamed` without its entry, so that it can come from another process."""

    before: int
    after: int
    gained: Lines
    lost: Lines
    moved: Lines
    is_outdated: bool = False
    """The base lacks the edits of some earlier steps, so these lines may be theirs."""


def blame(
    workspace: Workspace,
    pattern: Pattern,
    steps: Iterable[Entry],
    uncompared: Unknowns,
    moves: bool = False,
) -> Iterator[Blamed]:
    """A line that was only renamed, moved or retyped is neither gained nor lost."""

    blamed: dict[Hashable, _Found] = {}
    with_bases = ((entry, workspace.blame_pair(entry).old_text) for entry in steps)
    for (entry, _), found in in_parallel(partial(_look_into, pattern, moves), with_bases):
        if isinstance(found, SlowPattern):
            raise found
        if isinstance(found, TraceError):
            uncompared.add_failure(workspace.tree, entry, found)
            continue
        uncompared.compared += 1
        if found and found.is_outdated:
            parts = [blamed[key] for _, key in entry.node.input.parts if key in blamed]
            found = reduce(_without, parts, found)
        if found and (found.gained or found.lost or found.moved):
            blamed[entry.node.key] = found
            entry.keep()
            yield Blamed(entry, found.before, found.after, found.gained, found.lost, found.moved)


def _look_into(
    pattern: Pattern, moves: bool, step: tuple[Entry, LazyText | None]
) -> _Found | TraceError | None:
    """`step` is an entry and its base's text. An error is returned, since this may run in another process."""
    node, old = step[0].node, step[1]
    if old is None or node.text is None:
        return NotRecorded()
    try:
        found = _blame_step(pattern, old, node.text, moves)
        own_edits = (_blame_step(pattern, *edit, moves) for edit in node.input.direct_edits)
        if found and node.input.direct_edits and not any(own_edits):
            return None  # A step that it ran did this, and is blamed itself.
    except TraceError as error:
        return error
    return found


def _without(found: _Found, earlier: _Found) -> _Found:
    """Leaves out the lines that an earlier step was blamed for, once each."""

    def rest(lines: Lines, taken: Lines) -> Lines:
        left, kept = Counter(map(unnumbered, taken.values())), {}
        for number, text in lines.items():
            left[unnumbered(text)] -= 1
            if left[unnumbered(text)] < 0:
                kept[number] = text
        return kept

    return found._replace(
        gained=rest(found.gained, earlier.gained),
        lost=rest(found.lost, earlier.lost),
        moved=rest(found.moved, earlier.moved),
    )


def _blame_step(pattern: Pattern, old_text: LazyText, new_text: LazyText, moves: bool) -> _Found | None:
    """Raises TraceError if the texts cannot be compared."""
    old, new = old_text(), new_text()
    is_whole = not any(text.incomplete or has_hole(text.content) for text in (old, new))
    if is_whole and old.content == new.content:
        return None
    before, after = pattern.matching_in(old.content), pattern.matching_in(new.content)
    if is_whole and not before and not after:
        return None
    moved: Lines = {}
    if not moves and (pairs := changed_by_name(old, new, before, after)) is not None:
        gained = {j: after[j] for j in sorted(j for i, j in pairs if j in after and i not in before)}
        lost = {i: before[i] for i in sorted(i for i, j in pairs if i in before and j not in after)}
    else:
        gained, lost, moved = _changed(old, new, before, after, moves)
    if not (gained or lost or moved):
        return None
    return _Found(len(before), len(after), gained, lost, moved, old.is_outdated)


def changed_by_name(old: Text, new: Text, before: Lines, after: Lines) -> list[IndexPair] | None:
    """The old and new line of every change to the given lines, and maybe of others. Moves are left out.

    It does not parse what the pass left alone. None if that cannot be done.
    """
    if any(text.incomplete or text.excerpt or has_hole(text.content) for text in (old, new)):
        return None
    if sorted(before.values()) == sorted(after.values()):
        places = _with_units(old, before)
        if places is not None and places == _with_units(new, after):
            return []
    pairing = pair_by_name(Document(old), Document(new))
    return list(pairing.changed_lines()) if pairing else None


def _with_units(text: Text, lines: Lines) -> Counter[tuple[str, str]] | None:
    units = named(text.dialect).units_of_lines(text.content, lines.values())
    return None if units is None else Counter(zip(units, lines.values(), strict=True))


def _changed(old: Text, new: Text, before: Lines, after: Lines, moves: bool) -> tuple[Lines, Lines, Lines]:
    """The matches that were gained, lost and moved."""
    comparison = compare_texts(lambda: old, lambda: new)
    if comparison.diff:
        moved = _moved(comparison.diff, before, after) if moves else {}
        return *_really_changed(comparison.diff, before, after), moved
    if comparison.status == "unknown":
        raise NotRecorded("; ".join(comparison.warnings))
    return (after, before, {}) if len(before) != len(after) else ({}, {}, {})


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
