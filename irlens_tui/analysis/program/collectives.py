"""The collectives of each final program, and the step that first had each."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from irlens_tui.analysis.changes import DiffKeys
from irlens_tui.analysis.lineage.step_map import CREATED, StepMap
from irlens_tui.analysis.program.logs import logs_in
from irlens_tui.analysis.unknowns import Unknowns, begins_pipeline
from irlens_tui.dialects.collectives import can_have_collectives, part_with_collectives
from irlens_tui.diff.document import Document
from irlens_tui.diff.sequences import Pairing, pair_by_key
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.program import FinalGraphs
from irlens_tui.model.progress import with_progress
from irlens_tui.model.stack import Frame, Stack, best_frame, innermost_user_frame
from irlens_tui.model.text import Text
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_ORIGIN = "the step that added a collective"
_FURTHER = "further collectives"
_NO_EARLIER_STEP = "The steps before the final program are not in this input."
_ONLY_INNERMOST = "The graph names only torch's own line; record with TORCH_TRACE=dir INDUCTOR_PROVENANCE=1."


class Collective(NamedTuple):
    """An op whose role is `COLLECTIVE`. It does not hold its graph, so a table of them stays small."""

    line: int
    """From 0."""
    op: str
    name: str
    bytes: int | None
    groups: str | None
    channel: int | None
    cause: Hashable
    """Its scope, or else its source line. Passes keep this when they rename an op."""


def collectives_in(text: Text) -> list[Collective]:
    narrowed = part_with_collectives(text)
    if narrowed is None:
        return []
    part, line_numbers = narrowed
    collectives = _read_collectives((part.excerpt or part).content, part.dialect)
    return [collective._replace(line=line_numbers[collective.line]) for collective in collectives]


@lru_cache(maxsize=1)
def _read_collectives(content: str, dialect: str) -> list[Collective]:
    """Read the collectives from the graph. Most passes leave these lines as they were, hence the cache."""
    collectives = []
    for op in Document(Text(content, dialect)).graph.ops:
        if op.transfer:
            kind, size, groups, channel = op.transfer
            name = op.results[0].name if op.results else ""
            cause = op.scope or op.frames or None
            collectives.append(Collective(op.line, kind, name, size, groups, channel, cause))
    return collectives


class Communication(NamedTuple):
    entry: Entry
    """The step that has the final program."""
    collective: Collective
    place: Frame | None
    added_by: Entry | None = None


class SearchedPrograms(NamedTuple):
    searched: int
    """How many final programs were looked through."""
    communications: list[Communication]
    is_whole: bool
    """No program was cut off or unreadable."""


def programs_in(
    workspace: Workspace, top: Entry | None, unknowns: Unknowns, with_origins: bool = True
) -> SearchedPrograms:
    """Search the final programs at or below `top` for collectives."""
    searched = 0
    programs = []
    # `top` may be a part of a compile, such as its backward.
    related = [
        (entry, log)
        for entry, log in logs_in(workspace, FinalGraphs, None)
        if is_within(entry, top) or is_within(top, entry)
    ]
    for container, log in with_progress(related, "programs"):
        for step in final_steps(workspace, container, log):
            if not is_within(step, top):
                continue
            with unknowns.reading(workspace, "collectives"):
                communications = _communications(step, unknowns)
                if communications is not None:
                    searched += 1
                if communications:
                    step.keep()
                    programs.append(_with_users_lines(communications, log, unknowns))
    if with_origins:
        traced = with_progress(programs, "programs traced back")
        programs = [_with_origins(workspace, program, unknowns) for program in traced]
    rows = [row for program in programs for row in program]
    return SearchedPrograms(searched, rows, is_whole=not unknowns.has("collectives", _FURTHER))


def final_steps(workspace: Workspace, container: Entry, log: FinalGraphs) -> Iterator[Entry]:
    """Yield the steps at or below `container` whose graphs the compiler ended with."""
    keys = log.read()
    if container.node.key in keys:
        yield container
    elif keys:
        yield from (entry for entry in workspace.tree.walk(container, release=True) if entry.node.key in keys)


def pair_collectives(
    runs: TwoRuns, old: Sequence[Communication], new: Sequence[Communication]
) -> Pairing[Communication]:
    """Pair the collectives of two runs through the diff, and those that it leaves by their origins.

    An edit moves source lines, and an upgrade renames scopes and respells groups, so no one of them decides.
    """
    diff = DiffKeys(runs)

    def through_diff(row: Communication, agreeing: Hashable) -> Hashable:
        return diff.key(row.entry, row.collective.line, agreeing)

    def by_origin(row: Communication, origin: Hashable, *details: Hashable) -> Hashable:
        step = runs.standing_for(row.entry)
        return origin and (step and step.parent, row.collective.op, origin, details)

    def source_line(row: Communication) -> str | None:
        return row.place.file_and_line if row.place else None

    return pair_by_key(
        old,
        new,
        lambda row: through_diff(row, source_line(row) or "no source"),
        lambda row: through_diff(row, row.collective.cause),
        lambda row: by_origin(row, source_line(row), row.collective.cause, row.collective.bytes),
        lambda row: through_diff(row, row.collective.bytes),
        lambda row: by_origin(
            row, source_line(row) or "no source", row.collective.bytes, row.collective.groups
        ),
        lambda row: by_origin(row, source_line(row), row.collective.bytes),
        lambda row: by_origin(row, source_line(row), row.collective.cause),
        lambda row: by_origin(row, row.collective.cause, row.collective.bytes),
        lambda row: by_origin(row, row.collective.cause),
    )


def _communications(step: Entry, unknowns: Unknowns) -> list[Communication] | None:
    """List a step's collectives. Return None for a language whose collectives are not known."""
    text = step.node.text() if step.node.text else None
    if text is None or not can_have_collectives(text):
        return None
    if Document(text).is_cut:
        unknowns.add(_FURTHER, f"{step.id} is cut off.")
    collectives = collectives_in(text)
    if not collectives:
        return []
    locations = Document(text).locations
    return [
        Communication(step, collective, best_frame(locations.get(collective.line, ())))
        for collective in collectives
    ]


def _with_users_lines(
    finals: list[Communication], log: FinalGraphs, unknowns: Unknowns
) -> list[Communication]:
    """Replace torch's lines with the user's. An FX graph names only an op's innermost frame."""
    if log.stacks is None or not any(row.place and row.place.is_library for row in finals):
        return finals
    stacks = log.stacks(finals[0].entry.node.key)
    traced = []
    for row in finals:
        if row.place and row.place.is_library:
            caller = _caller(row.place, stacks.get(row.collective.name, ()))
            if not stacks:
                unknowns.add("your line behind a collective", _ONLY_INNERMOST)
            row = row._replace(place=caller or row.place)
        traced.append(row)
    return traced


def _caller(innermost: Frame, stacks: Sequence[Stack]) -> Frame | None:
    """Find the user's frame among a kernel's stacks. All those that end in `innermost` must agree."""
    ending_there = (stack.frames for stack in stacks if _place(stack.frames[-1]) == _place(innermost))
    callers = set(map(innermost_user_frame, ending_there))
    return callers.pop() if len(callers) == 1 else None


def _place(frame: Frame) -> tuple[str, int | None]:
    return frame.file, frame.line


def _with_origins(
    workspace: Workspace, finals: list[Communication], unknowns: Unknowns
) -> list[Communication]:
    """Follow each collective back to the step whose input lacks it."""
    traced = list(finals)
    step = finals[0].entry
    followed = {number: final.collective for number, final in enumerate(finals)}
    with unknowns.reading(workspace, _ORIGIN):
        while followed:
            checkpoint()
            base = workspace.blame_pair(step).old
            if base is None and (step is finals[0].entry or not begins_pipeline(step)):
                unknowns.add(_ORIGIN, step.node.note or _NO_EARLIER_STEP)
                break
            earlier = _before_step(step, base, set(followed.values())) if base else {}
            for number, collective in list(followed.items()):
                if collective not in earlier:
                    traced[number] = _with_origin(traced[number], collective, step, unknowns)
                    del followed[number]
                elif before := earlier[collective]:
                    followed[number] = before
                else:
                    unknowns.add(_ORIGIN, f"It could not be followed back past {step.id}.")
                    del followed[number]
            step = base or step
    return traced


def _before_step(step: Entry, base: Entry, wanted: set[Collective]) -> dict[Collective, Collective | None]:
    """Map collectives to what they were before a step, or to None if unknown. Leave out those it added."""
    old_text = _whole_text(base)
    new_text = _whole_text(step)
    old = collectives_in(old_text)
    new = collectives_in(new_text)
    # Most passes leave them alone, and then a large module need not be parsed.
    if [each._replace(line=0) for each in old] == [each._replace(line=0) for each in new]:
        return dict(zip(new, old, strict=True))
    step_map = StepMap(old_text, new_text, step.node.input.is_translated)
    old_by_line = {each.line: each for each in old}
    earlier: dict[Collective, Collective | None] = {}
    for collective in wanted:
        if any(each.op == collective.op for each in old):
            origin = step_map.before(step_map.new.parsed.at_line(collective.line))
            before = old_by_line.get(origin.op.line) if origin.op else None
            if before and before.op == collective.op:
                earlier[collective] = before
            elif origin.op is None and origin.change != CREATED:
                earlier[collective] = None
    return earlier


def _with_origin(final: Communication, first: Collective, step: Entry, unknowns: Unknowns) -> Communication:
    """Note the step that added a collective. One combined from several gets its first part's source line."""
    place = final.place or best_frame(Document(_whole_text(step)).locations.get(first.line, ()))
    if step.node.input.spans_passes:
        unknowns.add(_ORIGIN, step.node.note)
        return final._replace(place=place)
    return final._replace(place=place, added_by=step)


def _whole_text(step: Entry) -> Text:
    text = step.node.text() if step.node.text else None
    if text is None or text.incomplete:
        raise NotRecorded(f"{step.id} is missing or cut off.")
    return text
