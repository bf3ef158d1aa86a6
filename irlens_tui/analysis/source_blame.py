"""From a line of the user's Python to the steps that touched what came from it, and to where that ends."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from irlens_tui.analysis.blame import Blamed, Lines, changed_by_name
from irlens_tui.analysis.navigation import owner_of
from irlens_tui.analysis.unknowns import Unknowns, begins_pipeline
from irlens_tui.dialects.hlo.fusions import holders
from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text, split_lines
from irlens_tui.model.wording import first_few
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_UNLINKED = "no line of the generated code is linked to those of the graph"
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"[\w.]+")
_NAMES_LISTED = 4


class SourceLine(NamedTuple):
    file: str
    """The end of its path."""
    line: int

    @classmethod
    def parse(cls, text: str) -> "SourceLine":
        file, _, line = text.strip().rpartition(":")
        if not file or not line.isdecimal():
            raise TraceError(f"{text!r} is no source line; write it like train.py:17")
        return cls(file.removeprefix("./"), int(line))

    def is_in(self, frames: Iterable[Frame]) -> bool:
        """A line that calls a function stands for all that the function does."""
        return any(f.line == self.line and f"/{f.file}".endswith(f"/{self.file.lstrip('/')}") for f in frames)


class _Traced(NamedTuple):
    """A text, and its lines that come from the source line."""

    entry: Entry
    document: Document
    lines: Lines


def blame_source(
    workspace: Workspace, source: SourceLine, steps: Iterable[Entry], uncompared: Unknowns
) -> Iterator[Blamed]:
    """An edited line is both lost and gained. Each pipeline's rows end with what holds the lines."""
    for _, own_steps in groupby(steps, owner_of):
        ends: dict[Entry, _Traced] = {}
        for entry in own_steps:
            checkpoint()
            try:
                base = workspace.blame_pair(entry).old
                found, traced = _step(workspace, source, entry, ends.get(base) if base else None)
            except TraceError as error:
                uncompared.add_failure(workspace.tree, entry, error)
                continue
            entry.keep()
            if workspace.blame_pair(entry).old_text is None and not begins_pipeline(entry):
                # What it did is unknown, but its text may still say where the line ends.
                uncompared.add_step(entry)
                found = None
            if base:
                ends.pop(base, None)
            if traced:
                # Of texts that nothing follows, only the last of each group is an end: forward, backward.
                ends = {other: end for other, end in ends.items() if other.parent is not entry.parent}
                ends[entry] = traced
            if found:
                yield found
        for end in ends.values():
            yield from _ending(workspace, end)


def _step(
    workspace: Workspace, source: SourceLine, entry: Entry, known: _Traced | None
) -> tuple[Blamed | None, _Traced | None]:
    old_text = workspace.blame_pair(entry).old_text
    if entry.node.text is None:
        raise NotRecorded()
    new, old = entry.node.text(), old_text() if old_text else None
    if known and old and known.document.text.content != old.content:
        known = None
    if known and known.document.text.content == new.content:
        return None, known._replace(entry=entry)
    before = known.lines if known else _lines_from(source, old)
    after = _lines_from(source, new) or _linked_lines(new, before)
    traced = _Traced(entry, Document(new), after) if after else None
    if not before and not after:
        return None, None
    gained, lost = _gained_and_lost(old, new, before, after) if old else (after, before)
    if not gained and not lost:
        return None, traced
    return Blamed(entry, len(before), len(after), gained=gained, lost=lost, moved={}), traced


def _gained_and_lost(old: Text, new: Text, before: Lines, after: Lines) -> tuple[Lines, Lines]:
    if (pairs := changed_by_name(old, new, before, after)) is not None:
        gained = {j: after[j] for j in sorted(j for _, j in pairs if j in after)}
        lost = {i: before[i] for i in sorted(i for i, _ in pairs if i in before)}
        return gained, lost
    comparison = compare_texts(lambda: old, lambda: new)
    if comparison.status == "unknown":
        raise NotRecorded("; ".join(comparison.warnings))
    if comparison.diff:
        return _changed(comparison.diff, before, after)
    if not after and new.links:
        raise NotRecorded(_UNLINKED if new.links.new else new.links.method)
    if not after and not Document(new).locations:
        raise NotRecorded("it has no source locations")
    return after, before  # A lowering rewrites every line.


def _lines_from(source: SourceLine, text: Text | None) -> Lines:
    if text is None or (not text.path and source.file.rpartition("/")[2] not in text.content):
        return {}
    lines, locations = split_lines(text.content), Document(text).locations
    # Many lines share one stack, so each stack is judged once.
    stacks = {line: locations[line] for line in sorted(locations)}
    distinct = {id(frames): frames for frames in stacks.values()}
    wanted = {identity for identity, frames in distinct.items() if source.is_in(frames)}
    return {line: lines[line] for line, frames in stacks.items() if id(frames) in wanted}


def _linked_lines(text: Text, before: Lines) -> Lines:
    """Generated code has no locations, but its lines are linked to the graph's."""
    if text.links is None:
        return {}
    keys = {key for line in before for key in text.links.old.get(line, ())}
    lines = split_lines(text.content)
    linked = {line: lines[line] for line, own in sorted(text.links.new.items()) if not keys.isdisjoint(own)}
    # A kernel's body is linked as a whole, whatever else it computes, so the lines that name it stand for it.
    kernels = {str(key).partition(":")[0] for key in keys}
    return {line: code for line, code in linked.items() if not kernels.isdisjoint(_names_in(code))} or linked


def _names_in(code: str) -> list[str]:
    """`extern_kernels.mm` is one name, and a Triton kernel is called as `name.run(…)`."""
    return [name.removesuffix(".run") for name in _NAME.findall(code.partition("#")[0])]


def _changed(diff: Diff, before: Lines, after: Lines) -> tuple[Lines, Lines]:
    gained: Lines = {}
    lost: Lines = {}
    for row in diff.changes:
        if row.change is Change.MOVED:
            continue
        if row.old != NONE and (line := diff.old.statements[row.old].line) in before:
            lost[line] = before[line]
        if row.new != NONE and (line := diff.new.statements[row.new].line) in after:
            gained[line] = after[line]
    return dict(sorted(gained.items())), dict(sorted(lost.items()))


def _ending(workspace: Workspace, end: _Traced) -> Iterator[Blamed]:
    count, holding = len(end.lines), _instructions_holding(end)
    if holding:
        listed = first_few([name for _, name in holding.values()], _NAMES_LISTED)
        lines = {line: text for line, (text, _) in holding.items()}
        yield Blamed(end.entry, count, count, gained=lines, lost={}, moved={}, ending=f"It ends in {listed}.")
        return
    # Generated code calls each kernel by its name.
    for kernel in workspace.tree.walk(end.entry.parent) if end.document.text.links else ():
        if kernel.node.kind == "kernel":
            calls = {
                line: text for line, text in end.lines.items() if kernel.node.name in _WORD.findall(text)
            }
            if calls:
                yield Blamed(
                    kernel, count, count, gained=calls, lost={}, moved={}, ending="This kernel holds it."
                )


def _instructions_holding(end: _Traced) -> dict[int, tuple[str, str]]:
    """By line: the text and name of each HLO instruction that runs one of those lines, or is one."""
    if end.document.text.dialect != "hlo":
        return {}
    parsed = end.document.parsed
    lines = split_lines(end.document.text.content)
    found = (parsed.statements[index] for index in holders(parsed, map(parsed.at_line, end.lines)))
    return {statement.line: (lines[statement.line], statement.defs[0]) for statement in found}
