"""Pairs functions and computations: by content, then through their callers, then by name or likeness."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from operator import itemgetter

from irlens_tui.dialects.kernel_names import without_counter
from irlens_tui.diff.matching import NONE, Matching, MatchSide
from irlens_tui.diff.pair_statements import pair_statements
from irlens_tui.diff.sequences import IndexPair, increasing, pair_by_key, unedited, unique_pairs
from irlens_tui.model.cancel import checkpoint

_CALL_DEPTH = 4
"""How many levels of callees tell two otherwise equal units apart."""
_MIN_LIKENESS = 0.4
_CANDIDATES_SCORED = 4
_MAX_SHARERS = 24
"""A statement that more units than this have says nothing about which is which."""


def pair_everything(matching: Matching, given: Sequence[IndexPair] = ()) -> None:
    """Pair all units and their statements. The `given` units are paired whatever the evidence says."""
    old = matching.old
    new = matching.new
    given = given or _sole_namesakes(old, new)
    if len(given) == min(len(old.members), len(new.members)) - 1:  # One side has no other unit.
        for old_unit, new_unit in ((0, 0), *given):
            matching.pair_units(old_unit, new_unit)
            pair_statements(matching, old_unit, new_unit)
        return
    old_shallow = _hash_units(old)
    new_shallow = _hash_units(new)
    pairing = _UnitPairing(matching)
    suggested = Counter((old.unit_of[i], new.unit_of[j]) for i, j in matching.suggested.items())
    pairing.adopt(
        [
            (0, 0),
            *given,
            *_wrapped_namesakes(old, new),
            *(pair for pair, _ in suggested.most_common()),
            *unique_pairs(old.unit_hash, new.unit_hash),
            *unique_pairs(old_shallow, new_shallow),
        ]
    )
    pairing.by_label(_public_headers(old), _public_headers(new))
    if "partial" in (old.document.parsed.ending, new.document.parsed.ending):
        pairing.by_place()
    pairing.by_label(_edited_headers(old, new), _edited_headers(new, old))
    pairing.by_likeness(edited_only=True)
    pairing.by_label(old.unit_hash, new.unit_hash)
    pairing.by_label(old_shallow, new_shallow)
    pairing.by_likeness(edited_only=False)
    pairing.by_label(_names(old), _names(new))


def _sole_namesakes(old: MatchSide, new: MatchSide) -> list[IndexPair]:
    """Pair the units of two texts that each have just one function, of the same name."""
    if len(old.members) == 2 == len(new.members) and _names(old) == _names(new) != [None, None]:
        return [(1, 1)]
    return []


def _hash_units(side: MatchSide) -> list[int]:
    """Set each unit's hash, which covers its callees. Return the hashes that do not cover them."""
    statements = side.statements
    owner = side.owner
    unit_of = side.unit_of
    shallow = []
    callees = []
    for unit, members in enumerate(side.members):
        checkpoint()
        base = statements[members[0]].first_value if members else 0
        parts: list[Hashable] = []
        called = []
        for index in members:
            statement = statements[index]
            parts.append(statement.key)
            for value in statement.operands:
                if value >= side.first_undeclared:
                    continue
                home = unit_of[owner[value]]
                if home == unit:
                    parts.append(value - base)
                else:
                    called.append(home)
                    side.callers.add(index)
        if side.is_cut(unit):
            parts.append(id(side))  # Equal beginnings do not make equal units.
        shallow.append(hash(tuple(parts)) if unit else 0)
        callees.append(called)
    deep = shallow
    for _ in range(_CALL_DEPTH):
        hash_of = deep.__getitem__
        deep = [
            hash((body, *map(hash_of, called))) if called else body
            for body, called in zip(shallow, callees, strict=True)
        ]
    side.unit_hash = [0, *deep[1:]]
    return shallow


def _wrapped_namesakes(old: MatchSide, new: MatchSide) -> list[IndexPair]:
    """Find the functions of one name and signature where one calls a copy of the other.

    A pass fused or inlined the whole body. By content, the function would be paired with that callee. A
    caller that both sides have was only renamed, so it does not count.
    """
    old_hashes = set(old.unit_hash)
    new_hashes = set(new.unit_hash)
    numbers = {header: unit for unit, header in enumerate(_headers(new)) if header}
    namesakes = [(unit, numbers[header]) for unit, header in enumerate(_headers(old)) if header in numbers]
    return [
        (a, b)
        for a, b in namesakes
        if (new.unit_hash[b] not in old_hashes and old.unit_hash[a] in _callee_hashes(new, b))
        or (old.unit_hash[a] not in new_hashes and new.unit_hash[b] in _callee_hashes(old, a))
    ]


def _callee_hashes(side: MatchSide, unit: int) -> set[int]:
    callers = side.callers.intersection(side.members[unit])
    values = (value for index in callers for value in side.declared_operands(side.statements[index]))
    callees = {side.unit_of[side.owner[value]] for value in values}
    return {side.unit_hash[callee] for callee in callees - {unit, 0}}


def _headers(side: MatchSide) -> list[Hashable]:
    """Label each function by its name and signature."""
    labels: list[Hashable] = [None]
    for unit, members in zip(side.document.parsed.units, side.members[1:], strict=True):
        header = side.statements[unit.start]
        labels.append((unit.name, header.key, header.detail) if len(members) > 1 else None)
    return labels


def _public_headers(side: MatchSide) -> list[Hashable]:
    """Label each unit by what outside callers know: a name that cannot be renamed, or being the entry."""
    labels: list[Hashable] = [None]
    for unit, members in zip(side.document.parsed.units, side.members[1:], strict=True):
        if unit.is_entry:
            labels.append(True)
        elif any(name.endswith(unit.name) for name in side.statements[members[0]].defs):
            labels.append(None)
        else:
            labels.append(without_counter(unit.name))
    return labels


def _edited_headers(side: MatchSide, other: MatchSide) -> list[Hashable]:
    """Label by name and signature each function that has no equal on the other side."""
    unedited_hashes = set(other.unit_hash)
    units = zip(_headers(side), side.unit_hash, strict=True)
    return [None if unit_hash in unedited_hashes else header for header, unit_hash in units]


def _names(side: MatchSide) -> list[Hashable]:
    """Label each function by its name. That of an alias or of metadata is a number, which says nothing."""
    units = zip(side.document.parsed.units, side.members[1:], strict=True)
    return [None, *(unit.name if len(members) > 1 else None for unit, members in units)]


class _UnitPairing:
    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._old = matching.old
        self._new = matching.new

    @property
    def is_done(self) -> bool:
        return NONE not in self._old.unit_partner or NONE not in self._new.unit_partner

    def _free(self, old_unit: int, new_unit: int) -> bool:
        return self._old.unit_partner[old_unit] == NONE == self._new.unit_partner[new_unit]

    def adopt(self, pairs: Iterable[IndexPair]) -> None:
        """Pair these, then the units that their paired statements refer to, and so on."""
        while True:
            batch = []
            for pair in pairs:
                if self._free(*pair):
                    self._matching.pair_units(*pair)
                    batch.append(pair)
            if not batch:
                return
            votes: Counter[IndexPair] = Counter()
            for old_unit, new_unit in batch:
                checkpoint()
                pair_statements(self._matching, old_unit, new_unit)
                self._vote(old_unit, votes)
            old_hash = self._old.unit_hash
            new_hash = self._new.unit_hash
            pairs = sorted(votes, key=lambda pair: (old_hash[pair[0]] != new_hash[pair[1]], -votes[pair]))

    def _vote(self, old_unit: int, votes: Counter[IndexPair]) -> None:
        old = self._old
        new = self._new
        for i in filter(old.callers.__contains__, old.members[old_unit]):
            if old.partner[i] == NONE:
                continue
            operands = old.declared_operands(old.statements[i])
            other = new.statements[old.partner[i]]
            same_op = other.op == old.statements[i].op
            # Callees and aliases come last, so counting from the end survives an added operand.
            for a, b in zip(reversed(operands), reversed(new.declared_operands(other)), strict=False):
                callee = old.unit_of[old.owner[a]]
                other_callee = new.unit_of[new.owner[b]]
                # Another op may call a wrapper around the old callee, rather than that callee.
                if old.unit_partner[callee] == NONE and (
                    same_op or old.unit_hash[callee] == new.unit_hash[other_callee]
                ):
                    votes[callee, other_callee] += 1

    def _leftovers(self, side: MatchSide) -> list[int]:
        return [unit for unit, partner in enumerate(side.unit_partner) if partner == NONE]

    def by_label(self, old_labels: Sequence[Hashable], new_labels: Sequence[Hashable]) -> None:
        """Pair equal labels in file order. Units that nothing refers to go first, as they settle the rest."""
        for roots_only in (True, False):
            if self.is_done:
                return
            old = [(unit, old_labels[unit]) for unit in self._candidates(self._old, roots_only)]
            new = [(unit, new_labels[unit]) for unit in self._candidates(self._new, roots_only)]
            pairs = pair_by_key(old, new, itemgetter(1)).pairs
            self.adopt(sorted((old_unit, new_unit) for (old_unit, _), (new_unit, _) in pairs))

    def by_place(self) -> None:
        """Pair the units of a cut text by place, since the callers that tell twins apart may be lost."""
        old = self._old
        new = self._new
        old_roots = set(self._candidates(old, True))
        new_roots = set(self._candidates(new, True))
        twins: list[IndexPair] = []
        gaps = self._gaps()
        for left, right in gaps:
            # At the end, the side that goes further has more twins, which must not be reached for.
            reach = min(len(left), len(right)) if left is gaps[-1][0] else None
            hashes = [old.unit_hash[u] for u in left[:reach]], [new.unit_hash[u] for u in right[:reach]]
            twins += [(left[x], right[y]) for x, y in unedited(*hashes)]
        self.adopt([(a, b) for a, b in twins if a in old_roots and b in new_roots])
        self.adopt(twins)
        for left, right in self._gaps():
            self._pair_alike(left, right, neighbours=True)
        left, right = self._gaps()[-1]
        endings = [(a, b) for a in left[-1:] for b in right] + [(a, b) for b in right[-1:] for a in left]
        self.adopt(sorted(pair for pair in endings if self._matching.agree_up_to_cut(*pair)))

    def _gaps(self) -> list[tuple[list[int], list[int]]]:
        """List the unpaired units after each pair that is in order."""
        old = self._old.unit_partner
        new = self._new.unit_partner
        in_order = increasing([pair for pair in enumerate(old) if pair[1] != NONE])
        return [
            ([u for u in range(a, next_a) if old[u] == NONE], [u for u in range(b, next_b) if new[u] == NONE])
            for (a, b), (next_a, next_b) in pairwise([*in_order, (len(old), len(new))])
        ]

    def _candidates(self, side: MatchSide, roots_only: bool) -> list[int]:
        units = self._leftovers(side)
        if not roots_only:
            return units
        called = {
            home
            for unit in units
            for index in side.members[unit]
            for value in side.declared_operands(side.statements[index])
            if (home := side.unit_of[side.owner[value]]) != unit
        }
        return [unit for unit in units if unit not in called]

    def by_likeness(self, edited_only: bool) -> None:
        if self.is_done:
            return
        old_units = self._candidates(self._old, edited_only)
        new_units = self._candidates(self._new, edited_only)
        if edited_only:
            old_hashes = set(self._old.unit_hash)
            new_hashes = set(self._new.unit_hash)
            old_units = [unit for unit in old_units if self._old.unit_hash[unit] not in new_hashes]
            new_units = [unit for unit in new_units if self._new.unit_hash[unit] not in old_hashes]
        self._pair_alike(old_units, new_units)

    def _pair_alike(self, old_units: list[int], new_units: list[int], neighbours: bool = False) -> None:
        """Pair units that share statements. For `neighbours`, it is enough that one holds the other."""
        if not old_units or not new_units:
            return
        # Where both texts are cut, the further one ends in a unit that the other does not have.
        may_be_cut = neighbours or self._old.document.parsed.ending != self._new.document.parsed.ending
        shift = new_units[0] - old_units[0] if neighbours else 0
        old_features = {unit: _features(self._old, unit) for unit in old_units}
        new_features = {unit: _features(self._new, unit) for unit in new_units}
        sharers: defaultdict[Hashable, list[int]] = defaultdict(list)
        for unit, features in new_features.items():
            for feature in features:
                sharers[feature].append(unit)
        scored = []
        for unit, features in old_features.items():
            checkpoint()
            shared = Counter(
                other for f in features if len(sharers[f]) <= _MAX_SHARERS for other in sharers[f]
            )
            for other, _ in shared.most_common(_CANDIDATES_SCORED):
                sizes = (len(features), len(new_features[other]))
                cut = may_be_cut and (self._old.is_cut(unit) or self._new.is_cut(other))
                common = len(features & new_features[other])
                likeness = common / (min(sizes) if cut else max(sizes))
                if likeness >= _MIN_LIKENESS or (neighbours and common == min(sizes)):
                    scored.append((-likeness, abs(unit + shift - other), unit, other))
        self.adopt([(unit, other) for _, _, unit, other in sorted(scored)])


def _features(side: MatchSide, unit: int) -> set[Hashable]:
    seen: Counter[Hashable] = Counter()
    is_one_liner = len(side.members[unit]) == 1 and not side.is_cut(unit)
    for index in side.members[unit]:
        statement = side.statements[index]
        if statement.op or is_one_liner:
            seen.update((statement.key, side.untyped(statement.key or "")))
    features: set[Hashable] = {(key, nth) for key, count in seen.items() for nth in range(count)}
    if is_one_liner:
        features.update(enumerate((side.statements[side.members[unit][0]].key or "").split()))
    return features
