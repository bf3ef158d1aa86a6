"""Finds the op that an op was before a step, and the evidence for that.

The diff pairs lines by likeness, which is enough to show a change but not to say that one op became another.
Here a link needs evidence, and two ops are never linked if their recorded origins contradict each other.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from irlens_tui.analysis.lineage.pairs import Pairs, agree, channel_of, contradict, kind_of, users_of
from irlens_tui.analysis.lineage.retracing import shape_of, traced_from
from irlens_tui.diff.result import Change, Diff
from irlens_tui.ir.graph import Graph, Op, Role, Value
from irlens_tui.model.cancel import checkpoint

_LONGEST_PASSAGE = 24
"""How many lines away a linked op may stand, and still vouch for the place of another."""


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


class Linker:
    """Tries each kind of evidence in turn, the strongest first."""

    def __init__(self, diff: Diff, is_translated: bool) -> None:
        self.pairs = Pairs(diff)
        self.is_translated = is_translated
        self.old = diff.old.graph
        self.new = diff.new.graph
        self._links: dict[Op, Link | None] = {}
        self._direct_links: dict[Op, Link | None] = {}
        self._traced: dict[object, dict[Op, Op]] = {}

    def link(self, op: Op) -> Link | None:
        """Find the old op that became this one. Return None without evidence."""
        if op not in self._links:
            self._links[op] = None  # A damaged fusion may hold itself.
            link = self._direct_link(op) or self._link_by_root(op) or self._link_by_users(op)
            self._links[op] = link or self._link_by_place(op) or self._link_as_part(op)
        return self._links[op]

    def may_be_old(self, op: Op) -> bool:
        """Say whether any old op could be this one, which rules out the claim that the step created it."""
        return any(self._may_have_become(old, op) for old in self.old.ops)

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
        partner = self.pairs.partner_of(op)
        is_kept = partner and self.pairs.changes.get(op.index, Change.MOVED) is Change.MOVED
        if partner and is_kept and not contradict(partner, op) and self.pairs.share_function(partner, op):
            return Link(partner, Evidence.SAME)
        if not op.operands:
            return None
        copies = [old for old in self.pairs.old_by_form.get(op.form, ()) if self.pairs.read_the_same(old, op)]
        if old := self._single_out([old for old in copies if not contradict(old, op)], op):
            return Link(old, Evidence.SAME)
        return None

    def _link_by_provenance(self, op: Op) -> Link | None:
        """Find the op that the compiler records the same origin for, if this one can have taken its place."""
        if not _has_origin(op) or op.role is Role.FUSION:
            return None
        partner = self.pairs.partner_of(op)
        relatives = [old for old in self.old.ops if agree(old, op)]
        same_kind = (old for old in relatives if kind_of(old) == kind_of(op))
        alike = [
            old
            for old in same_kind
            if old is partner or self.pairs.is_gone(old) or self.pairs.may_copy(old, op)
        ]
        # Of an op and its inlined copies, the one that shares the most frames is the nearest.
        most_frames = max((len(old.frames) for old in alike if len(old.frames) <= len(op.frames)), default=0)
        alike = [old for old in alike if len(old.frames) == most_frames] or alike
        replaced = [old for old in relatives if self.pairs.is_replaced(old) and old.role is not Role.FUSION]
        if op.role is Role.CONSTANT:  # An inlined constant may carry the origin of the call.
            replaced = [old for old in replaced if old.role is not Role.CALL]
        old = self._single_out(alike or replaced, op)
        return Link(old, Evidence.PROVENANCE) if old else None

    def _link_by_tracing(self, op: Op) -> Link | None:
        """Find the op that left this one, where the step traced the old graph."""
        if op.parent is None or (function := self.pairs.partner_of(op.parent) or self.old.entry) is None:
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

    def _link_as_part(self, op: Op) -> Link | None:
        """Give the body or the scaffold of a lowered op the link of that op, if they share its origin."""
        wholes = [op.parent] if op.parent and op.parent.role is not Role.FUNCTION else []
        if _is_scaffold(op):
            wholes += [user for user in users_of(op) if user.index > op.index][:1]
        for whole in wholes:
            link = self.link(whole) if agree(whole, op) and self.pairs.is_added(whole) else None
            if link and link.old.name != whole.name and agree(link.old, op):
                return Link(link.old, Evidence.PROVENANCE)
        return None

    def _link_by_users(self, op: Op) -> Link | None:
        """Find the op that this one's users read before they were rewired to it."""
        read_before = {old for old in self._read_by_users(op) if not contradict(old, op)}
        if len(read_before) == 1 and self._took_place_of(next(iter(read_before)), op):
            return Link(read_before.pop(), Evidence.USERS)
        old = self._only_one_of_its_kind(op)
        return Link(old, Evidence.USERS) if old else None

    def _link_by_place(self, op: Op) -> Link | None:
        """Link an op that has no users to go by, where its place leaves no doubt."""
        if old := self._between_neighbours(op):
            return Link(old, Evidence.PLACE)
        partner = self.pairs.partner_of(op)
        if partner is None or partner.name != op.name or contradict(partner, op) or self.is_translated:
            return None
        users = [self.pairs.partner_of(user) for user in users_of(op)]
        keeps_users = not users or not set(users).isdisjoint(users_of(partner))
        if op.operands and keeps_users and self.pairs.read_the_same(partner, op):
            return Link(partner, Evidence.OPERANDS)
        # A header, a label or a definition has only its place to go by.
        if not op.name or op.role is Role.FUNCTION or self._is_only_edit(partner, op):
            return Link(partner, Evidence.PLACE)
        if partner.form == op.form and not op.results and _has_unique_form(partner) and _has_unique_form(op):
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
        old = self.old.parsed.statements
        new = self.new.parsed.statements
        for index in range(op.index + direction, op.index + direction * _LONGEST_PASSAGE, direction):
            if 0 <= index < len(new) and new[index].op and (link := self._direct_link(self.new.op_at(index))):
                shift = link.old.index - index
                for line in range(op.index, index, direction):
                    if not 0 <= line + shift < len(old) or old[line + shift].key != new[line].key:
                        return None
                return shift
        return None

    def _only_one_of_its_kind(self, op: Op) -> Op | None:
        """Find the `dot` that an edit replaced, where it made one new `dot` among some reshapes."""
        if op.role not in (Role.MATMUL, Role.COLLECTIVE, Role.LOOP, Role.CONDITIONAL):
            return None  # A pass makes and drops plainer ops too freely.
        site = self.pairs.site_of(op)
        removed = [old for old in site.removed if kind_of(old) == kind_of(op)]
        if len(removed) != 1 or [new for new in site.added if kind_of(new) == kind_of(op)] != [op]:
            return None
        if contradict(removed[0], op):
            return None
        return removed[0] if self.pairs.is_replaced(removed[0]) else None

    def _read_by_users(self, op: Op) -> Iterator[Op]:
        """List the old ops whose results stood where this op's results stand now."""
        for result in op.results:
            for user in result.users:
                link = self._direct_link(user)
                earlier = link.old if link else self.pairs.partner_of(user)
                if earlier is None or earlier.name != user.name or contradict(earlier, user):
                    continue
                if len(earlier.operands) == len(user.operands) and (link or earlier.form == user.form):
                    value = earlier.operands[user.operands.index(result)]
                    yield _behind_parameter(value, op).owner

    def _took_place_of(self, old: Op, op: Op) -> bool:
        """Say whether the op stands in for the old one, and was not merely put in after it."""
        is_copied = not op.operands or self.pairs.is_gone(old) or self.pairs.may_copy(old, op)
        if is_copied and old.form == op.form and op.role is not Role.INPUT:
            return True
        if old.role is Role.CALL and op.role is not Role.CALL and old.called_symbols:
            return False  # An inlined op comes from the callee.
        if old.role is Role.LOAD and op.role is not Role.LOAD:
            return False  # Its users now read the value that was stored, which has a history of its own.
        if old.name != op.name and any(map(self.pairs.is_gone, self.pairs.old_by_form.get(op.form, ()))):
            return False  # The op may just as well be that older one.
        if old is self.pairs.partner_of(op):
            return True
        if Role.INPUT in (old.role, op.role) or not old.results or not self.pairs.is_gone(old):
            return False
        is_wrapped = any(
            self.pairs.same_value(result, value) for result in old.results for value in op.operands
        )
        return not is_wrapped and (old.name == op.name or self.pairs.is_replaced(old))

    def _may_have_become(self, old: Op, op: Op) -> bool:
        if old is self.pairs.partner_of(op) and old.name == op.name:
            return True
        if contradict(old, op):
            return False
        if self.is_translated:
            return True
        if kind_of(old) == kind_of(op):
            is_alike = old.form == op.form or agree(old, op)
            return (
                self.pairs.is_gone(old)
                or (is_alike and self.pairs.is_edited(old))
                or self.pairs.may_copy(old, op)
            )
        return agree(old, op) and self.pairs.is_replaced(old)

    # Choosing among several ops. The layers of a model share their statements and their source lines.

    def _single_out(self, candidates: list[Op], op: Op) -> Op | None:
        """Narrow the candidates by each sign in turn. Return None unless one is left."""
        signs: Sequence[Callable[[Op], bool]] = (
            lambda old: agree(old, op),
            lambda old: self.pairs.is_copy(old, op),
            lambda old: old is self.pairs.partner_of(op) and old.statement.defs == op.statement.defs,
            lambda old: bool(op.operands) and self.pairs.read_the_same(old, op),
            lambda old: old.role is op.role is not Role.OTHER,
            lambda old: old in self.pairs.site_of(op).removed,
            lambda old: old.form == op.form,
            lambda old: old is self.pairs.partner_of(op) and old.name == op.name,
            self.pairs.is_gone,
            lambda old: _have_same_shapes(old, op),
        )
        for sign in signs:
            if len(candidates) > 1:
                candidates = list(filter(sign, candidates)) or candidates
        return candidates[0] if len(candidates) == 1 else None

    def _is_only_edit(self, old: Op, op: Op) -> bool:
        """Say whether an op that nothing reads, such as a return, is the one of its name that changed."""
        siblings = op.parent.children if op.parent else self.new.ops
        edited = [new for new in siblings if new.name == op.name and new.index in self.pairs.changes]
        if users_of(op) or edited != [op]:
            return False
        shares_operand = any(map(self.pairs.same_value, old.operands, op.operands))
        ends_block = op.role in (Role.OUTPUT, Role.JUMP) and _is_in_function_body(op)
        return shares_operand or not op.operands or ends_block


def link_collective(old: Graph, op: Op) -> Link | None:
    """Link a collective across a lowering, which keeps its channel, and the order of those of one kind."""
    if op.transfer is None:
        return None
    earlier = [other for other in old.with_role(Role.COLLECTIVE) if kind_of(other) == kind_of(op)]
    same_channel = [other for other in earlier if channel_of(op) and channel_of(other) == channel_of(op)]
    if len(same_channel) == 1:
        return Link(same_channel[0], Evidence.PROVENANCE)
    later = [other for other in op.graph.with_role(Role.COLLECTIVE) if kind_of(other) == kind_of(op)]
    if len(earlier) == len(later) and not contradict(earlier[later.index(op)], op):
        return Link(earlier[later.index(op)], Evidence.ORDER)
    return None


def _has_origin(op: Op) -> bool:
    return bool(op.frames or op.scope or channel_of(op))


def _have_same_shapes(old: Op, new: Op) -> bool:
    """Say whether two ops state the same types, apart from layouts."""
    return bool(old.types) and _stated_shapes(old) == _stated_shapes(new)


def _stated_shapes(op: Op) -> list[object]:
    return [(stated.element, stated.shape) for stated in op.types]


def _is_scaffold(op: Op) -> bool:
    """Say whether an op reads no data of the program's, as `fill(0, empty())` does."""
    return all(value.producer and not value.producer.operands for value in op.operands)


def _is_in_function_body(op: Op) -> bool:
    """Say whether an op stands directly in a function. The diff may pair the bodies of unrelated ops."""
    return op.parent is not None and op.parent.role is Role.FUNCTION


def _has_unique_form(op: Op) -> bool:
    siblings = op.parent.children if op.parent and _is_in_function_body(op) else ()
    return [other for other in siblings if other.form == op.form] == [op]


def _behind_parameter(value: Value, op: Op) -> Value:
    """Return what is passed for a parameter, unless `op` is a parameter too."""
    seen = set()  # A function may call itself.
    while value.owner.role is Role.INPUT and op.role is not Role.INPUT and len(value.sources) == 1:
        if value in seen:
            break
        seen.add(value)
        value = value.sources[0]
    return value


def _result_shapes(ops: Sequence[Op]) -> list[list[object]]:
    return [[shape_of(result) for result in op.results] for op in ops]


def _ops_of_line(function: Op, like: Op) -> list[Op]:
    """List a function's ops that have the same source line as this one."""
    ignored = (Role.INPUT, Role.OUTPUT)
    of_line = (op for op in function.children if op.frames == like.frames and op.role not in ignored)
    return [op for op in of_line if op.name or op.types]
