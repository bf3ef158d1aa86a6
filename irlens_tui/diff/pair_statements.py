"""Pairs the statements of two units, from the surest evidence to the weakest.

Pairing proves nothing by itself. A pair counts as unchanged only if its operands are paired too, so
a poor guess here can mark too much, but can never hide a change.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import chain

from irlens_tui.diff.matching import NONE, Matching, MatchSide
from irlens_tui.diff.sequences import Aligner, IndexPair, increasing, runs, similar_pairs, unique_pairs
from irlens_tui.model.cancel import checkpoint

_MIN_KEPT_NAMES = 8
_MIN_RUN = 3
_MAX_FAN_IN = 16
"""A statement with more operands is not looked at again for each of them."""

Label = Callable[[MatchSide, int], Hashable]


def pair_statements(matching: Matching, old_unit: int, new_unit: int) -> None:
    old = matching.old.members[old_unit]
    new = matching.new.members[new_unit]
    if not _has_free(matching.old, old) or not _has_free(matching.new, new):
        return
    is_untouched = old_unit and matching.old.partner[old[0]] == NONE
    twins = is_untouched and matching.old.unit_hash[old_unit] == matching.new.unit_hash[new_unit]
    if twins or matching.agree_up_to_cut(old_unit, new_unit):
        for i, j in zip(old, new, strict=False):
            matching.pair(i, j)
    else:
        _Pairing(matching, old_unit, new_unit).run()


def _has_free(side: MatchSide, members: list[int]) -> bool:
    return NONE in map(side.partner.__getitem__, members)


def _key(side: MatchSide, index: int) -> Hashable:
    return side.statements[index].key


def _untyped(side: MatchSide, index: int) -> Hashable:
    return side.untyped(side.statements[index].key or "")


def _named(side: MatchSide, index: int) -> Hashable:
    statement = side.statements[index]
    if not statement.defs:
        return _unique(side, index)
    return (statement.key, *statement.defs)


def _op(side: MatchSide, index: int) -> Hashable:
    return side.statements[index].op or _unique(side, index)


def _unique(side: MatchSide, index: int) -> Hashable:
    """Make a label that no other statement has, so that this one is not paired by it."""
    return id(side), index


class _UnitFlow:
    """One unit's data flow as plain indexes, since the graph's `Op` is too slow for these inner loops."""

    def __init__(self, side: MatchSide, unit: int, orders_inputs: bool) -> None:
        self._orders_inputs = orders_inputs
        self.side = side
        self.unit = unit
        self.members = side.members[unit]
        self.inputs: dict[int, list[int]] = {}
        self.users: defaultdict[int, list[int]] = defaultdict(list)
        self._wide_users: list[int] = []
        self._free = self.members
        owner = side.owner
        statements = side.statements
        users = self.users
        members = set(self.members)
        for index in self.members:
            statement = statements[index]
            operands = side.declared_operands(statement) if side.undeclared else statement.operands
            inputs = self.inputs[index] = []
            for value in operands:
                if owner[value] in members:
                    inputs.append(owner[value])
            if len(inputs) == 1:
                users[inputs[0]].append(index)
            elif len(inputs) > _MAX_FAN_IN:
                self._wide_users.append(index)
            elif inputs:
                for source in set(inputs):
                    users[source].append(index)

    def free(self) -> list[int]:
        partner = self.side.partner
        self._free = [index for index in self._free if partner[index] == NONE]
        return self._free

    def beside_free(self) -> set[int]:
        """Collect the statements that an unpaired one uses, and those that may use one."""
        free = self.free()
        inputs = map(self.inputs.__getitem__, free)
        users = filter(None, map(self.users.get, free))
        return set(chain(self._wide_users, *inputs, *users))

    def hashes(self, label: Label, with_callees: bool) -> dict[int, int]:
        """Hash each statement together with everything that it is computed from."""
        side = self.side
        statements = self.side.statements
        owner = self.side.owner
        unit_of = self.side.unit_of
        input_op = side.document.dialect.input_op if self._orders_inputs else None
        hashes: dict[int, int] = {}
        inputs_seen: Counter[Hashable] = Counter()
        for index in self.members:
            statement = statements[index]
            parts = [label(side, index)]
            if statement.op == input_op:
                inputs_seen[parts[0]] += 1
                parts.append(inputs_seen[parts[0]])
            for value in side.declared_operands(statement) if side.undeclared else statement.operands:
                source = owner[value]
                if unit_of[source] == self.unit:
                    parts += (hashes.get(source), value - statements[source].first_value)
                elif with_callees:
                    parts.append(side.unit_hash[unit_of[source]])
            hashes[index] = hash(tuple(parts))
        return hashes


class _Pairing:
    def __init__(self, matching: Matching, old_unit: int, new_unit: int) -> None:
        self._matching = matching
        self._old = matching.old
        self._new = matching.new
        self._old_flow = _UnitFlow(self._old, old_unit, matching.orders_inputs)
        self._new_flow = _UnitFlow(self._new, new_unit, matching.orders_inputs)

    def run(self) -> None:
        if self._old_flow.unit:
            self._pair_frame()
        if self._matching.suggested:
            self._pair_suggested()
        if self._may_pair(_key):
            self._pair_unique(*self._exact_hashes)
            self._spread(_key)
        if self._old_flow.free() and self._new_flow.free():
            self._pair_look_alikes()
            self._pair_edits()

    def _pair_look_alikes(self) -> None:
        """Pair the statements that read the same, or would without their types."""
        if self._may_pair(_key) and self._keeps_names():
            old_names = {i: hash(_named(self._old, i)) for i in self._old_flow.members}
            new_names = {j: hash(_named(self._new, j)) for j in self._new_flow.members}
            self._pair_unique(old_names, new_names)
        if self._may_pair(_untyped):
            self._pair_unique(self._old_flow.hashes(_untyped, False), self._new_flow.hashes(_untyped, False))
            self._spread(_untyped)
        if self._may_pair(_key) and self._pair_in_gaps(self._exact_hash):
            self._spread(_untyped)
        if self._may_pair(_untyped) and self._pair_runs():
            self._spread(_untyped)

    def _pair_edits(self) -> None:
        """Pair what is left by its users and its place."""
        # Feeding the same user is surer evidence than reading alike somewhere in the same gap.
        self._spread(_op)
        for label in (_key, _untyped):
            if self._pair_in_gaps(label):
                self._spread(_untyped)
        self._pair_replacements()
        if self._pair_in_gaps(_op):
            self._pair_replacements()
        for left, right in self._gaps():
            old_keys = [self._old.statements[i].key or "" for i in left]
            for i, j in similar_pairs(old_keys, [self._new.statements[j].key or "" for j in right]):
                self._matching.pair(left[i], right[j])

    @cached_property
    def _exact_hashes(self) -> tuple[dict[int, int], dict[int, int]]:
        return self._old_flow.hashes(_key, True), self._new_flow.hashes(_key, True)

    def _exact_hash(self, side: MatchSide, index: int) -> Hashable:
        old_hashes, new_hashes = self._exact_hashes
        if side is self._new:
            return new_hashes[index]
        return old_hashes[index]

    def _may_pair(self, label: Label) -> bool:
        """Say whether two unpaired statements share this label. If not, a whole stage can be skipped."""
        labels = {label(self._old, i) for i in self._old_flow.free()}
        return bool(labels) and any(label(self._new, j) in labels for j in self._new_flow.free())

    def _pairs_beside_free(self) -> list[IndexPair]:
        """List the pairs that use, or are used by, an unpaired statement on each side."""
        left = self._old_flow.beside_free()
        right = self._new_flow.beside_free()
        partner = self._old.partner
        return [(i, partner[i]) for i in sorted(left) if partner[i] in right]

    def _keeps_names(self) -> bool:
        """Say whether the pairs so far kept their names, as most passes do. Then a name is evidence."""
        old = self._old.statements
        new = self._new.statements
        kept = [old[i].defs == new[j].defs for i, j in self._pairs() if old[i].op and old[i].defs]
        return len(kept) >= _MIN_KEPT_NAMES and all(kept)

    def _pair_frame(self) -> None:
        """Pair the headers and the closing braces, which belong together whatever else happens."""
        a = self._old_flow.members
        b = self._new_flow.members
        self._matching.pair(a[0], b[0])
        closers = (self._old.statements[a[-1]].key or "", self._new.statements[b[-1]].key or "")
        if len(a) > 1 < len(b) and all(key.startswith("}") for key in closers):
            self._matching.pair(a[-1], b[-1])

    def _pair_suggested(self) -> None:
        free = set(self._new_flow.free())
        for i in self._old_flow.free():
            if (j := self._matching.suggested.get(i, NONE)) in free:
                self._matching.pair(i, j)

    def _pairs(self) -> list[IndexPair]:
        partner = self._old.partner
        return [(i, partner[i]) for i in self._old_flow.members if partner[i] != NONE]

    def _pair_unique(self, old_hashes: dict[int, int], new_hashes: dict[int, int]) -> None:
        for x, y in unique_pairs(list(old_hashes.values()), list(new_hashes.values())):
            i = self._old_flow.members[x]
            j = self._new_flow.members[y]
            if self._old.partner[i] == NONE == self._new.partner[j]:
                self._matching.pair(i, j)

    def _pair_runs(self) -> bool:
        """Pair long stretches that read alike. The gaps would miss one that a hoisted statement cuts off."""
        left = self._old_flow.free()
        right = self._new_flow.free()
        if min(len(left), len(right)) < _MIN_RUN:
            return False
        old = self._old
        new = self._new
        a = self._old_flow.members
        b = self._new_flow.members
        labels = (
            [_untyped(old, i) if old.partner[i] == NONE else old.partner[i] for i in a],
            [_untyped(new, j) if new.partner[j] == NONE else j for j in b],
        )
        paired = False
        for unbroken in runs(Aligner().common(*labels)):
            run = [(a[x], b[y]) for x, y in unbroken if old.partner[a[x]] == NONE]
            if len(run) >= _MIN_RUN:
                paired = True
                for i, j in run:
                    self._matching.pair(i, j)
        return paired

    def _spread(self, label: Label) -> None:
        """Go on from each pair to its operands, and to the users that nothing else resembles."""
        work = self._pairs_beside_free() if self._may_pair(label) else []
        for done, (i, j) in enumerate(work):
            if not done & 1023:
                checkpoint()
            for a, b in (*self._free_operands(i, j), *self._twin_users(i, j, label)):
                are_free = self._old.partner[a] == NONE == self._new.partner[b]
                if are_free and label(self._old, a) == label(self._new, b):
                    self._matching.pair(a, b)
                    work.append((a, b))

    def _free_operands(self, i: int, j: int) -> list[IndexPair]:
        left = self._old_flow.inputs[i]
        right = self._new_flow.inputs[j]
        free = []
        if len(left) == len(right):
            for at, a in enumerate(left):
                if self._old.partner[a] == NONE == self._new.partner[right[at]]:
                    free.append((a, right[at]))
        return free

    def _twin_users(self, i: int, j: int, label: Label) -> list[IndexPair]:
        old_partner = self._old.partner
        new_partner = self._new.partner
        if i not in self._old_flow.users or j not in self._new_flow.users:
            return []
        left = [user for user in self._old_flow.users[i] if old_partner[user] == NONE]
        right = [user for user in self._new_flow.users[j] if new_partner[user] == NONE] if left else []
        if not right:
            return []
        old_signs = [(label(self._old, u), *[old_partner[s] for s in self._old_flow.inputs[u]]) for u in left]
        new_signs = [
            (label(self._new, u), *[NONE if new_partner[s] == NONE else s for s in self._new_flow.inputs[u]])
            for u in right
        ]
        if len(left) == 1 == len(right):
            return [(left[0], right[0])] if old_signs == new_signs else []
        return [(left[x], right[y]) for x, y in unique_pairs(old_signs, new_signs)]

    def _gaps(self) -> list[tuple[list[int], list[int]]]:
        """List the unpaired statements between consecutive pairs in order, where both sides have some."""
        left = self._old_flow.free()
        right = self._new_flow.free()
        if not left or not right:
            return []
        checkpoint()
        gaps = []
        x = 0
        y = 0
        end = (left[-1] + 1, right[-1] + 1)
        for i, j in (*increasing(self._pairs()), end):
            from_x = x
            from_y = y
            while x < len(left) and left[x] < i:
                x += 1
            while y < len(right) and right[y] < j:
                y += 1
            if x > from_x and y > from_y:
                gaps.append((left[from_x:x], right[from_y:y]))
        return gaps

    def _pair_in_gaps(self, label: Label) -> bool:
        if not self._may_pair(label):
            return False
        paired = False
        for left, right in self._gaps():
            labels = [label(self._old, i) for i in left], [label(self._new, j) for j in right]
            for x, y in self._matching.aligner.common(*labels):
                self._matching.pair(left[x], right[y])
                paired = True
        return paired

    def _pair_replacements(self) -> None:
        """Pair a vanished value with the one that its users read instead."""
        if not self._old_flow.free() or not self._new_flow.free():
            return
        gaps = self._gaps()
        old_gap = {i: number for number, (left, _) in enumerate(gaps) for i in left}
        new_gap = {j: number for number, (_, right) in enumerate(gaps) for j in right}
        work = self._pairs_beside_free()
        for i, j in work:
            for a, b in self._free_operands(i, j):
                in_one_gap = a in old_gap and old_gap[a] == new_gap.get(b)
                related = in_one_gap or _op(self._old, a) == _op(self._new, b)
                # A block's label cannot stand in for an op: its name would be given to the op's result.
                related &= bool(self._old.statements[a].op) == bool(self._new.statements[b].op)
                if related and self._old.partner[a] == NONE == self._new.partner[b]:
                    self._matching.pair(a, b)
                    work.append((a, b))
