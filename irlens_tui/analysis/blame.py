"""Which step added or removed the lines that match a pattern."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.model.problem import NotRecorded, Problem, TraceError
from irlens_tui.model.text import Text, split_lines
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


class Hit(NamedTuple):
    entry: Entry
    line: int
    text: str


def compile_pattern(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except (re.error, RecursionError, OverflowError) as error:
        raise TraceError(f"{pattern!r} is not a valid regular expression: {error}") from error


def _matches(pattern: re.Pattern[str], text: Text) -> Lines:
    return {number: line for number, line in enumerate(split_lines(text.content)) if pattern.search(line)}


def blame(workspace: Workspace, pattern: re.Pattern[str], steps: Iterable[Entry]) -> Iterator[Blamed]:
    """A line that was only renamed, moved or retyped is neither gained nor lost."""
    for entry in steps:
        old_text, new_text = workspace.blame_pair(entry).old_text, entry.node.text
        if old_text is None or new_text is None:
            continue
        try:
            old, new = old_text(), new_text()
        except TraceError as error:
            workspace.tree.merge([Problem("", str(error), damage=not isinstance(error, NotRecorded))])
            continue
        if old.content != new.content and (found := _blame_step(entry, pattern, old, new)):
            entry.keep()
            yield found


def _blame_step(entry: Entry, pattern: re.Pattern[str], old: Text, new: Text) -> Blamed | None:
    before, after = _matches(pattern, old), _matches(pattern, new)
    if not before and not after:
        return None
    comparison = compare_texts(lambda: old, lambda: new)
    if comparison.diff:
        gained, lost = _really_changed(comparison.diff, before, after)
    elif comparison.status == "lowered" and len(before) != len(after):
        gained, lost = after, before
    else:
        return None
    return Blamed(entry, len(before), len(after), gained, lost) if gained or lost else None


def _really_changed(diff: Diff, before: Lines, after: Lines) -> tuple[Lines, Lines]:
    def among(document: Document, statement: int, matches: Lines) -> Lines:
        lines = () if statement == NONE else document.statements[statement].lines
        return {line: matches[line] for line in lines if line in matches}

    gained: Lines = {}
    lost: Lines = {}
    for row in diff.changes:
        if row.change is not Change.MOVED:
            i, j = diff.pair_of(row)
            was, now = among(diff.old, i, before), among(diff.new, j, after)
            gained |= {} if was else now
            lost |= {} if now else was
    return dict(sorted(gained.items())), dict(sorted(lost.items()))


def search(workspace: Workspace, pattern: re.Pattern[str]) -> Iterator[Hit]:
    """Every matching line of every text."""
    for entry in workspace.tree.walk(release=True):
        try:
            found = _matches(pattern, entry.node.text()) if entry.node.text else {}
        except TraceError as error:
            workspace.tree.merge([Problem("", str(error), damage=not isinstance(error, NotRecorded))])
            continue
        if found:
            entry.keep()
        yield from (Hit(entry, line, text) for line, text in found.items())
