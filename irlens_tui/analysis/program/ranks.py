"""Groups the ranks that did the same, and finds the first difference in each compile."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple, TypeVar

from irlens_tui.analysis.program.logs import logs_in, rank_of
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.node import RANK
from irlens_tui.model.program import CompileLog, CompileOutput
from irlens_tui.model.progress import with_progress
from irlens_tui.model.wording import rank_list
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

Aspect = Literal["collectives", "compiles", "cache", "tensors"]
ASPECTS: Sequence[Aspect] = ("collectives", "compiles", "cache", "tensors")
"""The likeliest to hang a job first."""
Value = TypeVar("Value", bound=Hashable)

_SCHEDULE_LOST = "The generated code agrees, but a rank lacks its schedule. Is its log cut off?"
_CACHED = "A cache hit logs no schedule; record with TORCHINDUCTOR_FORCE_DISABLE_CACHES=1."
_NO_CODE = "No generated code was logged: that takes Inductor, and TORCH_TRACE=dir or TORCH_LOGS=output_code."
_NO_LOOKUP = "No cache lookup was logged: that takes TORCH_TRACE=dir."
_NO_TENSORS = "Record with TORCH_TRACE=dir LOG_TLPARSE=1 TORCHINDUCTOR_FORCE_DISABLE_CACHES=1."
_SEVERAL_LOGS = "A rank has several logs, perhaps of several runs. Open the logs of one run alone."


class RankDifference(NamedTuple):
    aspect: Aspect
    compile: str
    groups: list[list[int]]
    detail: str
    entry: Entry
    """The compile, in the smallest group that has it."""
    other: Entry | None = None
    """The same in the largest group."""
    code: Hashable | None = None
    """The key of the code that `entry` generated, if that is one module."""
    line: int | None = None
    """For collectives, the line of that code with the first one that differs, from 0."""


class RankComparison(NamedTuple):
    differences: list[RankDifference]
    groups: list[list[int]]
    """The ranks between which no difference was found."""
    compared: defaultdict[Aspect, list[str]]
    """For each aspect, the compiles in which every rank recorded it."""
    unknowns: Unknowns

    def was_compared(self, aspect: Aspect, compile_name: str) -> bool:
        """Say whether all ranks recorded this aspect of a compile, or all lack the compile."""
        compiles = self.compared.get("compiles", ())
        return compile_name in self.compared.get(aspect, ()) or (
            bool(compiles) and compile_name not in compiles
        )


def _read_every_rank(workspace: Workspace) -> None:
    """Wait until every rank is read. One that is half read would seem to lack its later compiles."""
    if workspace.unread_ranks() or workspace.is_reading():
        for rank in with_progress(_rank_entries(workspace), "ranks read"):
            workspace.request_rank(rank.node.key, wait=True)
        workspace.request_rank(wait=True)


def _rank_entries(workspace: Workspace) -> list[Entry]:
    return [entry for entry in workspace.tree.root.children if entry.node.family == RANK]


def compare_ranks(workspace: Workspace) -> RankComparison:
    """Read every rank, and find where they differ."""
    _read_every_rank(workspace)
    unknowns = Unknowns.about(workspace)
    if workspace.is_live():
        unknowns.add("what is still to come", "The job may be running, and a rank merely behind the others.")
    compiles, repeated = _by_compile(workspace)
    logged = {rank for logs in compiles.values() for rank in logs}
    # A rank with an empty log counts. One with other traces only did not record its compiles.
    silent = {int(entry.node.order) for entry in _rank_entries(workspace) if not entry.children}
    ranks = sorted(logged | silent)
    result = RankComparison([], [], defaultdict(list), unknowns)
    if len(ranks) < 2 or not logged:
        return result
    if repeated:
        unknowns.add(f"what {rank_list(sorted(repeated))} did", _SEVERAL_LOGS)
        ranks = [rank for rank in ranks if rank not in repeated]
    for (name, _), all_logs in with_progress(compiles.items(), "compiles compared"):
        if logs := {rank: all_logs[rank] for rank in ranks if rank in all_logs}:
            with unknowns.reading(workspace, f"compile {name}"):
                result.differences.extend(_Compile(name, logs, unknowns, result.compared).differences(ranks))
    result.differences.sort(key=lambda difference: ASPECTS.index(difference.aspect))
    result.groups.extend(_never_parted(ranks, result.differences))
    return result


def _never_parted(ranks: Sequence[int], differences: Sequence[RankDifference]) -> list[list[int]]:
    """Group the ranks that are on the same side of every difference."""
    splits = dict.fromkeys(tuple(map(tuple, difference.groups)) for difference in differences)
    sides = [{rank: number for number, group in enumerate(split) for rank in group} for split in splits]
    sides_by_rank = {rank: tuple(side.get(rank) for side in sides) for rank in ranks}
    return list(_groups(sides_by_rank).values())


_Logs = dict[int, tuple[Entry, CompileLog]]


def _by_compile(workspace: Workspace) -> tuple[dict[tuple[str, int], _Logs], set[int]]:
    """Group the logs by compile id and by which time it started.

    Also return the ranks that have one id in several logs.
    """
    compiles: defaultdict[tuple[str, int], _Logs] = defaultdict(dict)
    paths: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    repeated = set()
    for entry, log in logs_in(workspace, CompileLog, None):
        if (rank := rank_of(entry)) is None:
            continue
        name = entry.node.name if log.summary else entry.id.partition("/")[2]
        earlier = paths[rank, name]
        if earlier and earlier[-1] != log.path:
            repeated.add(rank)
        compiles[name, len(earlier)][rank] = entry, log
        earlier.append(log.path)
    return compiles, repeated


def _groups(values: Mapping[int, Value]) -> dict[Value, list[int]]:
    groups: dict[Value, list[int]] = {}
    for rank, value in values.items():
        groups.setdefault(value, []).append(rank)
    return groups


def _by_size(groups: Mapping[Value, list[int]]) -> list[list[int]]:
    return sorted(groups.values(), key=lambda ranks: (-len(ranks), ranks))


def _ops_in_code(output: CompileOutput) -> tuple[str, ...] | None:
    calls = output.calls()
    return None if calls is None else tuple(call.op for call in calls)


def _have_same_calls(outputs: Iterable[CompileOutput]) -> bool:
    calls = {_ops_in_code(output) for output in outputs}
    return len(calls) == 1 and all(calls)


class _Compile:
    """One compile id, across the ranks that have it."""

    def __init__(
        self, name: str, logs: _Logs, unknowns: Unknowns, compared: defaultdict[Aspect, list[str]]
    ) -> None:
        self._name = name
        self._logs = logs
        self._unknowns = unknowns
        self._compared = compared
        self._outputs: dict[int, CompileOutput] = {}

    def differences(self, ranks: Sequence[int]) -> Iterator[RankDifference]:
        has_id = any(log.summary for _, log in self._logs.values())
        if has_id and len(ranks) > 1:
            yield from self._presence(ranks)
        if len(self._logs) < 2:
            return
        shared: dict[object, tuple[tuple[str, str], ...] | None] = {}
        for rank, (_, log) in self._logs.items():
            output = log.output()
            # Hundreds of ranks mostly have the same long list, which is then held once.
            self._outputs[rank] = output._replace(tensors=shared.setdefault(output.tensors, output.tensors))
        if any(output.code or output.schedule or output.lookups for output in self._outputs.values()):
            yield from self._collectives()
            yield from self._cache()
            yield from self._tensors()
        elif has_id and not all(output.is_empty for output in self._outputs.values()):
            self._unknowns.add("collectives", _NO_CODE)

    def _presence(self, ranks: Sequence[int]) -> Iterator[RankDifference]:
        self._compared["compiles"].append(self._name)
        groups = _groups({rank: rank in self._logs for rank in ranks})
        if len(groups) > 1:
            detail = f"only {rank_list(groups[True])} compiled {self._name}"
            entry, log = self._logs[groups[True][0]]
            if log.summary and (reason := log.summary().recompile):
                detail += f", a recompile: {reason.text}"
            yield RankDifference("compiles", self._name, list(groups.values()), detail, entry)

    def _collectives(self) -> Iterator[RankDifference]:
        outputs = self._outputs
        schedules: Mapping[int, tuple[str, ...] | None]
        is_logged = any(output.schedule for output in outputs.values())
        if is_logged and not any(output.cached for output in outputs.values()):
            # An empty schedule is not logged.
            schedules = {
                rank: output.schedule or (() if output.code or output.is_empty else None)
                for rank, output in outputs.items()
            }
            if not all(schedules.values()) and _have_same_calls(outputs.values()):
                self._unknowns.add("collectives", _SCHEDULE_LOST)
                return
            if len(set(schedules.values())) == 1:
                # A schedule leaves out the collectives that Inductor treats as custom ops, such as vLLM's.
                in_code = {rank: _ops_in_code(output) for rank, output in outputs.items()}
                if None not in in_code.values():
                    schedules = in_code
        else:
            schedules = {rank: _ops_in_code(output) for rank, output in outputs.items()}
            if len(set(schedules.values()) - {None}) < 2 and any(
                output.cached for output in outputs.values()
            ):
                # The code can show a difference. Only a schedule rules one out.
                schedules = {
                    rank: None if output.cached else output.schedule for rank, output in outputs.items()
                }
        reason = _CACHED if any(output.cached for output in outputs.values()) else _NO_CODE
        if groups := self._differing("collectives", schedules, reason):
            at, ops = _first_difference(groups)
            phrases = (f"{op or 'missing'} on {rank_list(ranks)}" for op, ranks in ops.items())
            detail = f"entry {at + 1} is {', but '.join(phrases)}{self._unfinished()}"
            difference = self._difference("collectives", groups, detail)
            calls = outputs[_by_size(groups)[-1][0]].calls()
            yield difference._replace(line=calls[min(at, len(calls) - 1)].line if calls else None)

    def _unfinished(self) -> str:
        """Name the ranks that generated less code. One that stopped before its backward lacks its
        collectives.
        """
        modules = _groups({rank: len(output.code) for rank, output in self._outputs.items() if output.code})
        if len(modules) < 2:
            return ""
        return (
            f"; {rank_list(modules[min(modules)])} generated code for {min(modules)} of {max(modules)} graphs"
        )

    def _cache(self) -> Iterator[RankDifference]:
        lookups = {rank: output.lookups or None for rank, output in self._outputs.items()}
        if not all(lookups.values()):
            # Without the lookups, the code still shows whether it came from a cache.
            lookups = {
                rank: ("hit" if output.cached else "no hit",) if output.code else None
                for rank, output in self._outputs.items()
            }
        if groups := self._differing("cache", lookups, _NO_LOOKUP):
            phrases = (
                f"{', '.join(seen).replace(':', '')} on {rank_list(ranks)}" for seen, ranks in groups.items()
            )
            yield self._difference("cache", groups, "; ".join(phrases))

    def _tensors(self) -> Iterator[RankDifference]:
        recorded = {output.tensors for output in self._outputs.values() if output.tensors}
        # Some versions of torch leave out the outputs of some ops, which is no difference.
        undescribed = {(at, op) for ops in recorded for at, (op, outputs) in enumerate(ops) if not outputs}
        comparable = {
            ops: tuple(
                op if (at, op) in undescribed else f"{op} {outputs}" for at, (op, outputs) in enumerate(ops)
            )
            for ops in recorded
        }
        tensors = {rank: comparable.get(output.tensors or ()) for rank, output in self._outputs.items()}
        if groups := self._differing("tensors", tensors, _NO_TENSORS):
            at, ops = _first_difference(groups)
            phrases = (f"{op or 'missing'} on {rank_list(ranks)}" for op, ranks in ops.items())
            yield self._difference("tensors", groups, f"op {at + 1} is {', but '.join(phrases)}")

    def _differing(
        self, aspect: Aspect, values: Mapping[int, Value | None], why_unknown: str
    ) -> dict[Value, list[int]]:
        """Group the ranks by value. Return nothing if all those that recorded it have the same."""
        known = {rank: value for rank, value in values.items() if value is not None}
        if len(known) == len(values):
            self._compared[aspect].append(self._name)
        else:
            self._unknowns.add(aspect, why_unknown)
        groups = _groups(known)
        return groups if len(groups) > 1 else {}

    def _difference(self, aspect: Aspect, groups: Mapping[Value, list[int]], detail: str) -> RankDifference:
        by_size = _by_size(groups)
        usual = by_size[0][0]
        odd = by_size[-1][0]
        code = self._outputs[odd].code
        entries = self._logs[odd][0], self._logs[usual][0]
        return RankDifference(
            aspect, self._name, list(groups.values()), detail, *entries, code[0] if len(code) == 1 else None
        )


def _first_difference(
    groups: Mapping[tuple[Value, ...], list[int]],
) -> tuple[int, dict[Value | None, list[int]]]:
    """Return the first position at which the lists differ, and which ranks have what there."""
    at, column = next((at, column) for at, column in enumerate(zip_longest(*groups)) if len(set(column)) > 1)
    by_rank = {rank: value for value, ranks in zip(column, groups.values(), strict=True) for rank in ranks}
    return at, _groups(dict(sorted(by_rank.items())))
