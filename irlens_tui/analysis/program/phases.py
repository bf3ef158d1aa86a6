"""Compile time as a tree of phases, and summed by phase."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from sys import intern
from weakref import WeakKeyDictionary

from irlens_tui.analysis.program.logs import rank_of
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.program import Span, TimeLog
from irlens_tui.model.progress import with_progress
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.workspace import Workspace


@dataclass(slots=True)
class Phase:
    name: str
    count: int = 0
    """Of its spans that ended. With none, its times are unknown."""
    self_us: float = 0
    total_us: float = 0
    incomplete: int = 0
    longest_us: float = -1
    longest_in: Entry | None = None
    """The compile of its longest span."""
    children: dict[str, Phase] = field(default_factory=dict)

    def child(self, name: str) -> Phase:
        return self.children.get(name) or self.children.setdefault(name, Phase(name))


@dataclass(slots=True)
class Totals:
    """Enough for one sentence, and small enough to remember for every compile."""

    total_us: float = 0
    self_us: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    incomplete: bool = False
    ranks: set[int] = field(default_factory=set)

    def add(self, outermost: Span, entry: Entry | None) -> None:
        self.total_us += outermost.duration_us or 0
        if entry and (rank := rank_of(entry)) is not None:
            self.ranks.add(rank)
        waiting = [outermost]
        while waiting:
            span = waiting.pop()
            waiting += span.children
            if span.duration_us is None:
                self.incomplete = True
            else:
                self.self_us[intern(span.name)] += _self_us(span)

    def include(self, other: Totals) -> None:
        self.total_us += other.total_us
        self.incomplete |= other.incomplete
        self.ranks |= other.ranks
        for name, spent in other.self_us.items():
            self.self_us[name] += spent


_remembered: WeakKeyDictionary[Workspace, dict[TimeLog, tuple[int, dict[Hashable, Totals]]]] = (
    WeakKeyDictionary()
)


@dataclass
class CompileTime:
    tree: Phase = field(default_factory=lambda: Phase(""))
    """Its children are the outermost phases."""
    by_name: Phase = field(default_factory=lambda: Phase(""))
    """Its children are all the phases, wherever they ran."""
    totals: Totals = field(default_factory=Totals)

    @property
    def phases(self) -> list[Phase]:
        """List the phases, the largest self time first."""
        return sorted(self.by_name.children.values(), key=lambda phase: -phase.self_us)


def compile_time(workspace: Workspace, top: Entry | None, unknowns: Unknowns) -> CompileTime:
    time = CompileTime()
    for log in with_progress(_logs_for(workspace, top), "logs"):
        with unknowns.reading(workspace, "compile time"):
            for key, span in log.read():
                entry = workspace.tree.get(key)
                if is_within(entry, top):
                    time.totals.add(span, entry)
                    _add(time, time.tree, span, entry, Counter())
    if unended := [phase.name for phase in time.phases if phase.incomplete]:
        reason = "The log was cut or damaged, or the job stopped there. What ended inside is counted."
        unknowns.add(f"time of the incomplete {', '.join(unended)}", reason)
    return time


def totals_in(workspace: Workspace, top: Entry | None) -> Totals:
    """Sum the compile time at or below `top`. Each log is read once, however often it is asked about."""
    totals = Totals()
    remembered = _remembered.setdefault(workspace, {})
    for log in with_progress(_logs_for(workspace, top), "logs"):
        version = workspace.tree.version if workspace.is_live() or workspace.is_reading() else -1
        if log not in remembered or remembered[log][0] != version:
            by_node: defaultdict[Hashable, Totals] = defaultdict(Totals)
            for key, span in log.read():
                by_node[key].add(span, workspace.tree.get(key))
            remembered[log] = version, by_node
        for key, node_totals in remembered[log][1].items():
            if is_within(workspace.tree.get(key), top):
                totals.include(node_totals)
    return totals


def _logs_for(workspace: Workspace, top: Entry | None) -> list[TimeLog]:
    rank = top.lineage()[0].node.key if top and top.parent else None
    return [log for log in workspace.facts.of(TimeLog) if None in (rank, log.rank) or log.rank == rank]


def _self_us(span: Span) -> float:
    return max(0, (span.duration_us or 0) - sum(child.duration_us or 0 for child in span.children))


def _add(time: CompileTime, parent: Phase, span: Span, entry: Entry | None, around: Counter[str]) -> None:
    in_tree = parent.child(span.name)
    summed = time.by_name.child(span.name)
    if span.duration_us is None:
        in_tree.incomplete += 1
        summed.incomplete += 1
        return
    for phase in (in_tree, summed):
        phase.count += 1
        phase.self_us += _self_us(span)
        if span.duration_us > phase.longest_us:
            phase.longest_us = span.duration_us
            phase.longest_in = entry
    in_tree.total_us += span.duration_us
    if not around[span.name]:  # A phase inside itself is already in the outer one's total.
        summed.total_us += span.duration_us
    around[span.name] += 1
    for child in span.children:
        _add(time, in_tree, child, entry, around)
    around[span.name] -= 1
