"""The pairs of ops that Inductor would not fuse, with its reasons."""

from typing import NamedTuple

from irlens_tui.analysis.program.logs import logs_in
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.program import FusionLog, FusionRefusal
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.workspace import Workspace


class Unfused(NamedTuple):
    entry: Entry
    """The compile."""
    refusal: FusionRefusal


def unfused_in(workspace: Workspace, top: Entry | None, unknowns: Unknowns) -> list[Unfused]:
    rows = []
    for entry, log in logs_in(workspace, FusionLog, top):
        with unknowns.reading(workspace, "fusions"):
            report = log.read()
            rows += [Unfused(entry, refusal) for refusal in report.refusals]
            if not report.is_whole:
                unknowns.add("fusions", "The log ends before Inductor's last round of fusing.")
    return rows


def refusals_of_op(workspace: Workspace, step: Entry, name: str) -> list[FusionRefusal]:
    """List the refusals that concern a node of a final graph, which is what Inductor schedules."""
    return [
        refusal
        for entry, log in logs_in(workspace, FusionLog, None)
        if is_within(step, entry)
        for refusal in log.read().refusals
        if refusal.graph == step.node.key and name in (*refusal.first_ops, *refusal.second_ops)
    ]
