"""Follows one statement back through the steps, whatever it was called in each.

`StepMap` takes it from a step's result to that step's input. This module finds the step before, which is
harder than it sounds where passes print only the function or loop that they ran on.
"""

from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.analysis.lineage.by_search import (
    TextLine,
    cutout_map,
    same_line_in,
    searchable_base,
    searchable_line,
)
from irlens_tui.analysis.lineage.evidence import Evidence
from irlens_tui.analysis.lineage.pairs import contradict, function_name
from irlens_tui.analysis.lineage.step_map import CREATED, TRAIL_ENDS, Origin, StepMap
from irlens_tui.analysis.unknowns import Unknowns, begins_pipeline
from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import UNCHANGED
from irlens_tui.diff.words import compact
from irlens_tui.ir.graph import Op
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.text import Text
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_FIRST_TEXT = "present in the first dump"
_NOT_COMPARED = "present after this step, which could not be compared"
_SHOWS_INLINING = (Evidence.SAME, Evidence.PROVENANCE, Evidence.USERS, Evidence.PLACE)


class HistoryRow(NamedTuple):
    entry: Entry
    line: int
    """From 0, in the text of `entry`."""
    text: str
    change: str
    """What this step did, such as `created` or `retyped`. The first row says why the history starts there."""
    evidence: Evidence
    """What ties this row to the one before it."""


class _Place(NamedTuple):
    """A statement, and a step whose text has it too."""

    entry: Entry
    document: Document
    statement: int
    with_inner_steps: bool = False
    """The statement could not be followed through the steps that this one ran, so they count as its own."""


def history(
    workspace: Workspace, entry: Entry, document: Document, statement: int, unknowns: Unknowns
) -> list[HistoryRow]:
    """List the step that created a statement of `entry`'s text, then each that changed it. Noise has none."""
    if not document.statements:
        return []
    if document.dialect is not document.language:  # It is read raw.
        return history_of_line(workspace, entry, document.text, document.statements[statement].line, unknowns)
    walk = _Walk(workspace, unknowns)
    return walk.back_from(walk.search_from(_Place(entry, document, statement)))


def history_of_line(
    workspace: Workspace, entry: Entry, text: Text, line: int, unknowns: Unknowns
) -> list[HistoryRow]:
    """Give the `history` of a line, counted from 0. The text is parsed only if that is needed."""
    if not text.content:
        return []
    walk = _Walk(workspace, unknowns)
    if start := searchable_line(entry, text, line):
        return walk.back_from(walk.search(start))
    return walk.back_from(_parsed_place(entry, text, line))


def step_map_of(workspace: Workspace, entry: Entry, only_own_edits: bool) -> StepMap:
    """Compare a step with its input. Raise TraceError if either is missing."""
    old = workspace.blame_pair(entry).old_text
    new = entry.node.text
    if only_own_edits:
        old, new = entry.node.input.direct_edits[-1]
    if old is None or new is None:
        raise NotRecorded(entry.node.note)
    return StepMap(old(), new(), entry.node.input.is_translated)


class _Walk:
    def __init__(self, workspace: Workspace, unknowns: Unknowns) -> None:
        self._workspace = workspace
        self._unknowns = unknowns
        self._replayed_from: Entry | None = None
        """The recorded step that a replay started from, once the walk has gone into that replay."""
        self._last_located: Op | None = None
        self.rows: list[HistoryRow] = []

    def back_from(self, place: _Place | None) -> list[HistoryRow]:
        if place and place.document.statements[place.statement].key is None:
            return []
        while place:
            checkpoint()
            earlier = self.step_back(place)
            place = earlier and self.search_from(earlier)
        return self.rows[::-1]

    def search_from(self, place: _Place) -> _Place | None:
        line = place.document.statements[place.statement].line
        start = searchable_line(place.entry, place.document.text, line)
        return self.search(start) if start else place

    def search(self, line: TextLine) -> _Place | None:
        """Go back for as long as a line's surroundings tell what each step did.

        Return the place at which the whole texts must be compared, or None if the history is complete.
        """
        while base := searchable_base(self._workspace, line):
            checkpoint()
            if same := same_line_in(base, line):
                line = same
                continue
            step = cutout_map(base, line)
            if step is None:
                break
            origin = self._checked(step, step.statement)
            if not step.can_tell(origin):
                break
            self._note_line(line, origin)
            if origin.op is None:
                return None
            line = step.line_of(origin.op)
        if begins_pipeline(line.entry) and self._workspace.blame_pair(line.entry).old is None:
            self._note_line(line, Origin(None, _FIRST_TEXT, Evidence.NONE))
            return None
        return _parsed_place(line.entry, line.text, line.number)

    def step_back(self, place: _Place) -> _Place | None:
        """Note what the place's step did to the statement. Return where it was before, if that is known."""
        if self._replayed_from is None and (replayed := _replayed_step(self._workspace, place.entry)):
            self._replayed_from = self._workspace.blame_pair(place.entry).old
            place = place._replace(entry=replayed)
        entry = place.entry
        only_own_edits = bool(entry.node.input.direct_edits) and not place.with_inner_steps
        try:
            step = step_map_of(self._workspace, entry, only_own_edits)
            return self._through(step, place)
        except TraceError as error:
            return self._past_gap(place, str(error))

    def _through(self, step: StepMap, place: _Place) -> _Place | None:
        entry = place.entry
        if untouched := self._untouched(step, place):
            return untouched
        statement = _find_again(place, step.new)
        if statement == NONE:
            statement = _follow_into(place, step.new)
        if statement == NONE:
            self._unknowns.add_step(entry, "the line could not be found again in its text")
            return None
        here = _Place(entry, step.new, statement)
        # An input that lacks the edits of loop passes would credit them to this step, so ask their dumps.
        in_part = self._in_parts(here) if step.old.text.is_outdated else None
        if in_part and not _function_at(in_part.document, in_part.statement):
            return in_part
        origin = self._checked(step, statement)
        if origin.op is None and step.unseen_callees:
            return self._into_callee(here, step.unseen_callees, origin)
        earlier = None
        if origin.op:
            earlier = self._before(place._replace(document=step.old, statement=origin.op.index))
        if earlier and earlier.entry is entry:
            return here._replace(with_inner_steps=True)  # The same step again, as a whole.
        self._note(here, origin)
        return earlier

    def _checked(self, step: StepMap, statement: int) -> Origin:
        """Ask the step, but refuse an op that contradicts a later one. Those between may have no origin."""
        origin = step.before(statement)
        if origin.op is None or not origin.change:
            return origin
        op = step.new.graph.op_at(statement)
        if op.frames or op.scope:
            self._last_located = op
        if self._last_located and contradict(origin.op, self._last_located):
            return Origin(None, TRAIL_ENDS, Evidence.NONE)
        return origin

    def _into_callee(self, place: _Place, callees: set[str], origin: Origin) -> _Place | None:
        """Look for a statement in the last dump of each function that the step may have inlined."""
        missing = set(callees)
        for step, dump, callee in _last_dumps(place.entry, missing):
            inlined = StepMap(dump.text, place.document.text).before(place.statement)
            if inlined.op and function_name(inlined.op) == callee and inlined.evidence in _SHOWS_INLINING:
                self._note(place, inlined._replace(change=f"inlined from {callee}"))
                return _Place(step, dump, inlined.op.index)
            if inlined.change != CREATED:
                origin = Origin(None, TRAIL_ENDS, Evidence.NONE)
        self._note(place, Origin(None, TRAIL_ENDS, Evidence.NONE) if missing else origin)
        return None

    def _untouched(self, step: StepMap, place: _Place) -> _Place | None:
        """Skip a step without parsing its texts, if it changed nothing."""
        base = self._workspace.blame_pair(place.entry).old
        step_input = place.entry.node.input
        if base is None or step_input.direct_edits or step_input.parts:
            return None
        if step.changes_nothing and step.new.text.content == place.document.text.content:
            return _Place(base, place.document, place.statement)
        return None

    def _note(self, place: _Place, origin: Origin) -> None:
        if origin.change:
            line = place.document.statements[place.statement].line
            text = compact(place.document, place.statement).strip()
            self.rows.append(HistoryRow(place.entry, line, text, origin.change, origin.evidence))

    def _note_line(self, line: TextLine, origin: Origin) -> None:
        if origin.change:
            text = compact(Document(Text(line.content, line.text.dialect)), 0).strip()
            self.rows.append(HistoryRow(line.entry, line.number, text, origin.change, origin.evidence))

    def _before(self, place: _Place) -> _Place | None:
        """Find the earlier step that printed a statement of a step's input.

        Stay at a step that ran others, if none of those has the statement.
        """
        step_input = place.entry.node.input
        if not (step_input.direct_edits and place.with_inner_steps):
            if in_part := self._in_parts(place):
                return in_part
            if step_input.direct_edits:
                return place
        base = self._workspace.blame_pair(place.entry).old
        return _Place(base, place.document, place.statement, bool(step_input.parts)) if base else None

    def _in_parts(self, place: _Place) -> _Place | None:
        """Find the latest step to print the statement, of those that a step's input is pieced from."""
        parts = place.entry.node.input.parts
        function = _function_at(place.document, place.statement) if parts else ""
        for part in parts:
            checkpoint()
            step = self._workspace.tree.get(part.step)
            may_have_it = not function or part.function in ("", function)
            if may_have_it and step is not place.entry and (in_step := _same_in(step, place)):
                return in_step
        return None

    def _past_gap(self, place: _Place, reason: str) -> _Place | None:
        """Look for the statement in an earlier text, where a step cannot be compared with its input."""
        entry = place.entry
        here = _same_in(entry, place)
        if here is None:
            self._unknowns.add_step(entry, reason or "the line could not be found again in its text")
            return None
        base = self._workspace.blame_pair(entry).old
        earlier = self._in_parts(here) or _same_in(base, here)
        if not (earlier or base) and self._replayed_from and self._replayed_from.parent is not entry.parent:
            earlier = here._replace(entry=self._replayed_from)  # This is the input of a replay.
        is_first = entry.node.kind != "step" or begins_pipeline(entry)
        if not is_first and not (earlier and _text_at(earlier) == _text_at(here)):
            self._unknowns.add_step(entry, reason)
        if earlier is None:
            self._note(here, Origin(None, _FIRST_TEXT if is_first else _NOT_COMPARED, Evidence.NONE))
        return earlier


def _parsed_place(entry: Entry, text: Text, line: int) -> _Place:
    document = Document(text)
    return _Place(entry, document, document.parsed.at_line(line))


def _last_dumps(step: Entry, missing: set[str]) -> Iterator[tuple[Entry, Document, str]]:
    """Find the last earlier step that prints the body of each function, and take it out of `missing`."""
    siblings = step.parent.children if step.parent else [step]
    for earlier in reversed(siblings[: siblings.index(step)]):
        checkpoint()
        document = document_of(earlier)
        if document is None or not any(name in document.text.content for name in missing):
            continue
        for function in document.graph.functions:
            if function.symbol in missing:
                missing.remove(function.symbol)
                if function.children:
                    yield earlier, document, function.symbol
        if not missing:
            return


def _text_at(place: _Place) -> str:
    return place.document.statements[place.statement].text.strip()


def document_of(entry: Entry | None) -> Document | None:
    return compare_texts(None, entry.node.text).new if entry else None


def _same_in(step: Entry | None, place: _Place) -> _Place | None:
    document = document_of(step)
    if step is None or document is None or document.language is not place.document.language:
        return None
    statement = _find_again(place, document)
    return None if statement == NONE else _Place(step, document, statement)


def _function_at(document: Document, statement: int) -> str:
    return function_name(document.graph.op_at(statement))


def _find_again(place: _Place, into: Document) -> int:
    """Find a statement in another print of the same IR: a module, one of its functions, or a loop."""
    document = place.document
    if document.text.content == into.text.content:
        return place.statement
    function = _function_at(document, place.statement)
    ours = _statements_of(document, function)
    theirs = _statements_of(into, function)
    if place.statement not in ours:
        return NONE
    # A function that is printed alone spells its aliases out, so there the place says more than the text.
    if [document.statements[index].op for index in ours] == [into.statements[index].op for index in theirs]:
        twin = theirs[ours.index(place.statement)]
        if into.statements[twin].defs == document.statements[place.statement].defs:
            return twin
    ours = _alike(place, document, ours)
    theirs = _alike(place, into, theirs)
    if len(ours) == len(theirs):
        return theirs[ours.index(place.statement)]
    names = _value_names(document, place.statement)
    namesakes = [index for index in theirs if _value_names(into, index) == names]
    return namesakes[0] if len(namesakes) == 1 else NONE


def _statements_of(document: Document, function: str) -> list[int]:
    """List the statements of a function. A loop that is printed alone has none, so all of it counts."""
    code = [index for index, statement in enumerate(document.statements) if statement.key is not None]
    if not function or not document.graph.functions:
        return code
    return [index for index in code if _function_at(document, index) == function]


def _alike(place: _Place, document: Document, statements: list[int]) -> list[int]:
    """Pick the statements that read like the place's, apart from their names."""
    wanted = place.document.statements[place.statement]
    without_names = document.dialect.without_names
    same_op = (index for index in statements if document.statements[index].op == wanted.op)
    text = without_names(wanted.text)
    return [index for index in same_op if without_names(document.statements[index].text) == text]


def _value_names(document: Document, statement: int) -> list[str]:
    text = document.dialect.clean(document.statements[statement].text)
    return [name for _, _, name in document.dialect.value_spans(text) if document.graph.reader.is_data(name)]


def _follow_into(place: _Place, into: Document) -> int:
    """Find a statement in a text that differs from the place's own by more than its print."""
    earlier = StepMap(into.text, place.document.text).before(place.statement).op
    return NONE if earlier is None else earlier.index


def _replayed_step(workspace: Workspace, recorded: Entry) -> Entry | None:
    """Find the pass of a replay that arrives at this recorded text, if there is one."""
    siblings = recorded.parent.children if recorded.parent and recorded.node.input.base else []
    for replay in (sibling for sibling in siblings if sibling.node.kind == "group"):
        inputs = (child.node.input for child in replay.children)
        if not any(each.must_match and each.base == recorded.node.key for each in inputs):
            continue
        wanted = _op_names(recorded)
        for step in workspace.tree.steps(replay):
            is_alike = wanted and _op_names(step) == wanted
            if is_alike and compare_texts(step.node.text, recorded.node.text).status in UNCHANGED:
                return step
    return None


def _op_names(step: Entry) -> list[str]:
    document = document_of(step)
    return [statement.op for statement in document.statements if statement.op] if document else []
