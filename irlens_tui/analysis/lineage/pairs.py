"""Reads a diff as ops and values: which ops are gone, which values are the same, and which origins agree."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Diff
from irlens_tui.ir.graph import Op, Role, Value

_DEEPEST_MATCH = 60
"""How many ops deep two computations are compared. Python's stack sets this limit."""
_LARGEST_SITE = 200
"""An edit of more connected ops than this no longer tells one layer of a model from the next."""


class Site(NamedTuple):
    """One connected edit."""

    removed: set[Op]
    added: set[Op]


class Pairs:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self.old = diff.old.graph
        self.new = diff.new.graph
        self.changes = {row.new: row.change for row in diff.changes if row.new != NONE}
        """The kind of change of each new statement that the diff marks."""
        self._equal_values: dict[tuple[Value, Value], bool] = {}
        self._sites: dict[Op, Site] = {}

    def partner_of(self, op: Op) -> Op | None:
        """Return the old op that the diff pairs this one with, which may be only a guess."""
        index = self._diff.new_partner[op.index]
        return None if index == NONE else self.old.op_at(index)

    def is_gone(self, old: Op) -> bool:
        """Say whether no op of its kind and origin stands in an old op's place."""
        index = self._diff.old_partner[old.index]
        if index == NONE:
            return True
        new = self.new.op_at(index)
        return old.name != new.name or contradict(old, new)

    def is_edited(self, old: Op) -> bool:
        return self._diff.old_partner[old.index] in self.changes

    def is_added(self, new: Op) -> bool:
        old = self.partner_of(new)
        return old is None or self.is_gone(old)

    def is_replaced(self, old: Op) -> bool:
        """Say whether an old op is gone, and was not just taken to another place."""
        if not self.is_gone(old):
            return False
        added = (new for new in self._new_by_form.get(old.form, ()) if new.index in self.changes)
        return not any(self.read_the_same(old, new) and not contradict(old, new) for new in added)

    def may_copy(self, old: Op, op: Op) -> bool:
        """Say whether inlining, outlining or cloning could have copied an old op to this one's function."""
        if op.role is Role.INPUT or function_name(old) == function_name(op):
            return False
        is_outlined = old.form == op.form and self._is_in_new_function(op)
        return is_outlined or function_name(old) in self.inlined_callees

    def _is_in_new_function(self, op: Op) -> bool:
        function = _function_of(op)
        return function is not None and function.symbol not in self._old_functions

    @cached_property
    def inlined_callees(self) -> set[str]:
        """Name the functions that the step may have inlined, since a call of each is gone."""
        calls = filter(self._lacks_call, self.old.with_role(Role.CALL))
        return {name for call in calls for name in call.called_symbols}

    def _lacks_call(self, call: Op) -> bool:
        index = self._diff.old_partner[call.index]
        return index == NONE or self.new.op_at(index).called_symbols != call.called_symbols

    def site_of(self, op: Op) -> Site:
        """Find the new ops that are joined to this one, and the old ops that their users read before."""
        if op not in self._sites:
            added = _connected([op], self.is_added)
            users = (self.partner_of(user) for new in added for user in users_of(new) if user not in added)
            read = [value.owner for user in users if user for value in user.operands]
            removed = _connected(list(filter(self.is_gone, read)), self.is_gone)
            self._sites[op] = Site(removed, added)
        return self._sites[op]

    def is_copy(self, old: Op, new: Op) -> bool:
        """Say whether two ops are the same statement with the same operands."""
        return old.form == new.form and self.read_the_same(old, new)

    def read_the_same(self, old: Op, new: Op, depth: int = 0) -> bool:
        if len(old.operands) != len(new.operands):
            return False
        return all(self.same_value(a, b, depth) for a, b in zip(old.operands, new.operands, strict=True))

    def same_value(self, old: Value, new: Value, depth: int = 0) -> bool:
        """Say whether two values hold the same data, looking through calls and fusions."""
        if (old, new) not in self._equal_values:
            self._equal_values[old, new] = False  # A loop leads back here.
            self._equal_values[old, new] = depth < _DEEPEST_MATCH and self._compare(old, new, depth + 1)
        return self._equal_values[old, new]

    def _compare(self, old: Value, new: Value, depth: int) -> bool:
        a = old.owner
        b = new.owner
        is_paired = self._diff.value_partner[old.number] == new.number and a.name == b.name
        if is_paired and old.result_index == new.result_index and self.share_function(a, b):
            return True
        if old.forwarded or new.forwarded:
            if any(self.same_value(source, new, depth) for source in old.forwarded):
                return True
            return any(self.same_value(old, source, depth) for source in new.forwarded)
        if old.producer is None or new.producer is None:
            # Outlining turns values into arguments, and inlining arguments into values.
            was_region_argument = old.producer is None and a.role is not Role.FUNCTION and self.is_gone(a)
            is_outlined = (new.producer is None or was_region_argument) and self._is_in_new_function(b)
            is_inlined = old.producer is None and function_name(a) not in self._new_functions
            return (is_outlined or is_inlined) and _may_be_equal(old, new)
        if b.role is Role.INPUT or a.form != b.form or old.result_index != new.result_index:
            return False
        return self.read_the_same(a, b, depth)

    def share_function(self, old: Op, new: Op) -> bool:
        """Say whether two paired ops are in one function. The diff also pairs those that only look alike."""
        if function_name(old) == function_name(new) or agree(old, new):
            return True
        function = _function_of(new)
        callers = function.callers if function else ()
        return not callers or any(self._is_same_call(call, _function_of(old)) for call in callers)

    def _is_same_call(self, call: Op, old_function: Op | None) -> bool:
        partner = self.partner_of(call)
        return partner is not None and old_function in partner.callees

    @cached_property
    def old_by_form(self) -> dict[str, list[Op]]:
        return _by_form(self.old.ops)

    @cached_property
    def _new_by_form(self) -> dict[str, list[Op]]:
        return _by_form(self.new.ops)

    @cached_property
    def _new_functions(self) -> set[str]:
        return {"", *(function.symbol for function in self.new.functions)}

    @cached_property
    def _old_functions(self) -> set[str]:
        return {function.symbol for function in self.old.functions}


def contradict(old: Op, new: Op) -> bool:
    """Say whether the compiler records different origins for two ops. Inlining only adds outer frames."""
    for a, b in zip(reversed(old.frames), reversed(new.frames), strict=False):
        if (a.file, a.line, a.column) != (b.file, b.line, b.column):
            return True
    if not (old.scope and new.scope):
        return False
    return not (f"/{new.scope}".endswith(f"/{old.scope}") or f"/{old.scope}".endswith(f"/{new.scope}"))


def agree(old: Op, new: Op) -> bool:
    """Say whether the compiler records the same origin for two ops."""
    is_recorded = bool((old.frames and new.frames) or (old.scope and new.scope))
    if channel_of(old) and channel_of(new):
        is_recorded = channel_of(old) == channel_of(new)
    return is_recorded and not contradict(old, new)


def channel_of(op: Op) -> int | None:
    return op.transfer.channel if op.transfer else None


def kind_of(op: Op) -> str:
    """Return the op's name. A collective has one for its plain and its asynchronous form."""
    return op.transfer.kind if op.transfer else op.name


def _function_of(op: Op) -> Op | None:
    return op if op.role is Role.FUNCTION else op.enclosing(Role.FUNCTION)


def function_name(op: Op) -> str:
    function = _function_of(op)
    return function.symbol if function else ""


def users_of(op: Op) -> list[Op]:
    return [user for result in op.results for user in result.users]


def _by_form(ops: Sequence[Op]) -> dict[str, list[Op]]:
    grouped = defaultdict(list)
    for op in ops:
        grouped[op.form].append(op)
    return grouped


def _connected(starts: list[Op], belongs: Callable[[Op], bool]) -> set[Op]:
    """Collect the ops that belong and are joined to the first ones by data. Give up on too many."""
    ops = list(dict.fromkeys(starts))
    for op in ops:
        producers = [value.producer for value in op.operands if value.producer]
        ops += [other for other in {*producers, *users_of(op)} if other not in ops and belongs(other)]
        if len(ops) > _LARGEST_SITE:
            return set()
    return set(ops)


def _may_be_equal(old: Value, new: Value) -> bool:
    return old.type is None or new.type is None or old.type == new.type
