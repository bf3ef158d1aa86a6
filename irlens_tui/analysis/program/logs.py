"""Finds the records about whole programs that lie below an entry."""

from typing import TypeVar

from irlens_tui.model.conditions import ConditionLog
from irlens_tui.model.node import RANK
from irlens_tui.model.program import BufferLog, CompileLog, FinalGraphs, FusionLog
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.workspace import Workspace

Log = TypeVar("Log", BufferLog, CompileLog, ConditionLog, FinalGraphs, FusionLog)


def logs_in(workspace: Workspace, kind: type[Log], top: Entry | None) -> list[tuple[Entry, Log]]:
    """List the latest record of a kind for each entry at or below `top`, rank by rank."""
    latest = {workspace.tree.get(log.node): log for log in workspace.facts.of(kind)}
    logs = [(entry, log) for entry, log in latest.items() if entry and is_within(entry, top)]
    return sorted(logs, key=lambda pair: rank_of(pair[0]) or 0)


def rank_of(entry: Entry) -> int | None:
    outermost = entry.lineage()[0].node
    return int(outermost.order) if outermost.family == RANK else None
