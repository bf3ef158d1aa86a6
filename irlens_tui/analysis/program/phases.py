"""Compile time as a tree of phases, and summed by phase."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from irlens_tui.analysis.program.logs import Gaps, is_within, rank_of
from irlens_tui.model.program import Span, TimeLog
from irlens_tui.model.progress import with_progress
from irlens_tui.workspace.tree import Entry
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


@dataclass
class CompileTime:
    tree: Phase = field(default_factory=lambda: Phase(""))
    """Its children are the outermost phases."""
    by_name: Phase = field(default_factory=lambda: Phase(""))
    """Its children are all the phases, wherever they ran."""
    ranks: set[int | None] = field(default_factory=set)

    @property
    def total_us(self) -> float:
        return sum(phase.total_us for phase in self.tree.children.values())

    @property
    def phases(self) -> list[Phase]:
        """The largest self time first."""
        return sorted(self.by_name.children.values(), key=lambda phase: -phase.self_us)


def compile_time(workspace: Workspace, top: Entry | None, gaps: Gaps) -> CompileTime:
    time = CompileTime()
    rank = top.lineage()[0].node.key if top and top.parent else None
    logs = [log for log in workspace.facts.of(TimeLog) if None in (rank, log.rank) or log.rank == rank]
    for log in with_progress(logs, "logs"):
        with gaps.reading("compile time"):
            for key, span in log.read():
                entry = workspace.tree.get(key)
                if is_within(entry, top):
                    time.ranks.add(rank_of(entry) if entry else None)
                    _add(time, time.tree, span, entry, Counter())
    if unended := [phase.name for phase in time.phases if phase.incomplete]:
        reason = "The log was cut or damaged, or the job stopped there. What ended inside is counted."
        gaps.add(f"time of the incomplete {', '.join(unended)}", reason)
    return time


def _add(time: CompileTime, parent: Phase, span: Span, entry: Entry | None, around: Counter[str]) -> None:
    in_tree, summed = parent.child(span.name), time.by_name.child(span.name)
    if span.duration_us is None:
        in_tree.incomplete += 1
        summed.incomplete += 1
        return
    inside = sum(child.duration_us or 0 for child in span.children)
    for phase in (in_tree, summed):
        phase.count += 1
        phase.self_us += max(0, span.duration_us - inside)
        if span.duration_us > phase.longest_us:
            phase.longest_us, phase.longest_in = span.duration_us, entry
    in_tree.total_us += span.duration_us
    if not around[span.name]:  # A phase inside itself is already in the outer one's total.
        summed.total_us += span.duration_us
    around[span.name] += 1
    for child in span.children:
        _add(time, in_tree, child, entry, around)
    around[span.name] -= 1
