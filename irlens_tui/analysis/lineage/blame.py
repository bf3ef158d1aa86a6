"""Finds the steps that added, removed or moved the lines that match a pattern."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

from irlens_tui.analysis.lineage.step_map import Lines, StepMap, among
from irlens_tui.analysis.pattern import Pattern, SlowPattern
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.dialects import named
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.text import LazyText
from irlens_tui.workspace.parallel import in_parallel
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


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


class _Changes(NamedTuple):
    """A `Blamed` without its entry, so that it can come from another process."""

    before: int
    after: int
    gained: Lines
    lost: Lines
    moved: Lines
    dialect: str
    is_outdated: bool
    """The base lacks the edits of some earlier steps, so these lines may be theirs."""


def blame(
    workspace: Workspace,
    pattern: Pattern,
    steps: Iterable[Entry],
    unknowns: Unknowns,
    moves: bool = False,
) -> Iterator[Blamed]:
    """List the steps that add or remove matching lines. Renaming, moving or retyping a line does neither."""
    blamed: dict[Hashable, _Changes] = {}
    with_bases = ((entry, workspace.blame_pair(entry).old_text) for entry in steps)
    for (entry, _), changes in in_parallel(partial(_look_into, pattern, moves), with_bases):
        if isinstance(changes, SlowPattern):
            raise changes
        if isinstance(changes, TraceError):
            unknowns.add_failure(workspace.tree, entry, changes)
            continue
        unknowns.compared += 1
        if changes and changes.is_outdated:
            parts = [blamed[key] for _, key in entry.node.input.parts if key in blamed]
            changes = reduce(_without, parts, changes)
        if changes and (changes.gained or changes.lost or changes.moved):
            blamed[entry.node.key] = changes
            entry.keep()
            yield Blamed(entry, changes.before, changes.after, changes.gained, changes.lost, changes.moved)


def _look_into(
    pattern: Pattern, moves: bool, step: tuple[Entry, LazyText | None]
) -> _Changes | TraceError | None:
    """Blame an entry, given with its base's text. Return any error, since this may run in another process."""
    entry, old = step
    node = entry.node
    if old is None or node.text is None:
        return NotRecorded()
    try:
        changes = _changes(pattern, old, node.text, moves)
        own_edits = (_changes(pattern, *edit, moves) for edit in node.input.direct_edits)
        if changes and node.input.direct_edits and not any(own_edits):
            return None  # A step that it ran did this, and is blamed itself.
    except TraceError as error:
        return error
    return changes


def _without(changes: _Changes, earlier: _Changes) -> _Changes:
    """Leave out the lines that an earlier step was blamed for, once each."""
    without_names = named(changes.dialect).without_names

    def rest(lines: Lines, blamed: Lines) -> Lines:
        left = Counter(map(without_names, blamed.values()))
        kept = {}
        for number, text in lines.items():
            left[without_names(text)] -= 1
            if left[without_names(text)] < 0:
                kept[number] = text
        return kept

    return changes._replace(
        gained=rest(changes.gained, earlier.gained),
        lost=rest(changes.lost, earlier.lost),
        moved=rest(changes.moved, earlier.moved),
    )


def _changes(pattern: Pattern, old_text: LazyText, new_text: LazyText, moves: bool) -> _Changes | None:
    """Find the matching lines that a step gained, lost or moved. Raise TraceError if that is unknown."""
    step = StepMap(old_text(), new_text())
    if step.changes_nothing:
        return None
    before = pattern.matching_in(step.old.text.content)
    after = pattern.matching_in(step.new.text.content)
    if step.is_whole and not before and not after:
        return None
    gained: Lines = {}
    lost: Lines = {}
    moved: Lines = {}
    edits = step.edits(before, after)
    if edits is None and len(before) != len(after):
        gained.update(after)
        lost.update(before)
    for edit in edits or ():
        if not among(edit.old, before):
            gained.update(among(edit.new, after))
        if not among(edit.new, after):
            lost.update(among(edit.old, before))
    for edit in step.moves() if moves else ():
        if among(edit.old, before):
            moved.update(among(edit.new, after))
    if not (gained or lost or moved):
        return None
    gained, lost, moved = (dict(sorted(lines.items())) for lines in (gained, lost, moved))
    old = step.old.text
    return _Changes(len(before), len(after), gained, lost, moved, old.dialect, old.is_outdated)
