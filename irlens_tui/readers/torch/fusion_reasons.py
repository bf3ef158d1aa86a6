"""Reads the messages of TORCH_LOGS=fusion, and keeps the refusals that still stood in the end.

Inductor tries all pairs in rounds. It repeats its refusals in each, under growing names such as
`op0_op1_op2`, and it can fuse in a later round what it refused in an earlier one.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from irlens_tui.model.program import FusionRefusal, FusionReport
from irlens_tui.model.stack import Frame, best_frame
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.records import TorchRecord

_ROUND = "===== attempting fusion ("
FIRST_ROUND = f"{_ROUND}1/"
_ENDINGS = ("===== fusion complete", "completed fusion round (10/10)")
_CANDIDATE = re.compile(r" +\w+\(name='op(\d+)'\)(.*)")
"""`  SchedulerNode(name='op4'), Reduction(['[50]', 'origins=OrderedSet([amax, erf])', …`"""
_ORIGINS = re.compile(r"origins=\w*\(?[\[{]([^\]}]*)")
_FRAME = re.compile(r'File "([^"]+)", line (\d{1,9}), in ([^\'"]*)')
_FUSED = re.compile(r"fusing (\w+) with (\w+)")
_REFUSED = re.compile(r"cannot fuse (\w+) with (\w+): (.*)")
_SLOWER = re.compile(r"cannot fuse \(benchmark\): fusing (.+?) with (.+?) cause (\S+) slowdown")
"""The two sides are sets of buffers, such as `OrderedSet(['buf0'])`, which have their ops' numbers."""
_NUMBER = re.compile(r"(?:op|buf)(\d+)")


class _Candidate(NamedTuple):
    origins: tuple[str, ...]
    frame: Frame | None


class _Refusal(NamedTuple):
    first: tuple[str, ...]
    second: tuple[str, ...]
    """The numbers of the scheduler's ops on each side."""
    reason: str
    round: int


def fusion_report(records: Iterable[TorchRecord]) -> FusionReport:
    """Read a compile's messages. They start anew for each graph, such as the backward one."""
    schedules: list[_Schedule] = []
    graph: Hashable = None
    for record in list(records):
        if record.name in names.AFTER_POST_GRAD:
            graph = record.key
        elif record.name == names.FUSION_REASONS:
            for line in record.text("text").content.split("\n"):
                if not schedules or line.startswith(FIRST_ROUND):
                    schedules.append(_Schedule(record.key, graph))
                schedules[-1].read(line.rstrip())
    ended = [schedule for schedule in schedules if schedule.has_ended]
    refusals = [refusal for schedule in ended for refusal in schedule.standing_refusals()]
    return FusionReport(refusals, is_whole=len(ended) == len(schedules))


class _Schedule:
    def __init__(self, record: Hashable, graph: Hashable) -> None:
        self._record = record
        self._graph = graph
        self._round = 0
        self.has_ended = False
        self._candidates: dict[str, _Candidate] = {}
        self._groups: dict[str, frozenset[str]] = {}
        """For each op that was fused, all the ops of its kernel."""
        self._refusals: list[_Refusal] = []

    def read(self, line: str) -> None:
        if line.startswith(_ROUND):
            self._round += 1
        elif line.startswith(_ENDINGS):
            self.has_ended = True
        elif candidate := _CANDIDATE.match(line):
            if candidate[1] not in self._candidates:
                self._candidates[candidate[1]] = _read_candidate(candidate[2])
        elif _FUSED.fullmatch(line):
            group = frozenset[str]().union(*map(self._group, _NUMBER.findall(line)))
            self._groups.update(dict.fromkeys(group, group))
        elif refused := _REFUSED.match(line):
            self._refuse(*refused.groups())
        elif slower := _SLOWER.match(line):
            self._refuse(slower[1], slower[2], f"a benchmark showed a {slower[3]} slowdown")

    def _refuse(self, first: str, second: str, reason: str) -> None:
        refusal = _Refusal(tuple(_NUMBER.findall(first)), tuple(_NUMBER.findall(second)), reason, self._round)
        if refusal.first and refusal.second:
            self._refusals.append(refusal)

    def _group(self, op: str) -> frozenset[str]:
        return self._groups.get(op) or frozenset([op])

    def _kernels(self, refusal: _Refusal) -> frozenset[frozenset[str]]:
        return frozenset((self._group(refusal.first[0]), self._group(refusal.second[0])))

    def standing_refusals(self) -> Iterator[FusionRefusal]:
        """Yield what was last said of each two kernels that stayed apart."""
        last_rounds = {self._kernels(refusal): refusal.round for refusal in self._refusals}
        reasons: dict[tuple[tuple[str, ...], ...], dict[str, None]] = {}
        for refusal in self._refusals:
            kernels = self._kernels(refusal)
            if len(kernels) == 2 and refusal.round == last_rounds[kernels]:
                reasons.setdefault((refusal.first, refusal.second), {})[refusal.reason] = None
        for (first, second), said in reasons.items():
            # The two meet where the second begins, or else where the first ends.
            frames = (candidate.frame for candidate in self._known((*second, *reversed(first))))
            yield FusionRefusal(
                "_".join(f"op{number}" for number in first),
                "_".join(f"op{number}" for number in second),
                "; ".join(said),
                next(filter(None, frames), None),
                self._origins(first),
                self._origins(second),
                self._record,
                self._graph,
            )

    def _known(self, ops: Iterable[str]) -> list[_Candidate]:
        return [self._candidates[op] for op in ops if op in self._candidates]

    def _origins(self, ops: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for candidate in self._known(ops) for name in candidate.origins))


def _read_candidate(description: str) -> _Candidate:
    origins = _ORIGINS.search(description)
    first_stack = description.partition("stack_traces = {")[2].partition("stack_traces = {")[0]
    frames = [Frame(file, int(line), function) for file, line, function in _FRAME.findall(first_stack)]
    return _Candidate(tuple(re.findall(r"\w+", origins[1])) if origins else (), best_frame(frames))
