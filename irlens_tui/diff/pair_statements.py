"""Pairs the statements of two units, from the surest evidence to the weakest.

Pairing proves nothing by itself. A pair counts as unchanged only if its operands are paired too, so
a poor guess here can mark too much, but can never hide a change.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain

from irlens_tui.diff.matching import NONE, Matching, MatchSide
from irlens_tui.diff.sequences import Aligner, IndexPair, increasing, runs, similar_pairs, unique_pairs
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.lazy import cached_property

_MIN_KEPT_NAMES = 8
_MIN_RUN = 3
_MAX_FAN_IN = 16
"""A statement with more operands is not looked at again for each of them."""

Labeller = Callable[[MatchSide, Sequence[int]], Sequence[Hashable]]
"""Gives each of some statements a label. A stage of the pairing only pairs those whose labels are equal."""
_Labels = Mapping[int, Hashable]
_Gap = tuple[list[int], list[int]]
"""The unpaired statements of both sides between two pairs that are in order."""


def pair_statements(matching: Matching, old_unit: int, new_unit: int) -> None:
    old = matching.old.members[old_unit]
    new = matching.new.members[new_unit]
    if not _has_free(matching.old, old) or not _has_free(matching.new, new):
        return
    is_untouched = old_unit and matching.old.partner[old[0]] == NONE
    unit_hash = matching.old.unit_hash[old_unit]
    twins = is_untouched and unit_hash and unit_hash == matching.new.unit_hash[new_unit]
    if twins or matching.agree_up_to_cut(old_unit, new_unit):
        for i, j in zip(old, new, strict=False):
            matching.pair(i, j)
    else:
        _Pairing(matching, old_unit, new_unit).run()


def pair_edits_in_gaps(
    matching: Matching, in_order: Sequence[IndexPair], old_free: list[int], new_free: list[int]
) -> None:
    """Pair the statements between the same two pairs, if they have one op or read alike."""
    for left, right in _gaps_between(in_order, old_free, new_free):
        same_ops = matching.aligner.common(_ops(matching.old, left), _ops(matching.new, right))
        pairs = [(left[x], right[y]) for x, y in same_ops]
        for i, j in pairs:
            matching.pair(i, j)
        _pair_similar(matching, _gaps_between(pairs, _free(matching.old, left), _free(matching.new, right)))


def _pair_similar(matching: Matching, gaps: list[_Gap]) -> None:
    for left, right in gaps:
        old_keys = [matching.old.keys[i] or "" for i in left]
        new_keys = [matching.new.keys[j] or "" for j in right]
        for x, y in similar_pairs(old_keys, new_keys):
            matching.pair(left[x], right[y])


def _gaps_between(in_order: Sequence[IndexPair], old_free: list[int], new_free: list[int]) -> list[_Gap]:
    """Group the unpaired statements by the pairs that they stand between, where both sides have some."""
    old_bounds = [i for i, _ in in_order]
    new_bounds = [j for _, j in in_order]
    gaps: defaultdict[int, _Gap] = defaultdict(lambda: ([], []))
    for i in old_free:
        gaps[bisect_left(old_bounds, i)][0].append(i)
    for j in new_free:
        if gap := gaps.get(bisect_left(new_bounds, j)):
            gap[1].append(j)
    return [gap for gap in gaps.values() if gap[1]]


def _has_free(side: MatchSide, members: list[int]) -> bool:
    return NONE in map(side.partner.__getitem__, members)


def _free(side: MatchSide, members: list[int]) -> list[int]:
    partner = side.partner
    return [index for index in members if partner[index] == NONE]


def _keys(side: MatchSide, indexes: Sequence[int]) -> Sequence[Hashable]:
    keys = side.keys
    return [keys[index] for index in indexes]


def _untyped_keys(side: MatchSide, indexes: Sequence[int]) -> Sequence[Hashable]:
    keys = side.keys
    untyped = side.untyped
    return [untyped(keys[index] or "") for index in indexes]


def _keys_and_names(side: MatchSide, indexes: Sequence[int]) -> Sequence[Hashable]:
    """Label by key and names. A statement without a name gets a label that no other has."""
    statements = [side.statements[index] for index in indexes]
    return [(statement.key, *statement.defs) if statement.defs else object() for statement in statements]


def _ops(side: MatchSide, indexes: Sequence[int]) -> Sequence[Hashable]:
    """Label by op. A statement without one gets a label that no other has."""
    statements = side.statements
    return [statements[index].op or object() for index in indexes]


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
        first_undeclared = side.first_undeclared
        statements = side.statements
        users = self.users
        members = set(self.members)
        for index in self.members:
            inputs = self.inputs[index] = []
            for value in statements[index].operands:
                if value < first_undeclared and owner[value] in members:
                    inputs.append(owner[value])
            if len(inputs) == 1:
                users[inputs[0]].append(index)
            elif len(inputs) > _MAX_FAN_IN:
                self._wide_users.append(index)
            elif inputs:
                for source in set(inputs):
                    users[source].append(index)

    def free(self) -> list[int]:
        self._free = _free(self.side, self._free)
        return self._free

    def beside(self, statements: _Labels | list[int]) -> set[int]:
        """Collect the statements that these use, and those that may use one of these."""
        inputs = map(self.inputs.__getitem__, statements)
        users = filter(None, map(self.users.get, statements))
        return set(chain(self._wide_users, *inputs, *users))

    def hashes(self, labeller: Labeller, with_callees: bool) -> dict[int, int]:
        """Hash each statement together with everything that it is computed from."""
        side = self.side
        statements = side.statements
        owner = side.owner
        unit_of = side.unit_of
        first_undeclared = side.first_undeclared
        unit = self.unit
        input_op = side.document.dialect.input_op if self._orders_inputs else None
        hashes: dict[int, int] = {}
        inputs_seen: Counter[Hashable] = Counter()
        for index, label in zip(self.members, labeller(side, self.members), strict=True):
            statement = statements[index]
            digest = hash(label)
            if statement.op == input_op:
                inputs_seen[label] += 1
                digest = hash((digest, inputs_seen[label]))
            for value in statement.operands:
                if value >= first_undeclared:
                    continue
                source = owner[value]
                if unit_of[source] == unit:
                    digest = hash((digest, hashes.get(source), value - statements[source].first_value))
                elif with_callees:
                    digest = hash((digest, side.unit_hash[unit_of[source]]))
            hashes[index] = digest
        return hashes


class _Pairing:
    def __init__(self, matching: Matching, old_unit: int, new_unit: int) -> None:
        self._matching = matching
        self._old = matching.old
        self._new = matching.new
        self._old_unit = old_unit
        self._new_unit = new_unit
        self._known_gaps: tuple[int, list[_Gap]] = (NONE, [])
        """With the number of unpaired statements at the time."""

    def run(self) -> None:
        if self._old_unit:
            self._pair_frame()
        if self._matching.suggested:
            self._pair_suggested()
        old_members = self._old.members[self._old_unit]
        new_members = self._new.members[self._new_unit]
        if not (_has_free(self._old, old_members) and _has_free(self._new, new_members)):
            return
        self._old_flow = _UnitFlow(self._old, self._old_unit, self._matching.orders_inputs)
        self._new_flow = _UnitFlow(self._new, self._new_unit, self._matching.orders_inputs)
        if self._may_pair(_keys):
            self._pair_unique(*self._exact_hashes)
            self._spread(_keys)
        if self._has_free() and self._may_pair(_untyped_keys):
            self._pair_look_alikes()
        if self._has_free():
            self._pair_edits()

    def _pair_look_alikes(self) -> None:
        """Pair the statements that read the same, or would without their types."""
        old_flow = self._old_flow
        new_flow = self._new_flow
        if self._may_pair(_keys) and self._keeps_names():
            old_names = dict(zip(old_flow.members, _keys_and_names(self._old, old_flow.members), strict=True))
            new_names = dict(zip(new_flow.members, _keys_and_names(self._new, new_flow.members), strict=True))
            self._pair_unique(old_names, new_names)
        if self._may_be_retyped():
            self._pair_unique(old_flow.hashes(_untyped_keys, False), new_flow.hashes(_untyped_keys, False))
        self._spread(_untyped_keys)
        if self._may_pair(_keys) and self._pair_in_gaps(self._exact_hashes_of):
            self._spread(_untyped_keys)
        if self._may_pair(_untyped_keys) and self._pair_runs():
            self._spread(_untyped_keys)

    def _pair_edits(self) -> None:
        """Pair what is left by its users and its place."""
        # Feeding the same user is surer evidence than reading alike somewhere in the same gap.
        self._spread(_ops)
        for labeller in (_keys, _untyped_keys):
            if self._pair_in_gaps(labeller):
                self._spread(_untyped_keys)
        self._pair_replacements()
        if self._pair_in_gaps(_ops):
            self._pair_replacements()
        _pair_similar(self._matching, self._gaps())

    @cached_property
    def _exact_hashes(self) -> tuple[dict[int, int], dict[int, int]]:
        return self._old_flow.hashes(_keys, True), self._new_flow.hashes(_keys, True)

    def _exact_hashes_of(self, side: MatchSide, indexes: Sequence[int]) -> Sequence[Hashable]:
        old_hashes, new_hashes = self._exact_hashes
        hashes = new_hashes if side is self._new else old_hashes
        return [hashes[index] for index in indexes]

    def _has_free(self) -> bool:
        return bool(self._old_flow.free() and self._new_flow.free())

    def _may_pair(self, labeller: Labeller) -> bool:
        """Say whether two unpaired statements share a label. If not, a whole stage can be skipped."""
        labels = set(labeller(self._old, self._old_flow.free()))
        return bool(labels) and not labels.isdisjoint(labeller(self._new, self._new_flow.free()))

    def _may_be_retyped(self) -> bool:
        """Say whether an unpaired statement has no like on the other side, but would without its types."""
        old_free, new_free = self._shared_labels(_untyped_keys)
        old_keys = {self._old.keys[i] for i in old_free}
        return old_keys != {self._new.keys[j] for j in new_free}

    def _shared_labels(self, labeller: Labeller) -> tuple[_Labels, _Labels]:
        """Label the unpaired statements of both sides, and keep those whose label the other side has too."""
        left = self._old_flow.free()
        right = self._new_flow.free()
        if not left or not right:
            return {}, {}
        old_labels = labeller(self._old, left)
        new_labels = labeller(self._new, right)
        shared = set(old_labels).intersection(new_labels)
        if not shared:
            return {}, {}
        return (
            {i: label for i, label in zip(left, old_labels, strict=True) if label in shared},
            {j: label for j, label in zip(right, new_labels, strict=True) if label in shared},
        )

    def _pairs_beside(self, left: _Labels | list[int], right: _Labels | list[int]) -> list[IndexPair]:
        """List the pairs that use, or are used by, one of these statements on each side."""
        beside_right = self._new_flow.beside(right)
        partner = self._old.partner
        return [(i, partner[i]) for i in sorted(self._old_flow.beside(left)) if partner[i] in beside_right]

    def _keeps_names(self) -> bool:
        """Say whether the pairs so far kept their names, as most passes do. Then a name is evidence."""
        old = self._old.statements
        new = self._new.statements
        named = [(old[i].defs, new[j].defs) for i, j in self._pairs() if old[i].op and old[i].defs]
        return len(named) >= _MIN_KEPT_NAMES and all(list(was) == list(now) for was, now in named)

    def _pair_frame(self) -> None:
        """Pair the headers and the closing braces, which belong together whatever else happens."""
        a = self._old.members[self._old_unit]
        b = self._new.members[self._new_unit]
        self._matching.pair(a[0], b[0])
        closers = (self._old.keys[a[-1]] or "", self._new.keys[b[-1]] or "")
        if len(a) > 1 < len(b) and all(key.startswith("}") for key in closers):
            self._matching.pair(a[-1], b[-1])

    def _pair_suggested(self) -> None:
        free = set(_free(self._new, self._new.members[self._new_unit]))
        for i in _free(self._old, self._old.members[self._old_unit]):
            if (j := self._matching.suggested.get(i, NONE)) in free:
                self._matching.pair(i, j)

    def _pairs(self) -> list[IndexPair]:
        partner = self._old.partner
        return [(i, partner[i]) for i in self._old_flow.members if partner[i] != NONE]

    def _pair_unique(self, old_labels: _Labels, new_labels: _Labels) -> None:
        """Pair the unpaired statements whose label no other member has."""
        right = {new_labels[j]: j for j in self._new_flow.free()}
        left = [i for i in self._old_flow.free() if old_labels[i] in right]
        if not left:
            return
        old_counts = Counter(old_labels.values())
        new_counts = Counter(new_labels.values())
        for i in left:
            label = old_labels[i]
            if old_counts[label] == 1 == new_counts[label]:
                self._matching.pair(i, right[label])

    def _pair_runs(self) -> bool:
        """Pair long stretches that read alike. The gaps would miss one that a hoisted statement cuts off."""
        old_free, new_free = self._shared_labels(_untyped_keys)
        if min(len(old_free), len(new_free)) < _MIN_RUN:
            return False
        old = self._old
        new = self._new
        a = self._old_flow.members
        b = self._new_flow.members
        # A pair's label is its new statement. NONE and None keep apart those that have no like.
        labels = (
            [old_free.get(i, old.partner[i]) for i in a],
            [new_free.get(j) if new.partner[j] == NONE else j for j in b],
        )
        paired = False
        for unbroken in runs(Aligner().common(*labels)):
            run = [(a[x], b[y]) for x, y in unbroken if old.partner[a[x]] == NONE]
            if len(run) >= _MIN_RUN:
                paired = True
                for i, j in run:
                    self._matching.pair(i, j)
        return paired

    def _spread(self, labeller: Labeller) -> None:
        """Go on from each pair to its operands, and to the users that nothing else resembles."""
        left, right = map(dict, self._shared_labels(labeller))
        if not left:
            return
        old_inputs = self._old_flow.inputs
        new_inputs = self._new_flow.inputs
        work = self._pairs_beside(left, right)
        for done, (i, j) in enumerate(work):
            if not done & 1023:
                checkpoint()
            candidates = self._twin_users(i, j, left, right)
            if len(old_inputs[i]) == len(new_inputs[j]):
                candidates[:0] = zip(old_inputs[i], new_inputs[j], strict=False)
            for a, b in candidates:
                if a in left and b in right and left[a] == right[b]:
                    del left[a], right[b]
                    self._matching.pair(a, b)
                    work.append((a, b))
            if not left or not right:
                return

    def _free_operands(self, i: int, j: int) -> list[IndexPair]:
        left = self._old_flow.inputs[i]
        right = self._new_flow.inputs[j]
        free = []
        if len(left) == len(right):
            for at, a in enumerate(left):
                if self._old.partner[a] == NONE == self._new.partner[right[at]]:
                    free.append((a, right[at]))
        return free

    def _twin_users(self, i: int, j: int, old_free: _Labels, new_free: _Labels) -> list[IndexPair]:
        """Find the unpaired users of a pair that have one label and read the same pairs, as no others do."""
        old_users = self._old_flow.users.get(i)
        if not old_users or not (left := [user for user in old_users if user in old_free]):
            return []
        right = [user for user in self._new_flow.users.get(j, ()) if user in new_free]
        if not right:
            return []
        old_partner = self._old.partner
        new_partner = self._new.partner
        old_signs = [(old_free[u], *[old_partner[s] for s in self._old_flow.inputs[u]]) for u in left]
        new_signs = [
            (new_free[u], *[NONE if new_partner[s] == NONE else s for s in self._new_flow.inputs[u]])
            for u in right
        ]
        if len(left) == 1 == len(right):
            return [(left[0], right[0])] if old_signs == new_signs else []
        return [(left[x], right[y]) for x, y in unique_pairs(old_signs, new_signs)]

    def _gaps(self) -> list[_Gap]:
        left = self._old_flow.free()
        right = self._new_flow.free()
        if not left or not right:
            return []
        if self._known_gaps[0] != len(left):
            checkpoint()
            self._known_gaps = len(left), _gaps_between(increasing(self._pairs()), left, right)
        return self._known_gaps[1]

    def _pair_in_gaps(self, labeller: Labeller) -> bool:
        if not self._may_pair(labeller):
            return False
        paired = False
        for left, right in self._gaps():
            for x, y in self._matching.aligner.common(labeller(self._old, left), labeller(self._new, right)):
                self._matching.pair(left[x], right[y])
                paired = True
        return paired

    def _pair_replacements(self) -> None:
        """Pair a vanished value with the one that its users read instead."""
        if not self._has_free():
            return
        gaps = self._gaps()
        old_gap = {i: number for number, (left, _) in enumerate(gaps) for i in left}
        new_gap = {j: number for number, (_, right) in enumerate(gaps) for j in right}
        work = self._pairs_beside(self._old_flow.free(), self._new_flow.free())
        for i, j in work:
            for a, b in self._free_operands(i, j):
                old_op = self._old.statements[a].op
                new_op = self._new.statements[b].op
                in_one_gap = a in old_gap and old_gap[a] == new_gap.get(b)
                related = in_one_gap or (old_op and old_op == new_op)
                # A block's label cannot stand in for an op: its name would be given to the op's result.
                are_of_a_kind = bool(old_op) == bool(new_op)
                if related and are_of_a_kind and self._old.partner[a] == NONE == self._new.partner[b]:
                    self._matching.pair(a, b)
                    work.append((a, b))
