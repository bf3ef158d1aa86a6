"""Finds the op that an op was before a step, and the evidence for that.

The diff pairs lines by likeness, which is enough to show a change but not to say that one op became another.
Here a link needs evidence, and two ops are never linked if their recorded origins contradict each other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from irlens_tui.analysis.lineage.retracing import shape_of, traced_from
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.ir.graph import Graph, Op, Role, Value
from irlens_tui.model.cancel import checkpoint

_DEEPEST_MATCH = 60
"""How many ops deep two computations are compared. Python's stack sets this limit."""
_LONGEST_PASSAGE = 24
"""How many lines away a linked op may stand, and still vouch for the place of another."""
_LARGEST_SITE = 200
"""An edit of more connected ops than this no longer tells one layer of a model from the next."""


class Evidence(Enum):
    """Why an op is taken for an earlier one, or for a new one. The value is what the user reads."""

    SAME = "same statement and operands"
    OPERANDS = "same op and operands"
    PROVENANCE = "same recorded origin"
    ROOT = "root of the fusion"
    USERS = "same users"
    ORDER = "same order and types"
    PLACE = "the only one in its place"
    ABSENT = "no earlier op can be it"
    NONE = ""


class Link(NamedTuple):
    old: Op
    evidence: Evidence


class _Site(NamedTuple):
    """One connected edit."""

    removed: set[Op]
    added: set[Op]


class Linker:
    def __init__(self, diff: Diff, is_translated: bool) -> None:
        self._diff = diff
        self.is_translated = is_translated
        self.old = diff.old.graph
        self.new = diff.new.graph
        self.changes = {row.new: row.change for row in diff.changes if row.new != NONE}
        """The kind of change of each new statement that the diff marks."""
        self._equal_values: dict[tuple[Value, Value], bool] = {}
        self._direct_links: dict[Op, Link | None] = {}
        self._traced: dict[object, dict[Op, Op]] = {}
        self._sites: dict[Op, _Site] = {}

    def link(self, op: Op) -> Link | None:
        """Find the old op that became this one. Return None without evidence."""
        return self._direct_link(op) or self._link_by_root(op) or self._link_by_neighbours(op)

    def may_be_old(self, op: Op) -> bool:
        """Say whether any old op could be this one, which rules out the claim that the step created it."""
        return any(self._may_have_become(old, op) for old in self.old.ops)

    @cached_property
    def inlined_callees(self) -> set[str]:
        """Name the functions that the step may have inlined, since a call of each is gone."""
        calls = filter(self._lacks_call, self.old.with_role(Role.CALL))
        return {name for call in calls for name in call.called_symbols}

    def _lacks_call(self, call: Op) -> bool:
        index = self._diff.old_partner[call.index]
        return index == NONE or self.new.op_at(index).called_symbols != call.called_symbols

    def is_copy(self, old: Op, new: Op) -> bool:
        """Say whether two ops are the same statement with the same operands."""
        return old.form == new.form and self._read_the_same(old, new)

    # The evidence, strongest first.

    def _direct_link(self, op: Op) -> Link | None:
        """Link an op without asking where its users came from."""
        if op not in self._direct_links:
            checkpoint()
            if self.is_translated and op.name:
                self._direct_links[op] = self._link_by_tracing(op)
            else:
                self._direct_links[op] = self._link_by_statement(op) or self._link_by_provenance(op)
        return self._direct_links[op]

    def _link_by_statement(self, op: Op) -> Link | None:
        """Find the same statement with the same operands, even if it was in another function."""
        partner = self.partner_of(op)
        is_kept = partner and self.changes.get(op.index, Change.MOVED) is Change.MOVED
        if partner and is_kept and not contradict(partner, op) and self._share_function(partner, op):
            return Link(partner, Evidence.SAME)
        if not op.operands:
            return None
        copies = [old for old in self._old_by_form.get(op.form, ()) if self._read_the_same(old, op)]
        if old := self._single_out([old for old in copies if not contradict(old, op)], op):
            return Link(old, Evidence.SAME)
        return None

    def _link_by_provenance(self, op: Op) -> Link | None:
        """Find the op that the compiler records the same origin for, if this one can have taken its place."""
        if not _has_origin(op) or op.role is Role.FUSION:
            return None
        partner = self.partner_of(op)
        relatives = [old for old in self.old.ops if _agree(old, op)]
        same_kind = (old for old in relatives if _kind(old) == _kind(op))
        alike = [old for old in same_kind if old is partner or self._is_gone(old) or self._may_copy(old, op)]
        # Of an op and its inlined copies, the one that shares the most frames is the nearest.
        most_frames = max((len(old.frames) for old in alike if len(old.frames) <= len(op.frames)), default=0)
        alike = [old for old in alike if len(old.frames) == most_frames] or alike
        replaced = [old for old in relatives if self._is_replaced(old) and old.role is not Role.FUSION]
        old = self._single_out(alike or replaced, op)
        return Link(old, Evidence.PROVENANCE) if old else None

    def _link_by_tracing(self, op: Op) -> Link | None:
        if op.parent is None or (function := self.partner_of(op.parent) or self.old.entry) is None:
            return None
        if op.role in (Role.INPUT, Role.OUTPUT):
            old_ops = [old for old in function.children if old.role is op.role]
            new_ops = [new for new in op.parent.children if new.role is op.role]
            if _result_shapes(old_ops) != _result_shapes(new_ops):
                return None
            return Link(old_ops[new_ops.index(op)], Evidence.ORDER)
        key = (op.parent, op.frames)
        if key not in self._traced:
            self._traced[key] = traced_from(_ops_of_line(function, op), _ops_of_line(op.parent, op))
        if old := self._traced[key].get(op):
            return Link(old, Evidence.PROVENANCE if op.frames else Evidence.ORDER)
        if op.frames and len(of_line := _ops_of_line(function, op)) == 1:
            return Link(of_line[0], Evidence.PROVENANCE)
        return None

    def _link_by_root(self, fusion: Op) -> Link | None:
        """Take a fusion for the op that it returns, or for the old fusion that returned that op."""
        if fusion.role is not Role.FUSION or not fusion.results or len(fusion.results[0].sources) != 1:
            return None
        link = self.link(fusion.results[0].sources[0].owner)
        if link is None:
            return None
        root = link.old
        callers = root.parent.callers if root.parent else ()
        for caller in callers:
            if caller.role is Role.FUSION and caller.results[0].sources == root.results:
                root = caller
        return None if contradict(root, fusion) else Link(root, Evidence.ROOT)

    def _link_by_neighbours(self, op: Op) -> Link | None:
        """Find the op that this one's users read before, or else an edited op that read the same values."""
        read_before = {old for old in self._read_by_users(op) if not contradict(old, op)}
        if len(read_before) == 1:
            (read,) = read_before
            is_copied = not op.operands or self._is_gone(read) or self._may_copy(read, op)
            if (is_copied and read.form == op.form and op.role is not Role.INPUT) or self._took_place_of(
                read, op
            ):
                return Link(read, Evidence.USERS)
        if old := self._between_neighbours(op):
            return Link(old, Evidence.PLACE)
        if old := self._only_one_of_its_kind(op):
            return Link(old, Evidence.USERS)
        partner = self.partner_of(op)
        if partner is None or partner.name != op.name or contradict(partner, op) or self.is_translated:
            return None
        if op.operands and self._read_the_same(partner, op):
            return Link(partner, Evidence.OPERANDS)
        # A header, a label or a definition has only its place to go by.
        if not op.name or op.role is Role.FUNCTION or self._is_only_edit(partner, op):
            return Link(partner, Evidence.PLACE)
        return None

    def _between_neighbours(self, op: Op) -> Op | None:
        """Find the op at this one's place, if the ops above and below came along as one equal passage."""
        shifts = {self._shift_of_passage(op, direction) for direction in (-1, 1)}
        shift = shifts.pop()
        if shifts or shift is None:
            return None
        old = self.old.op_at(op.index + shift)
        return None if op.role is Role.INPUT or contradict(old, op) else old

    def _shift_of_passage(self, op: Op, direction: int) -> int | None:
        """Go to the nearest linked op, and return its old place less its new one if all between is equal."""
        old = self._diff.old.statements
        new = self._diff.new.statements
        for index in range(op.index + direction, op.index + direction * _LONGEST_PASSAGE, direction):
            if 0 <= index < len(new) and new[index].op and (link := self._direct_link(self.new.op_at(index))):
                shift = link.old.index - index
                passage = range(op.index, index, direction)
                is_equal = all(
                    0 <= n + shift < len(old) and old[n + shift].key == new[n].key for n in passage
                )
                return shift if is_equal else None
        return None

    def _only_one_of_its_kind(self, op: Op) -> Op | None:
        """Find the `dot` that an edit replaced, where it made one new `dot` among some reshapes."""
        if op.role not in (Role.MATMUL, Role.COLLECTIVE, Role.LOOP, Role.CONDITIONAL):
            return None  # A pass makes and drops plainer ops too freely.
        site = self._site_of(op)
        removed = [old for old in site.removed if _kind(old) == _kind(op)]
        if len(removed) != 1 or [new for new in site.added if _kind(new) == _kind(op)] != [op]:
            return None
        if contradict(removed[0], op):
            return None
        return removed[0] if self._is_replaced(removed[0]) else None

    def _read_by_users(self, op: Op) -> Iterator[Op]:
        """List the old ops whose results stood where this op's results stand now."""
        for result in op.results:
            for user in result.users:
                link = self._direct_link(user)
                earlier = link.old if link else self.partner_of(user)
                if earlier is None or earlier.name != user.name or contradict(earlier, user):
                    continue
                if len(earlier.operands) == len(user.operands) and (link or earlier.form == user.form):
                    value = earlier.operands[user.operands.index(result)]
                    yield _behind_parameter(value, op).owner

    def _took_place_of(self, old: Op, op: Op) -> bool:
        """Say whether the op stands in for the old one, and was not merely put in after it."""
        if old.role is Role.CALL and op.role is not Role.CALL and old.called_symbols:
            return False  # An inlined op comes from the callee.
        if old is self.partner_of(op):
            return True
        if Role.INPUT in (old.role, op.role) or not old.results or not self._is_gone(old):
            return False
        is_wrapped = any(self._same_value(result, value) for result in old.results for value in op.operands)
        return not is_wrapped and (old.name == op.name or self._is_replaced(old))

    def _may_have_become(self, old: Op, op: Op) -> bool:
        if old is self.partner_of(op) and old.name == op.name:
            return True
        if contradict(old, op):
            return False
        if self.is_translated:
            return True
        if _kind(old) == _kind(op):
            is_edited = self._diff.old_partner[old.index] in self.changes
            is_alike = old.form == op.form or _agree(old, op)
            return self._is_gone(old) or (is_alike and is_edited) or self._may_copy(old, op)
        return _agree(old, op) and self._is_replaced(old)

    def _may_copy(self, old: Op, op: Op) -> bool:
        """Say whether inlining, outlining or cloning could have copied an old op to this one's function."""
        if op.role is Role.INPUT or function_name(old) == function_name(op):
            return False
        is_outlined = old.form == op.form and self._is_in_new_function(op)
        return is_outlined or function_name(old) in self.inlined_callees

    # Choosing among several ops. The layers of a model share their statements and their source lines.

    def _single_out(self, candidates: list[Op], op: Op) -> Op | None:
        """Narrow the candidates by each sign in turn. Return None unless one is left."""
        signs: Sequence[Callable[[Op], bool]] = (
            lambda old: _agree(old, op),
            lambda old: self.is_copy(old, op),
            lambda old: old is self.partner_of(op) and old.statement.defs == op.statement.defs,
            lambda old: bool(op.operands) and self._read_the_same(old, op),
            lambda old: old in self._site_of(op).removed,
            lambda old: old.form == op.form,
            lambda old: old is self.partner_of(op) and old.name == op.name,
            self._is_gone,
        )
        for sign in signs:
            if len(candidates) > 1:
                candidates = list(filter(sign, candidates)) or candidates
        return candidates[0] if len(candidates) == 1 else None

    def _site_of(self, op: Op) -> _Site:
        """Find the new ops that are joined to this one, and the old ops that their users read before."""
        if op not in self._sites:
            added = _connected([op], self._is_added)
            users = (self.partner_of(user) for new in added for user in _users(new) if user not in added)
            read = [value.owner for user in users if user for value in user.operands]
            removed = _connected(list(filter(self._is_gone, read)), self._is_gone)
            self._sites[op] = _Site(removed, added)
        return self._sites[op]

    # Comparing values.

    def _read_the_same(self, old: Op, new: Op, depth: int = 0) -> bool:
        if len(old.operands) != len(new.operands):
            return False
        return all(self._same_value(a, b, depth) for a, b in zip(old.operands, new.operands, strict=True))

    def _same_value(self, old: Value, new: Value, depth: int = 0) -> bool:
        """Say whether two values hold the same data, looking through calls and fusions."""
        if (old, new) not in self._equal_values:
            self._equal_values[old, new] = False  # A loop leads back here.
            self._equal_values[old, new] = depth < _DEEPEST_MATCH and self._compare(old, new, depth + 1)
        return self._equal_values[old, new]

    def _compare(self, old: Value, new: Value, depth: int) -> bool:
        a = old.owner
        b = new.owner
        is_paired = self._diff.value_partner[old.number] == new.number and a.name == b.name
        if is_paired and old.result_index == new.result_index and self._share_function(a, b):
            return True
        if old.forwarded or new.forwarded:
            if any(self._same_value(source, new, depth) for source in old.forwarded):
                return True
            return any(self._same_value(old, source, depth) for source in new.forwarded)
        if old.producer is None or new.producer is None:
            # Outlining turns values into arguments, and inlining arguments into values.
            is_outlined = new.producer is None and self._is_in_new_function(b)
            is_inlined = old.producer is None and function_name(a) not in self._new_functions
            return (is_outlined or is_inlined) and _may_be_equal(old, new)
        if b.role is Role.INPUT or a.form != b.form or old.result_index != new.result_index:
            return False
        return self._read_the_same(a, b, depth)

    # What the diff says.

    def partner_of(self, op: Op) -> Op | None:
        """Return the old op that the diff pairs this one with, which may be only a guess."""
        index = self._diff.new_partner[op.index]
        return None if index == NONE else self.old.op_at(index)

    @cached_property
    def _old_by_form(self) -> dict[str, list[Op]]:
        return _by_form(self.old.ops)

    @cached_property
    def _new_by_form(self) -> dict[str, list[Op]]:
        return _by_form(self.new.ops)

    def _is_gone(self, old: Op) -> bool:
        """Say whether no op of its kind and origin stands in an old op's place."""
        index = self._diff.old_partner[old.index]
        if index == NONE:
            return True
        new = self.new.op_at(index)
        return old.name != new.name or contradict(old, new)

    def _is_added(self, new: Op) -> bool:
        old = self.partner_of(new)
        return old is None or self._is_gone(old)

    def _is_replaced(self, old: Op) -> bool:
        """Say whether an old op is gone, and was not just taken to another place."""
        if not self._is_gone(old):
            return False
        added = (new for new in self._new_by_form.get(old.form, ()) if new.index in self.changes)
        return not any(self._read_the_same(old, new) and not contradict(old, new) for new in added)

    def _is_only_edit(self, old: Op, op: Op) -> bool:
        """Say whether an op that nothing reads, such as a return, is the one of its name that changed."""
        siblings = op.parent.children if op.parent else self.new.ops
        if _users(op) or [new for new in siblings if new.name == op.name and new.index in self.changes] != [
            op
        ]:
            return False
        shares_operand = any(map(self._same_value, old.operands, op.operands))
        return shares_operand or not op.operands or op.role in (Role.OUTPUT, Role.JUMP)

    def _share_function(self, old: Op, new: Op) -> bool:
        """Say whether two paired ops are in one function. The diff also pairs those that only look alike."""
        if function_name(old) == function_name(new) or _agree(old, new):
            return True
        function = _function_of(new)
        callers = function.callers if function else ()
        return not callers or any(self._is_same_call(call, _function_of(old)) for call in callers)

    def _is_same_call(self, call: Op, old_function: Op | None) -> bool:
        partner = self.partner_of(call)
        return partner is not None and old_function in partner.callees

    def _is_in_new_function(self, op: Op) -> bool:
        function = _function_of(op)
        return function is not None and function.symbol not in self._old_functions

    @cached_property
    def _new_functions(self) -> set[str]:
        return {"", *(function.symbol for function in self.new.functions)}

    @cached_property
    def _old_functions(self) -> set[str]:
        return {function.symbol for function in self.old.functions}


def link_collective(old: Graph, op: Op) -> Link | None:
    """Link a collective across a lowering, which keeps its channel, and the order of those of one kind."""
    if op.transfer is None:
        return None
    earlier = [other for other in old.with_role(Role.COLLECTIVE) if _kind(other) == _kind(op)]
    same_channel = [other for other in earlier if _channel(op) and _channel(other) == _channel(op)]
    if len(same_channel) == 1:
        return Link(same_channel[0], Evidence.PROVENANCE)
    later = [other for other in op.graph.with_role(Role.COLLECTIVE) if _kind(other) == _kind(op)]
    if len(earlier) == len(later) and not contradict(earlier[later.index(op)], op):
        return Link(earlier[later.index(op)], Evidence.ORDER)
    return None


def contradict(old: Op, new: Op) -> bool:
    """Say whether the compiler records different origins for two ops. Inlining only adds outer frames."""
    for a, b in zip(reversed(old.frames), reversed(new.frames), strict=False):
        if (a.file, a.line, a.column) != (b.file, b.line, b.column):
            return True
    if not (old.scope and new.scope):
        return False
    return not (f"/{new.scope}".endswith(f"/{old.scope}") or f"/{old.scope}".endswith(f"/{new.scope}"))


def _has_origin(op: Op) -> bool:
    return bool(op.frames or op.scope or _channel(op))


def _channel(op: Op) -> int | None:
    return op.transfer.channel if op.transfer else None


def _agree(old: Op, new: Op) -> bool:
    """Say whether the compiler records the same origin for two ops."""
    is_recorded = bool((old.frames and new.frames) or (old.scope and new.scope))
    if _channel(old) and _channel(new):
        is_recorded = _channel(old) == _channel(new)
    return is_recorded and not contradict(old, new)


def _kind(op: Op) -> str:
    """Return the op's name. A collective has one for its plain and its asynchronous form."""
    return op.transfer.kind if op.transfer else op.name


def _function_of(op: Op) -> Op | None:
    return op if op.role is Role.FUNCTION else op.enclosing(Role.FUNCTION)


def function_name(op: Op) -> str:
    function = _function_of(op)
    return function.symbol if function else ""


def _by_form(ops: Sequence[Op]) -> dict[str, list[Op]]:
    grouped = defaultdict(list)
    for op in ops:
        grouped[op.form].append(op)
    return grouped


def _users(op: Op) -> list[Op]:
    return [user for result in op.results for user in result.users]


def _connected(starts: list[Op], belongs: Callable[[Op], bool]) -> set[Op]:
    """Collect the ops that belong and are joined to the first ones by data. Give up on too many."""
    ops = list(dict.fromkeys(starts))
    for op in ops:
        producers = [value.producer for value in op.operands if value.producer]
        ops += [other for other in {*producers, *_users(op)} if other not in ops and belongs(other)]
        if len(ops) > _LARGEST_SITE:
            return set()
    return set(ops)


def _behind_parameter(value: Value, op: Op) -> Value:
    """Return what is passed for a parameter, unless `op` is a parameter too."""
    while value.owner.role is Role.INPUT and op.role is not Role.INPUT and len(value.sources) == 1:
        value = value.sources[0]
    return value


def _may_be_equal(old: Value, new: Value) -> bool:
    return old.type is None or new.type is None or old.type == new.type


def _result_shapes(ops: Sequence[Op]) -> list[list[object]]:
    return [[shape_of(result) for result in op.results] for op in ops]


def _ops_of_line(function: Op, like: Op) -> list[Op]:
    """List a function's ops that have the same source line as this one."""
    ignored = (Role.INPUT, Role.OUTPUT)
    of_line = (op for op in function.children if op.frames == like.frames and op.role not in ignored)
    return [op for op in of_line if op.name or op.types]
