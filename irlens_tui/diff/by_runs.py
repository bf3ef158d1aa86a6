"""The quick pairing for a long text of which a step changed little, whatever its values are called.

Runs of statements that read alike are paired, and judged, a whole run at a time. Only what is left, with its
neighbours, is paired by structure, so the slow work is in proportion to the change.

Like any pairing, this cannot hide a change. But look-alike lines can mislead it into inventing one, so at any
sign of that there is no result, and the structure of the whole text decides.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, compress, count, repeat
from operator import ne
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE, Matching, MatchSide
from irlens_tui.diff.pair_units import pair_everything
from irlens_tui.diff.result import Change, Diff, Row
from irlens_tui.diff.rows import kind_of_edit
from irlens_tui.diff.sequences import LCS_BUDGET, IndexPair, equal_runs, increasing, unique_pairs
from irlens_tui.ir.parsed import Parsed

MIN_STATEMENTS = 100
"""A shorter text is paired by its structure in about a millisecond."""
_MIN_IN_RUNS = 0.5
"""The share of the shorter text that must lie in equal runs. With less, little would be saved."""
_FEW_READERS = 8
"""When equal ops are merged, the readers of all but one are marked. With more, it matters which one."""


def pair_by_runs(old: Document, new: Document) -> "RunPairing | None":
    is_long = min(len(old.statements), len(new.statements)) >= MIN_STATEMENTS
    is_whole = old.parsed.ending == new.parsed.ending == "whole"
    if not (is_long and is_whole and new.dialect.is_paired_by_runs):
        return None
    pairing = RunPairing(old, new)
    return pairing if pairing.pair() else None


class _Columns:
    """A text's statements without the noise, as flat lists whose slices can be compared at once."""

    def __init__(self, parsed: Parsed) -> None:
        all_keys = [statement.key for statement in parsed.statements]
        self.indexes = [index for index, key in enumerate(all_keys) if key is not None]
        statements = list(map(parsed.statements.__getitem__, self.indexes))
        operands = [statement.operands for statement in statements]
        self.keys = list(map(all_keys.__getitem__, self.indexes))
        self.details = [statement.detail for statement in statements]
        self.operands = list(chain.from_iterable(operands))
        self.operand_starts = list(accumulate(map(len, operands), initial=0))
        self.first_undeclared = len(parsed.owner) - len(parsed.undeclared)
        self.value_starts = [*[statement.first_value for statement in statements], self.first_undeclared]
        self.sizes = [(len(statement.defs), len(statement.operands)) for statement in statements]
        owner_keys = list(map(all_keys.__getitem__, parsed.owner))
        owner_keys[self.first_undeclared :] = repeat(None, len(parsed.undeclared))
        operand_keys = tuple(map(owner_keys.__getitem__, self.operands))
        by_statement = map(operand_keys.__getitem__, map(slice, self.operand_starts, self.operand_starts[1:]))
        self.labels = list(map(hash, zip(self.keys, by_statement, strict=True)))
        """Each key together with those of its operands, which tells most look-alikes apart."""

    def place_of(self, statement: int) -> int:
        return bisect_left(self.indexes, statement)


_columns_of = lru_cache(maxsize=2)(_Columns)  # A text is a step, and then the next step's base.


class _Run(NamedTuple):
    """Statements in a row on both sides, as slices of the columns."""

    old: slice
    new: slice


class RunPairing:
    def __init__(self, old: Document, new: Document) -> None:
        self.matching = Matching(old, new)
        self._old = _columns_of(old.parsed)
        self._new = _columns_of(new.parsed)
        self._runs: list[_Run] = []
        self._outside_runs: tuple[list[int], list[int]] = ([], [])
        self._edited: set[IndexPair] = set()

    def pair(self) -> bool:
        """Pair all that can be paired. Return False if the result is not to be trusted."""
        old_keys = self._old.keys
        new_keys = self._new.keys
        if len(old_keys) == len(new_keys) and Counter(old_keys) == Counter(new_keys) and old_keys != new_keys:
            return False  # Its functions may only be in another order, which the structure tells.
        units = list(self._pair_units())
        if sum(run.old.stop - run.old.start for run in self._runs) < _MIN_IN_RUNS * min(
            len(old_keys), len(new_keys)
        ):
            return False
        self._outside_runs = (
            _outside(self._old, [run.old for run in self._runs]),
            _outside(self._new, [run.new for run in self._runs]),
        )
        for run in self._runs:
            self._pair_run(run)
        self._pair_the_rest(units)
        partner = self.matching.old.partner
        others = ((index, partner[index]) for index in self._outside_runs[0] if partner[index] != NONE)
        doubtful = chain(others, self._differing_in_runs(len(self.matching.old.owner)))
        self._edited = {pair for pair in doubtful if not self.matching.unchanged(*pair)}
        rewirings = Counter(self._rewirings())
        return not any(self._is_suspect(was, now, readers) for (was, now), readers in rewirings.items())

    def _pair_units(self) -> Iterator[IndexPair]:
        """Pair functions by their names and find their runs. Pair aliases and globals by how they read."""
        old = self.matching.old
        new = self.matching.new
        if len(old.members) == 1 == len(new.members):
            self._find_runs(old.members[0], new.members[0])
        for old_unit, new_unit in unique_pairs(_unit_labels(old, self._old), _unit_labels(new, self._new)):
            if old_unit:
                old_members = old.members[old_unit]
                new_members = new.members[new_unit]
                self.matching.pair(old_members[0], new_members[0])
                self._find_runs(old_members[1:-1], new_members[1:-1])
                yield old_unit, new_unit

    def _find_runs(self, old_members: list[int], new_members: list[int]) -> None:
        if not old_members or not new_members or len(old_members) * len(new_members) > LCS_BUDGET:
            return
        old = self._old
        new = self._new
        old_start = old.place_of(old_members[0])
        new_start = new.place_of(new_members[0])
        old_labels = old.labels[old_start : old_start + len(old_members)]
        new_labels = new.labels[new_start : new_start + len(new_members)]
        for old_offset, new_offset, length in equal_runs(old_labels, new_labels):
            before = slice(old_start + old_offset, old_start + old_offset + length)
            after = slice(new_start + new_offset, new_start + new_offset + length)
            # Equal labels are only equal hashes, and say nothing of how many values are defined.
            if old.keys[before] == new.keys[after] and old.sizes[before] == new.sizes[after]:
                self._runs.append(_Run(before, after))

    def _pair_run(self, run: _Run) -> None:
        old_partner = self.matching.old.partner
        new_partner = self.matching.new.partner
        for old, new in zip(self._old.indexes[run.old], self._new.indexes[run.new], strict=True):
            old_partner[old] = new
            new_partner[new] = old
        old_values = self._old.value_starts
        new_values = self._new.value_starts
        partners = range(new_values[run.new.start], new_values[run.new.stop])
        self.matching.value_partner[old_values[run.old.start] : old_values[run.old.stop]] = partners

    def _operands_of(self, run: _Run) -> tuple[list[int], list[int]]:
        old_starts = self._old.operand_starts
        new_starts = self._new.operand_starts
        return (
            self._old.operands[old_starts[run.old.start] : old_starts[run.old.stop]],
            self._new.operands[new_starts[run.new.start] : new_starts[run.new.stop]],
        )

    def _differing_in_runs(self, values_judged: int) -> Iterator[IndexPair]:
        """Yield the pairs that differ in a detail, or in an operand among the first so many values."""
        old = self._old
        new = self._new
        partner_of = self.matching.value_partner.__getitem__
        for run in self._runs:
            before, after = self._operands_of(run)
            first = old.operand_starts[run.old.start]
            unequal = compress(count(), map(ne, map(partner_of, before), after))
            places = {
                bisect_right(old.operand_starts, first + at) - 1
                for at in unequal
                if before[at] < values_judged
            }
            if old.details[run.old] != new.details[run.new]:
                places.update(
                    compress(count(run.old.start), map(ne, old.details[run.old], new.details[run.new]))
                )
            for place in places:
                yield old.indexes[place], new.indexes[place + run.new.start - run.old.start]

    def _pair_the_rest(self, units: list[IndexPair]) -> None:
        """Pair by structure, as if the texts had only what is outside the runs, and what that touches."""
        matching = self.matching
        old = matching.old
        new = matching.new
        kept = list(self._differing_in_runs(self._old.first_undeclared))
        # The ends of each run say between which statements the others stand.
        for run in self._runs:
            kept.append((self._old.indexes[run.old.start], self._new.indexes[run.new.start]))
            kept.append((self._old.indexes[run.old.stop - 1], self._new.indexes[run.new.stop - 1]))
        old_wanted = _with_operands(old, [*self._outside_runs[0], *(index for index, _ in kept)])
        new_wanted = _with_operands(new, [*self._outside_runs[1], *(index for _, index in kept)])
        all_members = (old.members, new.members)
        old.members = _by_unit(old, old_wanted.union(map(new.partner.__getitem__, new_wanted)))
        new.members = _by_unit(new, new_wanted.union(map(old.partner.__getitem__, old_wanted)))
        pair_everything(matching, units)
        old.members = _by_unit(old, self._outside_runs[0])
        matching.pair_undeclared(self._undeclared_in_runs())
        old.members, new.members = all_members

    def _undeclared_in_runs(self) -> Iterator[IndexPair]:
        """Yield each use of a value that has no definition, with the new side's value in its place."""
        is_undeclared = self._old.first_undeclared.__le__
        for run in self._runs if self.matching.old.undeclared else ():
            before, after = self._operands_of(run)
            yield from compress(zip(before, after, strict=False), map(is_undeclared, before))

    def _rewirings(self) -> Iterator[IndexPair]:
        """Yield the old and the new value wherever an op reads another one, and is the same otherwise."""
        old = self.matching.old
        new = self.matching.new
        for old_index, new_index in self._edited:
            before = old.statements[old_index]
            after = new.statements[new_index]
            if before.key == after.key:
                for was, now in zip(before.operands, after.operands, strict=False):
                    if was not in old.undeclared and self.matching.value_partner[was] != now:
                        yield was, now

    def _is_suspect(self, was: int, now: int, readers: int) -> bool:
        """Say whether a rewiring may only come from a run that paired the wrong ones of two look-alikes."""
        old = self.matching.old
        new = self.matching.new
        are_alike = old.statements[old.owner[was]].key == new.statements[new.owner[now]].key
        if self.matching.value_partner[was] == NONE:
            return are_alike and readers > _FEW_READERS
        return are_alike or new.partner[new.owner[now]] != NONE

    def changes(self) -> Diff:
        """Return a diff with only the rows of the changes, in no order. That is enough to count them."""
        matching = self.matching
        old = matching.old
        new = matching.new
        rows = [
            Row(index, NONE, Change.REMOVED) for index in self._outside_runs[0] if old.partner[index] == NONE
        ]
        rows += [
            Row(NONE, index, Change.ADDED) for index in self._outside_runs[1] if new.partner[index] == NONE
        ]
        rows += [Row(*pair, kind_of_edit(matching, *pair)) for pair in self._edited]
        for members in old.members:
            order = [partner for partner in map(old.partner.__getitem__, members) if partner != NONE]
            if order != sorted(order):
                pairs = [(new.partner[index], index) for index in order]
                moved = set(pairs).difference(increasing(pairs), self._edited)
                rows += [Row(*pair, Change.MOVED) for pair in moved]
        return Diff(old.document, new.document, rows, old.partner, new.partner, matching.value_partner)


def _unit_labels(side: MatchSide, columns: _Columns) -> list[object]:
    """Label a function by its name, and a unit of one line by how it reads, since its name is a number."""
    labels: list[object] = [None]
    for unit, members in zip(side.document.parsed.units, side.members[1:], strict=True):
        if len(members) == 1:
            labels.append(columns.labels[columns.place_of(members[0])])
        else:
            labels.append(unit.is_entry or unit.name)
    return labels


def _outside(columns: _Columns, runs: Iterable[slice]) -> list[int]:
    """List the statements that lie in none of the runs."""
    outside: list[int] = []
    end = 0
    for run in sorted(runs, key=lambda run: run.start):
        outside += columns.indexes[end : run.start]
        end = run.stop
    return outside + columns.indexes[end:]


def _with_operands(side: MatchSide, statements: list[int]) -> set[int]:
    values = chain.from_iterable([side.statements[index].operands for index in statements])
    return set(statements).union(map(side.owner.__getitem__, values))


def _by_unit(side: MatchSide, statements: Iterable[int]) -> list[list[int]]:
    members: list[list[int]] = [[] for _ in side.members]
    for index in sorted(statements):
        if index != NONE:
            members[side.unit_of[index]].append(index)
    return members
