"""Follows one statement back through the steps, whatever it was called in each."""

from typing import NamedTuple

from irlens_tui.analysis.predecessor import rewritten_from, untouched_in_base
from irlens_tui.analysis.relocation import function_name, like_statement, renumbered_statement
from irlens_tui.analysis.unknowns import Unknowns, begins_pipeline
from irlens_tui.diff.comparison import Comparison, compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import UNCHANGED, Change, Diff
from irlens_tui.diff.words import compact
from irlens_tui.model.cancel import checkpoint
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


class HistoryEvent(NamedTuple):
    entry: Entry
    what: str
    line: int
    text: str


class _Spot(NamedTuple):
    """A statement, and a step whose text has it too."""

    entry: Entry
    document: Document
    statement: int
    with_inner_steps: bool = False
    """The line could not be followed through the steps that this one ran, so they count as its own."""


def history(
    workspace: Workspace, entry: Entry, document: Document, statement: int, uncompared: Unknowns
) -> list[HistoryEvent]:
    """Oldest first: the step that created a statement of `entry`'s text, then each that changed it."""
    events: list[HistoryEvent] = []
    spot: _Spot | None = _Spot(entry, document, statement)
    replayed_from: Entry | None = None
    while spot:
        checkpoint()
        if replayed_from is None and (in_replay := _in_replay(workspace, spot)):
            replayed_from, spot = workspace.blame_pair(spot.entry).old, in_replay
        entry = spot.entry
        pair = workspace.blame_pair(entry)
        is_plain = not (entry.node.input.direct_edits or entry.node.input.parts)
        if is_plain and pair.old and (untouched := untouched_in_base(pair, spot.document, spot.statement)):
            spot = _Spot(pair.old, *untouched)
            continue
        only_own = entry.node.input.direct_edits and not spot.with_inner_steps
        comparison = compare_texts(*entry.node.input.direct_edits[-1]) if only_own else pair.compare()
        if (text := comparison.new) is None:
            uncompared.add_if_unknown(entry, comparison)
            break
        if (statement := like_statement(spot.document, spot.statement, text)) == NONE:
            if events or spot.document is not document:
                uncompared.add_step(entry, "the line could not be found again in its text")
            break
        here = _Spot(entry, text, statement)
        if in_loop := _in_unmerged_loop(workspace, here, comparison):
            spot, what = in_loop, ""
        elif comparison.diff:
            spot, what = _through_diff(workspace, here, comparison.diff, pair.old, spot.with_inner_steps)
        else:
            spot = _past_gap(workspace, here, comparison, replayed_from)
            what = "" if spot else _beginning(entry, comparison)
            is_untouched = spot and _line(spot) == _line(here)
            if entry.node.kind == "step" and not is_untouched:
                uncompared.add_if_unknown(entry, comparison)
        if what:
            line = text.statements[statement].line
            events.append(HistoryEvent(entry, what, line, compact(text, statement).strip()))
    return events[::-1]


def _through_diff(
    workspace: Workspace, here: _Spot, diff: Diff, base: Entry | None, with_inner_steps: bool
) -> tuple[_Spot | None, str]:
    """Where the statement was before a step, and what that step did to it."""
    what, earlier = _step_back(diff, here.statement)
    if earlier == NONE:
        return None, what
    before = _before(workspace, _Spot(here.entry, diff.old, earlier, with_inner_steps), base)
    if before and before.entry is here.entry:
        return here._replace(with_inner_steps=True), ""  # The same step again, as a whole.
    return before, what


def _line(spot: _Spot) -> str:
    return spot.document.statements[spot.statement].text.strip()


def _beginning(entry: Entry, comparison: Comparison) -> str:
    if comparison.status == "lowered":
        return "first written by this lowering"
    if entry.node.kind != "step" or begins_pipeline(entry):
        return "already here; nothing earlier is recorded"
    return "already here; this step could not be compared"


def _step_back(diff: Diff, statement: int) -> tuple[str, int]:
    """What a step did to a statement, and which one it was before."""
    earlier = diff.new_partner[statement]
    what = "created" if earlier == NONE else _change(diff, statement)
    if not what:
        return what, earlier
    if (original := _in_other_unit(diff, statement)) != NONE:
        return f"taken into {diff.new.unit_name(statement)}", original
    is_new_op = earlier == NONE or diff.old.statements[earlier].op != diff.new.statements[statement].op
    if is_new_op and (original := rewritten_from(diff, statement)) != NONE:
        return "rewritten", original
    return what, earlier


def _in_other_unit(diff: Diff, statement: int) -> int:
    """The old statement that was fused, inlined or cloned to make this one; else NONE."""
    originals = diff.new.dialect.originals(diff.old.parsed, diff.new.parsed, statement)
    earlier, unit = diff.new_partner[statement], diff.new.unit_name(statement)
    if not originals or (earlier in originals and diff.old.unit_name(earlier) == unit):
        return NONE
    gone = [original for original in originals if diff.old_partner[original] in (NONE, statement)]
    original = (gone or originals)[0]
    return NONE if diff.old.unit_name(original) == unit else original


def _text_of(entry: Entry | None) -> Document | None:
    return compare_texts(None, entry.node.text).new if entry else None


def _in_unmerged_loop(workspace: Workspace, spot: _Spot, comparison: Comparison) -> _Spot | None:
    """A base that lacks the edits of loop passes would credit them to this step. Their dumps know better."""
    if not (comparison.diff and comparison.diff.old.text.is_outdated):
        return None
    found = _in_parts(workspace, spot)
    return found if found and not function_name(found.document, found.statement) else None


def _in_parts(workspace: Workspace, spot: _Spot) -> _Spot | None:
    """A step's input can be pieced together from several steps. This is the latest to print the statement."""
    function = function_name(spot.document, spot.statement)
    for name, key in spot.entry.node.input.parts:
        checkpoint()
        part = workspace.tree.get(key) if not function or name in ("", function) else None
        if part and part is not spot.entry and (text := _text_of(part)):
            found = renumbered_statement(spot.document, spot.statement, text)
            if found != NONE:
                return _Spot(part, text, found)
    return None


def _before(workspace: Workspace, spot: _Spot, base: Entry | None) -> _Spot | None:
    """From a statement in a step's input. It stays at a step whose inner steps do not have the statement."""
    node = spot.entry.node
    if not (node.input.direct_edits and spot.with_inner_steps):
        if in_parts := _in_parts(workspace, spot):
            return in_parts
        if node.input.direct_edits:
            return spot
    return _Spot(base, spot.document, spot.statement, bool(node.input.parts)) if base else None


def _past_gap(
    workspace: Workspace, spot: _Spot, comparison: Comparison, replayed_from: Entry | None
) -> _Spot | None:
    """Where there is no diff, the statement may still stand unchanged in an earlier text."""
    if comparison.status == "lowered":
        return None
    if in_parts := _in_parts(workspace, spot):
        return in_parts
    base = workspace.blame_pair(spot.entry).old
    if base is None and replayed_from and replayed_from.parent is not spot.entry.parent:
        return spot._replace(entry=replayed_from)  # This is the input of a replay.
    if base and (text := _text_of(base)):
        found = renumbered_statement(spot.document, spot.statement, text)
        return None if found == NONE else _Spot(base, text, found)
    return None


def _in_replay(workspace: Workspace, spot: _Spot) -> _Spot | None:
    """The pass of a replay that arrives at this recorded text, if there is one."""
    siblings = spot.entry.parent.children if spot.entry.parent and spot.entry.node.input.base else []
    for replay in (sibling for sibling in siblings if sibling.node.kind == "group"):
        if not any(
            own.node.input.must_match and own.node.input.base == spot.entry.node.key
            for own in replay.children
        ):
            continue
        if (recorded := _text_of(spot.entry)) is None:
            return None
        ops = [own.op for own in recorded.statements if own.op]
        for step in workspace.tree.steps(replay):
            text = _text_of(step)
            if text is None or [own.op for own in text.statements if own.op] != ops:
                continue
            if compare_texts(step.node.text, spot.entry.node.text).status in UNCHANGED:
                return spot._replace(entry=step)
    return None


def _change(diff: Diff, statement: int) -> str:
    changed = {row.new: row.change for row in diff.changes}
    change = changed.get(statement)
    if change is not None and change is not Change.MOVED:
        return "retyped" if change is Change.TYPE else change.value
    # The diff reports a changed layout once, at its alias; to this line it is a new type all the same.
    todo, seen = [statement], set()
    while todo:
        own = diff.new.statements[todo.pop()]
        for name, value in zip(own.uses, own.operands, strict=True):
            source = diff.new.parsed.owner[value]
            if diff.new.dialect.is_alias(name) and not diff.new.statements[source].op and source not in seen:
                if source in changed:
                    return f"retyped ({name} was redefined)"
                seen.add(source)
                todo.append(source)
    return change.value if change else ""
