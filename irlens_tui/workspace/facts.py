"""The records and problems that the scans have yielded so far."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from irlens_tui.model.conditions import ConditionLog
from irlens_tui.model.problem import EndsInMidLine, Problem
from irlens_tui.model.records import Kernel, LaunchCount, LaunchLog, Profile, TuningLog

Record = TypeVar("Record")

MAX_PROBLEMS = 1000
"""More are only counted."""


class Facts:
    def __init__(self) -> None:
        self.kernels: dict[Hashable, Kernel] = {}
        self.launch_counts: dict[Hashable, tuple[int, int]] = {}
        """For each kernel: all launches, and how many of them are benchmarks."""
        self.rank_count = 0
        """Also those that are not read yet."""
        self._records: dict[type, list[Any]] = {}
        self._problems: dict[Problem, None] = {}
        self._unlisted: set[int] = set()
        """The hashes of the problems past the limit."""
        self.damaged = False
        self.version = 0
        self._verdicts: dict[Callable[[Facts], bool], tuple[int, bool]] = {}

    def passes(self, test: Callable[["Facts"], bool]) -> bool:
        """Say whether the facts pass a test.

        The answer is remembered until a fact is added, since every key asks and a test may look at 10,000
        kernels.
        """
        version = self.version
        if test not in self._verdicts or self._verdicts[test][0] != version:
            self._verdicts[test] = (version, test(self))
        return self._verdicts[test][1]

    def of(self, kind: type[Record]) -> Sequence[Record]:
        """Return the records of one type, in order of arrival."""
        return list(self._records.get(kind, ()))

    def has(self, kind: type) -> bool:
        return kind in self._records

    @property
    def has_own_rows(self) -> bool:
        """Say whether there is something to show without a tree. Some records only describe others."""
        if set(self._records) - {LaunchLog, TuningLog, EndsInMidLine, Profile, ConditionLog}:
            return True
        return any(log.has_tunings for log in self.of(TuningLog))

    @property
    def problems(self) -> list[Problem]:
        problems = list(self._problems)
        if self._unlisted:
            problems.append(Problem("", f"and {len(self._unlisted)} more problems"))
        return problems

    @property
    def problem_count(self) -> int:
        return len(self._problems) + len(self._unlisted)

    def add(self, item: object) -> None:
        if isinstance(item, LaunchCount):
            launches, benchmarks = self.launch_counts.get(item.kernel, (0, 0))
            self.launch_counts[item.kernel] = (launches + item.launches, benchmarks + item.benchmarks)
        elif isinstance(item, Kernel):
            known = self.kernels.get(item.node)
            self.kernels[item.node] = item if known is None else _updated(known, item)
        elif isinstance(item, Problem):
            if item in self._problems or hash(item) in self._unlisted:
                return  # A page that meets a problem reports it each time, and news would remake that page.
            self.damaged |= item.damage
            if len(self._problems) < MAX_PROBLEMS:
                self._problems[item] = None
            else:
                self._unlisted.add(hash(item))
        else:
            self._records.setdefault(type(item), []).append(item)
        self.version += 1  # Last, so that another thread never takes the old facts for the new version's.


def _updated(known: Kernel, news: Kernel) -> Kernel:
    return Kernel._make(old if new is None else new for old, new in zip(known, news, strict=True))
