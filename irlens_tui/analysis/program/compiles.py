"""All the compiles of a run, and those that have the same reason to recompile or to break."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from irlens_tui.analysis.program.logs import logs_in
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.program import CompileLog, CompileSummary, Reason
from irlens_tui.model.progress import with_progress
from irlens_tui.model.stack import Frame
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_NO_METRICS = "No metrics were logged. torch.compile writes them to TORCH_TRACE=dir when a compile ends."
_NO_GUARD = "No failed guard was logged; record with TORCH_LOGS=recompiles or TORCH_TRACE=dir."
# The `0/1: ` before a failed guard.
_EARLIER_COMPILE = re.compile(r"^[!\d/]+: ")
_OBJECT_ID = re.compile(r"(?<=, )\d{7,}(?=\)(?:, type=|$))|(?<= at )0x[0-9a-fA-F]+")
"""`___check_obj_id(fn.__code__, 140607867775696), type=<class 'code'>`"""
_GUARDED_VALUE = re.compile(
    r"(?:(?<=expected )|(?<=actual ))[A-Z]\w*"
    r"|(?:(?<=expected )|(?<=actual )|(?<=[=<>] )|(?<=, ))(?:-?\d[\d.e+-]*|'[^']*')"
)
"""The values in `expected Float, actual Double`, `expected 4, actual 8` and `name == 'a'`."""


class Compile(NamedTuple):
    entry: Entry
    summary: CompileSummary
    same_code_as: Entry | None = None
    """For a kernel, the first compilation that gave the same machine code."""


class Cause(NamedTuple):
    """One reason, with every compile that gave it. The first is the earliest."""

    occurrences: list[tuple[Compile, Reason]]

    @property
    def compile(self) -> Compile:
        return self.occurrences[0][0]

    @property
    def reason(self) -> Reason:
        return self.occurrences[0][1]


def compiles_in(workspace: Workspace, top: Entry | None, unknowns: Unknowns) -> list[Compile]:
    compiles = []
    for entry, log in with_progress(logs_in(workspace, CompileLog, top), "compiles"):
        if log.summary is None:
            continue
        with unknowns.reading(workspace, "a compile"):
            summary = log.summary()
            compiles.append(Compile(entry, summary))
            if summary.total_us is None and summary.failure is None:
                unknowns.add("time and failure", _NO_METRICS)
            if summary.is_recompile and summary.recompile is None:
                unknowns.add("why it recompiled", _NO_GUARD)
            if summary.breaks_unknown:
                unknowns.add("graph breaks", summary.breaks_unknown)
    return compiles


def graph_breaks(compiles: Sequence[Compile]) -> list[Cause]:
    """Group equal breaks. One deep in calls is met again in each caller's compile, and in each recompile."""
    breaks = [(compiled, reason) for compiled in compiles for reason in compiled.summary.breaks]
    # Stderr gives the user's stack only the first time, so a repeat has just the library's line.
    callers: dict[Hashable, Frame | None] = {
        (reason.text, reason.inside): reason.place for _, reason in reversed(breaks) if reason.inside
    }
    return _grouped(
        ((reason.text, callers.get((reason.text, reason.place), reason.place)), compiled, reason)
        for compiled, reason in breaks
    )


def recompiles(compiles: Sequence[Compile]) -> list[Cause]:
    """Group the recompiles by function and guard, whatever values the guard saw."""
    reasons = ((compiled, compiled.summary.recompile) for compiled in compiles)
    return _grouped(
        (
            (compiled.summary.function, reason.place, _GUARDED_VALUE.sub("", guard_of(reason))),
            compiled,
            reason,
        )
        for compiled, reason in reasons
        if reason
    )


def guard_of(reason: Reason) -> str:
    return without_run_details(reason.text)


def without_run_details(guard: str) -> str:
    """Drop a guard's compile id and object addresses, which differ between equal runs."""
    return _OBJECT_ID.sub("…", _EARLIER_COMPILE.sub("", guard))


def _grouped(keyed: Iterable[tuple[Hashable, Compile, Reason]]) -> list[Cause]:
    groups: defaultdict[Hashable, list[tuple[Compile, Reason]]] = defaultdict(list)
    for key, compiled, reason in keyed:
        groups[key].append((compiled, reason))
    return [Cause(group) for group in groups.values()]
