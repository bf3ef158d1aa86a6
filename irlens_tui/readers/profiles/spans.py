"""The timed events of one thread, and how they nest."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from irlens_tui.model.cancel import checkpoint

Label = TypeVar("Label")

_BETWEEN_CHECKPOINTS = 4096


class Closed(NamedTuple):
    position: int
    parent: int | None
    duration: int
    self_time: int
    """The duration less that of the spans directly inside."""


class Spans(Generic[Label]):
    """Kept in arrays, since there can be millions. Times are whole numbers in any one unit."""

    def __init__(self, slack: int = 0) -> None:
        """Let a span outlast its parent by `slack`, for producers that round their times."""
        self.starts = array("q")
        self.ends = array("q")
        self.labels: list[Label] = []
        self._slack = slack

    def add(self, start: int, end: int, label: Label) -> None:
        self.starts.append(start)
        self.ends.append(end)
        self.labels.append(label)

    def around(self, start: int, end: int) -> list[int]:
        """Return the positions of the spans that contain this time, outermost first."""
        times = enumerate(zip(self.starts, self.ends, strict=True))
        return self._outermost_first([at for at, (first, last) in times if first <= start and end <= last])

    def innermost_at(self, times: Sequence[int]) -> list[Label | None]:
        """Return, for each of the times, the label of the innermost span that contains it."""
        innermost: list[Label | None] = [None] * len(times)
        waiting = self._outermost_first(list(range(len(self.starts))))[::-1]
        stack: list[int] = []
        if not waiting:
            return innermost
        for at in sorted(range(len(times)), key=times.__getitem__):
            while waiting and self.starts[waiting[-1]] <= times[at]:
                stack.append(waiting.pop())
            while stack and self.ends[stack[-1]] < times[at]:
                stack.pop()
            innermost[at] = self.labels[stack[-1]] if stack else None
        return innermost

    def closing(self) -> Iterator[Closed]:
        """Yield every span, each after all the spans that it contains."""
        starts = self.starts
        ends = self.ends
        stack: list[int] = []
        inside: list[int] = []

        def close() -> Closed:
            at = stack.pop()
            parent = stack[-1] if stack else None
            duration = ends[at] - starts[at]
            covered = inside.pop()
            if parent is not None:
                inside[-1] += min(ends[at], ends[parent]) - starts[at]
            return Closed(at, parent, duration, max(0, duration - covered))

        for at in self._outermost_first(list(range(len(starts)))):
            if not at % _BETWEEN_CHECKPOINTS:
                checkpoint()
            while stack and (over := ends[at] - ends[stack[-1]]) > 0:
                if over <= self._slack and starts[at] < ends[stack[-1]]:
                    break
                yield close()
            stack.append(at)
            inside.append(0)
        while stack:
            yield close()

    def _outermost_first(self, positions: list[int]) -> list[int]:
        positions.sort(key=self.ends.__getitem__, reverse=True)
        positions.sort(key=self.starts.__getitem__)
        return positions
