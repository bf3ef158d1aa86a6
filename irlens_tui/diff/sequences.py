"""Common subsequences, within a budget."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise, repeat
from typing import TYPE_CHECKING, Generic, TypeVar

from irlens_tui.model.cancel import checkpoint

if TYPE_CHECKING:  # Otherwise imported on first use: it takes 10 ms, and listing a trace needs no diff.
    from rapidfuzz.distance import Opcodes

Item = TypeVar("Item")
IndexPair = tuple[int, int]

LCS_BUDGET = 200_000_000
"""The most cells in one exact alignment: 25 MB and under 0.1 s, during which the screen cannot draw."""
_WINDOW = 4096
_MIN_SIMILARITY = 0.6
_LOOKAHEAD = 6
_COMPARED_COLUMNS = 400


class Aligner:
    coarse = False
    """Set once the budget forced an alignment that may mark more lines than it had to."""

    def common(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> list[IndexPair]:
        """Find the positions of a longest common subsequence."""
        if len(old) == 1 == len(new):  # Most gaps.
            return [(0, 0)] if old[0] == new[0] else []
        if set(old).isdisjoint(new):
            return []
        numbers: dict[Hashable, int] = {}
        a = [numbers.setdefault(item, len(numbers)) for item in old]
        in_old = len(numbers)
        # What only one side has cannot be common, and leaving it out saves budget.
        new_at = [at for at, item in enumerate(new) if item in numbers]
        b = [numbers[new[at]] for at in new_at]
        shared = set(b)
        old_at = (
            range(len(a)) if len(shared) == in_old else [at for at, item in enumerate(a) if item in shared]
        )
        return [(old_at[i], new_at[j]) for i, j in self._common([a[at] for at in old_at], b, anchor=True)]

    def _common(self, a: list[int], b: list[int], anchor: bool) -> list[IndexPair]:
        checkpoint()
        if a == b:
            return [(at, at) for at in range(len(a))]
        if len(a) * len(b) <= LCS_BUDGET:
            return _exact(a, b)
        if not anchor:
            self.coarse = True
            return _windowed(a, b)
        pairs: list[IndexPair] = []
        for (i, j), (next_i, next_j) in pairwise(
            [(-1, -1), *increasing(unique_pairs(a, b)), (len(a), len(b))]
        ):
            if next_i > i + 1 and next_j > j + 1:
                inner = self._common(a[i + 1 : next_i], b[j + 1 : next_j], anchor=False)
                pairs += [(i + 1 + x, j + 1 + y) for x, y in inner]
            pairs.append((next_i, next_j))
        return pairs[:-1]


def _exact(a: list[int], b: list[int]) -> list[IndexPair]:
    from rapidfuzz.distance import Indel

    return _positions(Indel.opcodes(a, b))


def equal_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """Find a longest common subsequence as runs: where each starts on either side, and its length."""
    if old == new:
        return [(0, 0, len(old))]
    from rapidfuzz.distance import Indel

    # Small numbers are far quicker to align than hashes.
    numbers = dict(zip(dict.fromkeys(old), count(1)))
    edits = Indel.opcodes(list(map(numbers.__getitem__, old)), list(map(numbers.get, new, repeat(0))))
    return [(block.a, block.b, block.size) for block in edits.as_matching_blocks() if block.size]


def _positions(edits: "Opcodes") -> list[IndexPair]:
    return [(block.a + at, block.b + at) for block in edits.as_matching_blocks() for at in range(block.size)]


def _windowed(a: list[int], b: list[int]) -> list[IndexPair]:
    """Align a window at a time, and trust the first half of each."""
    pairs: list[IndexPair] = []
    i = j = 0
    while i < len(a) and j < len(b):
        checkpoint()
        aligned = _exact(a[i : i + _WINDOW], b[j : j + _WINDOW])
        kept = [(i + x, j + y) for x, y in aligned if max(x, y) < _WINDOW // 2]
        pairs += kept
        half = _WINDOW // 2
        if len(kept) > half // 16:
            i = kept[-1][0] + 1
            j = kept[-1][1] + 1
        else:  # The windows have next to nothing in common.
            i += half
            j += half
    return pairs


def unedited(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[IndexPair]:
    """Find the positions that the fewest edits leave equal. A replaced item keeps its place."""
    from rapidfuzz.distance import Levenshtein

    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    if len(a) * len(b) > LCS_BUDGET:
        return _windowed(a, b)
    return _positions(Levenshtein.opcodes(a, b))


def similar_pairs(old: list[str], new: list[str]) -> Iterator[IndexPair]:
    """Yield, in order, the lines that read like edits of each other."""
    from rapidfuzz.distance import Indel

    start = 0
    for i, text in enumerate(old):
        if not i & 255:
            checkpoint()
        ahead = range(start, min(len(new), start + _LOOKAHEAD))
        scores = [
            Indel.normalized_similarity(text[:_COMPARED_COLUMNS], new[j][:_COMPARED_COLUMNS]) for j in ahead
        ]
        if scores and max(scores) >= _MIN_SIMILARITY:
            start += scores.index(max(scores)) + 1
            yield i, start - 1


def unique_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[IndexPair]:
    """Find the positions of the items that each side has exactly once, in old order."""
    if set(old).isdisjoint(new):
        return []
    old_counts = Counter(old)
    new_counts = Counter(new)
    places = {item: at for at, item in enumerate(new) if new_counts[item] == 1}
    return [(at, places[item]) for at, item in enumerate(old) if item in places and old_counts[item] == 1]


def runs(pairs: Sequence[IndexPair]) -> Iterator[Sequence[IndexPair]]:
    """Split pairs wherever either side skips a position."""
    breaks = [at for at, (i, j) in enumerate(pairs) if not at or pairs[at - 1] != (i - 1, j - 1)]
    return (pairs[start:end] for start, end in pairwise([*breaks, len(pairs)]))


def increasing(pairs: Sequence[IndexPair]) -> list[IndexPair]:
    """Keep the most pairs, of those given in old order, that are in new order too."""
    news = [new for _, new in pairs]
    if news == sorted(news):
        return list(pairs)
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, new in enumerate(news):
        if not tails or new > tails[-1]:
            previous.append(ends[-1] if ends else -1)
            tails.append(new)
            ends.append(index)
        else:
            length = bisect_left(tails, new)
            previous.append(ends[length - 1] if length else -1)
            tails[length] = new
            ends[length] = index
    kept = []
    index = ends[-1] if ends else -1
    while index >= 0:
        kept.append(pairs[index])
        index = previous[index]
    return kept[::-1]


@dataclass
class Pairing(Generic[Item]):
    """The pairs that two lists make, and the items that are left, in their order."""

    pairs: list[tuple[Item, Item]]
    old_only: list[Item]
    new_only: list[Item]

    def rows(self) -> list[tuple[Item | None, Item | None]]:
        """List the pairs, and then each item that is left, with None for its partner."""
        removed = [(item, None) for item in self.old_only]
        added = [(None, item) for item in self.new_only]
        return [*self.pairs, *removed, *added]


def pair_by_key(old: Iterable[Item], new: Iterable[Item], *keys: Callable[[Item], Hashable]) -> Pairing[Item]:
    """Pair the items that have equal keys, in order. Each key pairs what the keys before it left over.

    An item whose key is None is left for the next key.
    """
    pairing = Pairing([], list(old), list(new))
    for key in keys:
        if not pairing.old_only or not pairing.new_only:
            break
        unpaired_old = dict(enumerate(pairing.old_only))
        unpaired_new = []
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in unpaired_old.items():
            waiting[key(item)].append(position)
        waiting.pop(None, None)
        for item in pairing.new_only:
            if positions := waiting.get(key(item)):
                pairing.pairs.append((unpaired_old.pop(positions.popleft()), item))
            else:
                unpaired_new.append(item)
        pairing.old_only = list(unpaired_old.values())
        pairing.new_only = unpaired_new
    return pairing
