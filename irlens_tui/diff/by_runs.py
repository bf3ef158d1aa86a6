"""The quick pairing for a long text of which a step changed little, whatever its values are called.

Runs of statements that read alike are paired, and judged, a whole run at a time. Only what is left, with its
neighbours, is paired by structure, so the slow work is in proportion to the change.

Like any pairing, this cannot hide a change. But look-alike lines can mislead it into inventing one. So the
pairs that contradict each other are left to the structure too. If the result still shows signs of that, the
whole text is paired by its structure as well, and the shorter diff wins.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, compress, count, pairwise, repeat
from operator import ne
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.marks import Marks
from irlens_tui.diff.matching import NONE, Matching, MatchSide
from irlens_tui.diff.pair_statements import pair_edits_in_gaps
from irlens_tui.diff.pair_units import pair_everything
from irlens_tui.diff.sequences import LCS_BUDGET, IndexPair, equal_runs, unique_pairs
from irlens_tui.ir.parsed import Parsed

MIN_STATEMENTS = 100
"""A shorter text is paired by its structure in about a millisecond."""
_MIN_IN_RUNS = 0.5
"""The share of the shorter text that must lie in equal runs. With less, little would be saved."""
_MAX_AVOIDABLE = 0.2
"""The share of the marks that pairing other look-alikes may seem to avoid, before the structure is asked."""


def mark_by_runs(old: Document, new: Document) -> Marks | None:
    is_long = min(len(old.statements), len(new.statements)) >= MIN_STATEMENTS
    is_whole = old.parsed.ending == new.parsed.ending == "whole"
    if not (is_long and is_whole and new.dialect.is_paired_by_runs):
        return None
    if not any(side.parsed.owner or side.parsed.units for side in (old, new)):
        return _mark_lines(Matching(old, new))
    pairing = _RunPairing(old, new)
    marks = pairing.mark(repairs=True)
    if marks and pairing.is_repair_worse(marks):
        unrepaired = _RunPairing(old, new).mark(repairs=False)
        return unrepaired if unrepaired and unrepaired.size <= marks.size else marks
    return marks


def _mark_lines(matching: Matching) -> Marks | None:
    """Pair texts that have no values, such as machine code before its registers are read."""
    old = matching.old
    new = matching.new
    left = old.members[0]
    right = new.members[0]
    if len(left) * len(right) > LCS_BUDGET:
        return None
    for x, y, length in equal_runs([old.keys[i] for i in left], [new.keys[j] for j in right]):
        matching.pair_run(left[x : x + length], right[y : y + length])
    left = [i for i in left if old.partner[i] == NONE]
    right = [j for j in right if new.partner[j] == NONE]
    for x, y in unique_pairs([old.keys[i] for i in left], [new.keys[j] for j in right]):
        matching.pair(left[x], right[y])
    marks = Marks(matching, doubtful=[i for i, statement in enumerate(old.statements) if statement.detail])
    marks.lacks_edits = True
    return marks


def pair_edited_lines(marks: Marks) -> None:
    """Pair each removed line with the added one that reads like an edit of it. Both stay marked."""
    matching = marks.matching
    old = matching.old
    new = matching.new
    in_order = [(i, j) for i, j in enumerate(old.partner) if j != NONE and i not in marks.displaced]
    pair_edits_in_gaps(matching, in_order, marks.removed, marks.added)
    marks.edited.update(i for i in marks.removed if old.partner[i] != NONE)
    marks.removed = [i for i in marks.removed if old.partner[i] == NONE]
    marks.added = [j for j in marks.added if new.partner[j] == NONE]
    marks.lacks_edits = False


class _Columns:
    """A text's statements without the noise, as flat lists whose slices can be compared at once."""

    def __init__(self, parsed: Parsed) -> None:
        all_keys = [statement.key for statement in parsed.statements]
        self.indexes = [index for index, key in enumerate(all_keys) if key is not None]
        statements = parsed.statements
        self.keys = all_keys
        if len(self.indexes) < len(statements):
            statements = [statements[index] for index in self.indexes]
            self.keys = [all_keys[index] for index in self.indexes]
        operands = [statement.operands for statement in statements]
        self.details = [statement.detail for statement in statements]
        self.operands = list(chain.from_iterable(operands))
        self.operand_counts = list(map(len, operands))
        self.operand_starts = list(accumulate(self.operand_counts, initial=0))
        self.first_undeclared = len(parsed.owner) - len(parsed.undeclared)
        self.value_starts = [*[statement.first_value for statement in statements], self.first_undeclared]
        owner_keys = [all_keys[index] for index in parsed.owner[: self.first_undeclared]]
        owner_keys += repeat(None, len(parsed.undeclared))
        operand_keys = tuple([owner_keys[value] for value in self.operands])
        by_statement = [operand_keys[start:end] for start, end in pairwise(self.operand_starts)]
        self.labels = list(map(hash, zip(self.keys, by_statement, strict=True)))
        """Each key together with those of its operands, which tells most look-alikes apart."""

    def place_of(self, statement: int) -> int:
        return bisect_left(self.indexes, statement)

    def values_in(self, run: slice) -> range:
        return range(self.value_starts[run.start], self.value_starts[run.stop])

    def operands_in(self, run: slice) -> list[int]:
        return self.operands[self.operand_starts[run.start] : self.operand_starts[run.stop]]


# A text is a step, and then the next step's base. Going backwards, a third text is read in between.
_columns_of = lru_cache(maxsize=3)(_Columns)


class _Run(NamedTuple):
    """Statements in a row on both sides, as slices of the columns."""

    old: slice
    new: slice


class _RunPairing:
    def __init__(self, old: Document, new: Document) -> None:
        self._matching = Matching(old, new)
        self._old = _columns_of(old.parsed)
        self._new = _columns_of(new.parsed)
        self._runs: list[_Run] = []
        self._contradicting: set[int] = set()
        """The old statements in runs that read a value whose partner is not in its place."""
        self._touched_by_repair: set[IndexPair] = set()

    def mark(self, repairs: bool) -> Marks | None:
        """Pair all that can be paired. Return None if the texts have too little in common for that.

        With `repairs`, the pairs in runs that contradict each other are left to the structure.
        """
        if self._may_only_be_reordered():
            return None
        units = list(self._pair_units())
        in_runs = sum(run.old.stop - run.old.start for run in self._runs)
        if in_runs < _MIN_IN_RUNS * min(len(self._old.keys), len(self._new.keys)):
            return None
        for run in self._runs:
            self._pair_run(run)
        differing = self._differing_in_runs()
        loosened = self._loosen_contradictions(differing) if repairs else set()
        if loosened:
            differed = differing
            differing = self._differing_in_runs()
            self._touched_by_repair = loosened.union(set(differing).difference(differed))
        old_outside = _outside(self._old, [run.old for run in self._runs]) + [i for i, _ in loosened]
        new_outside = _outside(self._new, [run.new for run in self._runs]) + [j for _, j in loosened]
        self._pair_the_rest(units, old_outside, new_outside, differing)
        self._matching.pair_undeclared(old_outside, self._undeclared_in_runs())
        return Marks(self._matching, [*old_outside, *(i for i, _ in differing), *self._unequal_in_runs()])

    def is_repair_worse(self, marks: Marks) -> bool:
        """Say whether the repair marked more than the contradictions would have marked."""
        old = self._matching.old
        new = self._matching.new
        changed = marks.edited | marks.displaced
        marked = sum(
            (old.partner[i] == NONE or i in changed) + (new.partner[j] == NONE or new.partner[j] in changed)
            for i, j in self._touched_by_repair
        )
        return marked > 2 * len(self._contradicting)

    def _may_only_be_reordered(self) -> bool:
        """Say whether only the order of the functions or inputs may differ, which the structure tells."""
        old = self._matching.old
        if len(old.members) <= 2 and old.document.dialect.input_op is None:
            return False
        old_keys = self._old.keys
        new_keys = self._new.keys
        return (
            len(old_keys) == len(new_keys) and old_keys != new_keys and Counter(old_keys) == Counter(new_keys)
        )

    def _pair_units(self) -> Iterator[IndexPair]:
        """Pair functions by their names and find their runs. Pair aliases and globals by how they read."""
        old = self._matching.old
        new = self._matching.new
        if len(old.members) == 1 == len(new.members):
            self._find_runs(old.members[0], new.members[0])
        for old_unit, new_unit in unique_pairs(_unit_labels(old, self._old), _unit_labels(new, self._new)):
            if old_unit:
                old_members = old.members[old_unit]
                new_members = new.members[new_unit]
                self._matching.pair(old_members[0], new_members[0])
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
            if (
                old.keys[before] == new.keys[after]
                and old.operand_counts[before] == new.operand_counts[after]
                and len(old.values_in(before)) == len(new.values_in(after))
            ):
                self._runs.append(_Run(before, after))

    def _pair_run(self, run: _Run) -> None:
        self._matching.pair_run(self._old.indexes[run.old], self._new.indexes[run.new])
        values = self._old.values_in(run.old)
        self._matching.value_partner[values.start : values.stop] = self._new.values_in(run.new)

    def _unequal_operands(self, run: _Run) -> Iterator[tuple[int, int]]:
        """Yield each operand whose partner is not in its place: its statement's place, and its value."""
        old = self._old
        before = old.operands_in(run.old)
        partner = self._matching.value_partner
        translated = [partner[value] for value in before]
        after = self._new.operands_in(run.new)
        if translated != after:
            first = old.operand_starts[run.old.start]
            for at in compress(count(), map(ne, translated, after)):
                yield bisect_right(old.operand_starts, first + at) - 1, before[at]

    def _differing_in_runs(self) -> list[IndexPair]:
        """List the pairs that differ in a detail, or in an operand that some statement defines."""
        old = self._old
        new = self._new
        differing = []
        for run in self._runs:
            places = {place for place, value in self._unequal_operands(run) if value < old.first_undeclared}
            if old.details[run.old] != new.details[run.new]:
                places.update(
                    compress(count(run.old.start), map(ne, old.details[run.old], new.details[run.new]))
                )
            shift = run.new.start - run.old.start
            differing += [(old.indexes[place], new.indexes[place + shift]) for place in places]
        return differing

    def _unequal_in_runs(self) -> Iterator[int]:
        """Yield the old statements that differ in an operand, now that the undeclared ones are paired too."""
        for run in self._runs if self._matching.old.undeclared else ():
            for place, _ in self._unequal_operands(run):
                yield self._old.indexes[place]

    def _loosen_contradictions(self, differing: list[IndexPair]) -> set[IndexPair]:
        """Part each pair that reads two values which have other partners, and part those partners too."""
        matching = self._matching
        old = matching.old
        new = matching.new
        doubted: set[int] = set()
        for i, j in differing:
            for was, now in zip(old.statements[i].operands, new.statements[j].operands, strict=True):
                if was in old.undeclared or now in new.undeclared or matching.value_partner[was] == now:
                    continue
                sources = (old.owner[was], new.partner[new.owner[now]])
                paired = [source for source in sources if source != NONE and old.partner[source] != NONE]
                if paired:
                    self._contradicting.add(i)
                    doubted.update((i, *paired))
        headers = {members[0] for members in old.members[1:]}
        loosened = {(i, old.partner[i]) for i in doubted - headers}
        for i, _ in loosened:
            matching.part(i)
        return loosened

    def _pair_the_rest(
        self,
        units: list[IndexPair],
        old_outside: list[int],
        new_outside: list[int],
        differing: list[IndexPair],
    ) -> None:
        """Pair by structure, as if the texts had only what is outside the runs, and what that touches."""
        matching = self._matching
        old = matching.old
        new = matching.new
        kept = list(differing)
        # The ends of each run say between which statements the others stand.
        for run in self._runs:
            kept.append((self._old.indexes[run.old.start], self._new.indexes[run.new.start]))
            kept.append((self._old.indexes[run.old.stop - 1], self._new.indexes[run.new.stop - 1]))
        old_wanted = _with_operands(old, [*old_outside, *(index for index, _ in kept)])
        new_wanted = _with_operands(new, [*new_outside, *(index for _, index in kept)])
        all_members = (old.members, new.members)
        old.members = _by_unit(old, old_wanted.union([new.partner[index] for index in new_wanted]))
        new.members = _by_unit(new, new_wanted.union([old.partner[index] for index in old_wanted]))
        pair_everything(matching, units)
        old.members, new.members = all_members

    def _undeclared_in_runs(self) -> Iterator[IndexPair]:
        """Yield each use of a value that has no definition, with the new side's value in its place."""
        first_undeclared = self._old.first_undeclared
        for run in self._runs:
            operands = zip(self._old.operands_in(run.old), self._new.operands_in(run.new), strict=True)
            yield from [(was, now) for was, now in operands if was >= first_undeclared]


def may_be_misled(marks: Marks) -> bool:
    """Say whether many of the marks may only come from pairing the wrong ones of some look-alikes.

    Pairing an old value with the look-alike that its readers now read would unmark those readers. But it
    would mark the unchanged readers of both.
    """
    rewired = Counter(_look_alike_rewirings(marks))
    if 2 * rewired.total() < _MAX_AVOIDABLE * marks.size or not rewired:
        return False
    old = marks.matching.old
    new = marks.matching.new
    unchanged = [i for i, j in enumerate(old.partner) if j != NONE and i not in marks.edited]
    old_readers = Counter(chain.from_iterable([old.statements[i].operands for i in unchanged]))
    new_readers = Counter(chain.from_iterable([new.statements[old.partner[i]].operands for i in unchanged]))
    gains = [times - old_readers[was] - new_readers[now] for (was, now), times in rewired.items()]
    return 2 * sum(gain for gain in gains if gain > 0) >= _MAX_AVOIDABLE * marks.size


def _look_alike_rewirings(marks: Marks) -> Iterator[IndexPair]:
    """Yield the old and the new value wherever an op that is the same otherwise reads a look-alike."""
    old = marks.matching.old
    new = marks.matching.new
    for i in marks.edited:
        j = old.partner[i]
        if old.keys[i] == new.keys[j]:
            for was, now in zip(old.statements[i].operands, new.statements[j].operands, strict=False):
                is_rewired = was < old.first_undeclared and marks.matching.value_partner[was] != now
                if is_rewired and old.keys[old.owner[was]] == new.keys[new.owner[now]]:
                    yield was, now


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
    owner = side.owner
    sources = [owner[value] for index in statements for value in side.statements[index].operands]
    return {*statements, *sources}


def _by_unit(side: MatchSide, statements: Iterable[int]) -> list[list[int]]:
    members: list[list[int]] = [[] for _ in side.members]
    for index in sorted(statements):
        if index != NONE:
            members[side.unit_of[index]].append(index)
    return members
