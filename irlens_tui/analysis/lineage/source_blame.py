"""Follows a line of the user's program through the steps that touch what came from it, to where it ends."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from irlens_tui.analysis.lineage.blame import Blamed
from irlens_tui.analysis.lineage.step_map import Lines, StepMap, among
from irlens_tui.analysis.navigation import owner_of
from irlens_tui.analysis.unknowns import Unknowns, begins_pipeline
from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Op, Role
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text, split_lines
from irlens_tui.model.wording import first_few
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_UNLINKED = "no line of the generated code is linked to those of the graph"
_NO_LOCATIONS = "it has no source locations"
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
        """Say whether a stack has this line. A line that calls a function stands for all that it does."""
        return any(f.line == self.line and f"/{f.file}".endswith(f"/{self.file.lstrip('/')}") for f in frames)


class _Traced(NamedTuple):
    """A text, and its lines that come from the source line."""

    entry: Entry
    document: Document
    lines: Lines


def blame_source(
    workspace: Workspace, source: SourceLine, steps: Iterable[Entry], unknowns: Unknowns
) -> Iterator[Blamed]:
    """List the steps that touch a source line's lines, then what runs them. An edit loses and gains one."""
    for _, pipeline in groupby(steps, owner_of):
        ends: dict[Entry, _Traced] = {}
        seen_in: set[str] = set()
        for entry in pipeline:
            checkpoint()
            try:
                base = workspace.blame_pair(entry).old
                blamed, traced = _step(workspace, source, entry, ends.get(base) if base else None, seen_in)
            except TraceError as error:
                unknowns.add_failure(workspace.tree, entry, error)
                continue
            entry.keep()
            if workspace.blame_pair(entry).old_text is None and not begins_pipeline(entry):
                # What it did is unknown, but its text may still say where the line ends.
                unknowns.add_step(entry)
                blamed = None
            if base:
                ends.pop(base, None)
            if traced:
                seen_in.add(traced.document.text.dialect)
                unknowns.compared += 1
                # Of texts that nothing follows, only the last of each group is an end: forward, backward.
                ends = {other: end for other, end in ends.items() if other.parent is not entry.parent}
                ends[entry] = traced
            if blamed:
                yield blamed
        for end in ends.values():
            yield from _ending(workspace, end)


def _step(
    workspace: Workspace, source: SourceLine, entry: Entry, known: _Traced | None, seen_in: set[str]
) -> tuple[Blamed | None, _Traced | None]:
    """Find what a step did to the source line's lines, and where they are in its text.

    `known` has them for the step's base. `seen_in` names the languages in which earlier steps had some.
    """
    if entry.node.text is None:
        raise NotRecorded()
    new = entry.node.text()
    old_text = workspace.blame_pair(entry).old_text
    old = old_text() if old_text else None
    if known and old and known.document.text.content != old.content:
        known = None
    if known and known.document.text.content == new.content:
        return None, known._replace(entry=entry)
    before = known.lines if known else _lines_from(source, old)
    after = _lines_from(source, new) or _linked_lines(new, before)
    if not before and not after:
        is_changed = old and old.dialect == new.dialect and old.content != new.content
        if new.dialect in seen_in and is_changed and not Document(new).locations:
            raise NotRecorded(_NO_LOCATIONS)
        return None, None
    traced = _Traced(entry, Document(new), after) if after else None
    gained, lost = _gained_and_lost(StepMap(old, new), before, after) if old else (after, before)
    if not gained and not lost:
        return None, traced
    return Blamed(entry, len(before), len(after), gained=gained, lost=lost, moved={}), traced


def _gained_and_lost(step: StepMap, before: Lines, after: Lines) -> tuple[Lines, Lines]:
    edits = step.edits(before, after)
    if edits is not None:
        gained = sorted(line for edit in edits for line in among(edit.new, after))
        lost = sorted(line for edit in edits for line in among(edit.old, before))
        return {line: after[line] for line in gained}, {line: before[line] for line in lost}
    if not after and step.new.text.links:
        links = step.new.text.links()
        raise NotRecorded(_UNLINKED if links.new else links.method)
    if not after and not step.new.locations:
        raise NotRecorded(_NO_LOCATIONS)
    return after, before  # A lowering rewrites every line.


def _lines_from(source: SourceLine, text: Text | None) -> Lines:
    if text is None or (not text.path and source.file.rpartition("/")[2] not in text.content):
        return {}
    lines = split_lines(text.content)
    locations = Document(text).locations
    # Many lines share one stack, so each stack is judged once.
    stacks = {line: locations[line] for line in sorted(locations)}
    distinct = {id(frames): frames for frames in stacks.values()}
    wanted = {identity for identity, frames in distinct.items() if source.is_in(frames)}
    return {line: lines[line] for line, frames in stacks.items() if id(frames) in wanted}


def _linked_lines(text: Text, before: Lines) -> Lines:
    """Find the lines of generated code, which has no locations, through their links to the graph's."""
    if text.links is None:
        return {}
    links = text.links()
    keys = {key for line in before for key in links.old.get(line, ())}
    lines = split_lines(text.content)
    linked = {
        line: lines[line] for line, line_keys in sorted(links.new.items()) if not keys.isdisjoint(line_keys)
    }
    # A kernel's body is linked as a whole, whatever else it computes, so the lines that name it stand for it.
    kernels = {links.kernels[key] for key in keys}
    return {line: code for line, code in linked.items() if not kernels.isdisjoint(_names_in(code))} or linked


def _names_in(code: str) -> list[str]:
    """List what a line may call. `extern_kernels.mm` is one name, and `name.run(…)` calls `name`."""
    return [name.removesuffix(".run") for name in _NAME.findall(code.partition("#")[0])]


def _ending(workspace: Workspace, end: _Traced) -> Iterator[Blamed]:
    count = len(end.lines)
    if ops := _ops_running(end):
        listed = first_few([op.results[0].name for op in ops], _NAMES_LISTED)
        all_lines = split_lines(end.document.text.content)
        lines = {op.line: all_lines[op.line] for op in ops}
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


def _ops_running(end: _Traced) -> list[Op]:
    """List what the runtime launches for the traced lines: fusions first, then the ops that run alone."""
    graph = end.document.graph
    ops = {runner for line in end.lines for runner in graph.op_at(graph.parsed.at_line(line)).run_by}
    return sorted(ops, key=lambda op: (op.role is not Role.FUSION, op.index))
