"""Notices that a compilation has begun again, when the same command ran twice into one log.

Nothing in such a log separates the runs. The second one gives itself away by repeating the first dumps,
header for header and text for text, although the IR had changed since. One repeated dump is not enough,
because a pass may really undo what another did.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from irlens_tui.model.problem import TraceError
from irlens_tui.readers.pass_log.dump import Dump, DumpForm

_PASSES_THAT_PROVE = 3
"""A second run is recognised once it has repeated this many different passes, or all of the first run."""
_OPENING_DUMPS = 1024
"""A second run begins by repeating one of the first so many dumps. With threads it need not be the first."""
_SIZE_TOLERANCE = 4096
"""Dumps whose sizes differ by more are not read. A size includes what the program printed after the dump."""

Track = tuple[str, ...]
"""The functions that a dump prints, or () for the module. Threads print tracks in another order each run."""


@dataclass
class _Repetition:
    """The latest dumps, while each repeats the next dump of its track."""

    start: int
    repeated: Counter[Track] = field(default_factory=Counter)
    passes: set[str] = field(default_factory=set)
    undoes_changes: bool = False


class RerunFinder:
    def __init__(self, dump_at: Callable[[int], Dump]) -> None:
        self._dump_at = dump_at
        self._first_pass: tuple[str, str] | None = None
        self._numbers: defaultdict[Track, list[int]] = defaultdict(list)
        self._hashes: dict[int, int | None] = {}
        self._repetition: _Repetition | None = None

    def see(self, number: int, form: DumpForm) -> None:
        """Take note of the next dump."""
        header, contents = form
        track = () if contents.unit == "module" else contents.functions
        self._first_pass = self._first_pass or (header.name, header.when)
        earlier = self._numbers[track]
        may_begin = bool(earlier) and (header.name, header.when) == self._first_pass

        repetition = self._repetition
        if repetition:
            starts_afresh = may_begin and self._is_better_start(repetition, track)
            if starts_afresh or not self._continues(repetition, track, number):
                repetition = None
        if repetition is None and may_begin and self._begins(earlier[0], number):
            repetition = _Repetition(number)
        self._repetition = repetition

        if repetition:
            # Successive dumps of loops may be of different loops, so a difference between them is no change.
            if not repetition.repeated[track] and contents.unit != "blocks":
                repetition.undoes_changes |= self._hash(earlier[-1]) != self._hash(number)
            repetition.repeated[track] += 1
            repetition.passes.add(header.name)
        earlier.append(number)

    @property
    def rerun_start(self) -> int | None:
        """Return the number of the dump that began a second run, once that is certain."""
        if self._repetition and self._is_proven(self._repetition):
            return self._repetition.start
        return None

    def _begins(self, original: int, number: int) -> bool:
        if original >= _OPENING_DUMPS:
            return False
        size_difference = self._dump_at(original).size - self._dump_at(number).size
        return abs(size_difference) <= _SIZE_TOLERANCE and self._repeats(original, number)

    def _continues(self, repetition: _Repetition, track: Track, number: int) -> bool:
        numbers = self._numbers[track]
        position = repetition.repeated[track]
        if position == len(numbers) or numbers[position] >= repetition.start:
            return False
        return self._repeats(numbers[position], number)

    def _is_better_start(self, repetition: _Repetition, track: Track) -> bool:
        """Say whether this repeats the very first dump, after repeats that may have ended the first run."""
        return self._numbers[track][0] == 0 and not (repetition.undoes_changes or repetition.repeated[track])

    def _repeats(self, original: int, number: int) -> bool:
        first = self._dump_at(original)
        if first.header != self._dump_at(number).header:
            return False
        # A run that was killed may end in the middle of a dump.
        if first.contents.cut and original > 0:
            return True
        return self._hash(original) is not None and self._hash(original) == self._hash(number)

    def _is_proven(self, repetition: _Repetition) -> bool:
        is_complete = repetition.repeated.total() == repetition.start
        if repetition.undoes_changes:
            return is_complete or len(repetition.passes) >= _PASSES_THAT_PROVE
        # What function passes did to a module does not show in that module's own track.
        return is_complete and () in repetition.repeated and len(repetition.repeated) > 1

    def _hash(self, number: int) -> int | None:
        if number not in self._hashes:
            try:
                self._hashes[number] = hash(self._dump_at(number).text().content)
            except TraceError:
                self._hashes[number] = None  # Opening that step reports why.
        return self._hashes[number]
