"""The one answer to "what did this step do?", for histories, both blames and the origin of a collective."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from irlens_tui.analysis.lineage.evidence import Evidence, Linker, link_collective
from irlens_tui.analysis.lineage.pairs import contradict, function_name
from irlens_tui.diff.abridge import are_in_equal_definitions
from irlens_tui.diff.by_name import pair_by_name
from irlens_tui.diff.comparison import Comparison, changed_lines, compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.ir.graph import Op, Value
from irlens_tui.ir.parsed import Unit
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.text import Text, has_hole

CREATED = "created"
LOWERED = "first written by this lowering"
TRAIL_ENDS = "could not be followed further back"

Lines = dict[int, str]
"""By line number, from 0."""


class Origin(NamedTuple):
    op: Op | None
    """The old op. It is None if the step created the op, or if the trail ends."""
    change: str
    """Such as `retyped`. It is empty if the step left the op alone."""
    evidence: Evidence


class Edit(NamedTuple):
    """The lines, from 0, of a statement before and after a change. An added one has no old lines."""

    old: range
    new: range


class StepMap:
    """Compares a step's input with its result, and parses no more than each question needs."""

    def __init__(self, old: Text, new: Text, is_translated: bool = False) -> None:
        self.old = Document(old)
        self.new = Document(new)
        self._is_translated = is_translated
        self.is_whole = not any(text.incomplete or has_hole(text.content) for text in (old, new))

    @cached_property
    def comparison(self) -> Comparison:
        return compare_texts(lambda: self.old.text, lambda: self.new.text)

    @property
    def changes_nothing(self) -> bool:
        """Say whether the two texts are whole and equal."""
        return self.is_whole and self.old.text.content == self.new.text.content

    @property
    def is_lowering(self) -> bool:
        return self.old.language is not self.new.language

    def _diff(self) -> Diff | None:
        return _diff_of(self.comparison)

    @cached_property
    def _linker(self) -> Linker | None:
        diff = self._diff()
        return Linker(diff, self._is_translated) if diff else None

    def before(self, statement: int) -> Origin:
        """Find the old op that a statement of the new text was, and say what the step did to it."""
        if twin := self._in_equal_function(statement):
            return Origin(twin, "", Evidence.SAME)
        linker = self._linker
        if linker is None:
            link = link_collective(self.old.graph, self.new.graph.op_at(statement))
            if link is None:
                return Origin(None, LOWERED, Evidence.NONE)
            return Origin(link.old, "lowered", link.evidence)
        op = linker.new.op_at(statement)
        if link := linker.link(op):
            return Origin(link.old, _change(linker, link.old, op), link.evidence)
        if linker.may_be_old(op):
            return Origin(None, TRAIL_ENDS, Evidence.NONE)
        return Origin(None, CREATED, Evidence.ABSENT)

    def _in_equal_function(self, statement: int) -> Op | None:
        """Find an op without a diff, if the step left its whole function alone."""
        if self.is_lowering or self.old.damaged or self.new.damaged:
            return None
        unit = self.new.parsed.unit_at(statement)
        namesakes = [old for old in self.old.parsed.units if unit and old.name == unit.name]
        if (
            unit is None
            or len(namesakes) != 1
            or _code_of(self.old, namesakes[0]) != _code_of(self.new, unit)
        ):
            return None
        op = self.new.graph.op_at(statement)
        twin = self.old.graph.op_at(namesakes[0].start + statement - unit.start)
        # Aliases are defined elsewhere, and may have changed.
        return None if _aliases_of(op) or contradict(twin, op) else twin

    @property
    def unseen_callees(self) -> set[str]:
        """Name the functions that the step may have inlined, and that its input does not print."""
        if self._linker is None:
            return set()
        return self._linker.pairs.inlined_callees - {function.symbol for function in self.old.graph.functions}

    def edits(self, old_lines: Lines, new_lines: Lines) -> list[Edit] | None:
        """List the changes to these lines, and maybe others, without moves. Return None for a lowering."""
        if self.is_whole and not (self.old.text.excerpt or self.new.text.excerpt or self.is_lowering):
            if self._are_in_same_units(old_lines, new_lines):
                return []
            if are_in_equal_definitions(self.old, self.new, old_lines, new_lines):
                return []
            if pairing := pair_by_name(self.old, self.new):
                return [Edit(_one_line(old), _one_line(new)) for old, new in pairing.changed_lines()]
        if (changes := changed_lines(self.old, self.new)) is not None:
            return [Edit(*lines) for lines in changes]
        diff = self._diff()
        if diff is None:
            return None
        return [_edit(diff, *diff.pair_of(row)) for row in diff.changes if row.change is not Change.MOVED]

    def moves(self) -> Iterator[Edit]:
        """List the statements that changed their place or their nesting, whatever else was done to them."""
        if diff := self._diff():
            for row in diff.changes:
                if row.old == NONE or row.change is Change.NESTED:
                    yield _edit(diff, *diff.pair_of(row))

    def _are_in_same_units(self, old_lines: Lines, new_lines: Lines) -> bool:
        """Say whether both sides have these very lines in the same functions, where names survive a pass."""
        if sorted(old_lines.values()) != sorted(new_lines.values()):
            return False
        old_places = _places(self.old, old_lines)
        return old_places is not None and old_places == _places(self.new, new_lines)


def _diff_of(comparison: Comparison) -> Diff | None:
    """Return None for a lowering. Raise NotRecorded if the texts cannot be compared."""
    if comparison.status == "unknown":
        raise NotRecorded("; ".join(comparison.warnings))
    return comparison.diff


def _code_of(document: Document, unit: Unit) -> list[object]:
    statements = document.statements[unit.start : unit.end]
    return [(statement.key, statement.detail, *statement.defs, *statement.uses) for statement in statements]


def _places(document: Document, lines: Lines) -> Counter[tuple[str, str]] | None:
    units = document.language.units_of_lines(document.text.content, lines.values())
    if units is None:
        return None
    return Counter(zip(units, lines.values(), strict=True))


def _one_line(line: int) -> range:
    return range(0) if line == NONE else range(line, line + 1)


def _edit(diff: Diff, old: int, new: int) -> Edit:
    old_lines = range(0) if old == NONE else diff.old.statements[old].lines
    new_lines = range(0) if new == NONE else diff.new.statements[new].lines
    return Edit(old_lines, new_lines)


def among(span: range, lines: Mapping[int, str]) -> Lines:
    """Pick those of the lines that lie in one side of an edit."""
    return {line: lines[line] for line in span if line in lines}


def _change(linker: Linker, old: Op, op: Op) -> str:
    """Word what the step did, given that the old op became this one."""
    if old.name != op.name:
        return Change.OP.value
    if old is not linker.pairs.partner_of(op):
        if function_name(old) != function_name(op) and not linker.is_translated:
            return f"taken into {function_name(op)}"
        return "moved" if linker.pairs.is_copy(old, op) else "rewritten"
    change = linker.pairs.changes.get(op.index)
    if change is not None and change is not Change.MOVED:
        return "retyped" if change is Change.TYPE else change.value
    # The diff reports a changed layout once, at its alias. To this op it is a new type all the same.
    for alias in _aliases_of(op):
        if alias.owner.index in linker.pairs.changes:
            return f"retyped ({alias.name} was redefined)"
    return "moved" if change else ""


def _aliases_of(op: Op) -> list[Value]:
    """List the types and layouts that an op names, and those that they name in turn."""
    aliases: list[Value] = []
    statements = [op.statement]
    for statement in statements:
        for name, number in zip(statement.uses, statement.operands, strict=True):
            alias = op.graph.value(number)
            if op.graph.dialect.is_alias(name) and not alias.owner.name and alias not in aliases:
                aliases.append(alias)
                statements.append(alias.owner.statement)
    return aliases
