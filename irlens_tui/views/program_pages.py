"""What the views about a whole program share: from an entry to its runs and back, and some wording."""

from collections.abc import Sequence

from irlens_tui.report.page import Target
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace


def sides_of(runs: TwoRuns, top: Entry | None) -> list[Side | None]:
    """The part of each run that an entry stands for. None for a run that lacks it."""
    if top is None or top.parent is None:
        return [runs.old, runs.new]
    parts = zip((runs.old, runs.new), runs.partners(top), strict=True)
    return [Side(side.workspace, part) if part else None for side, part in parts]


def go_to(workspace: Workspace, entry: Entry, line: int | None = None) -> Target:
    """`entry` is one of a single run, also if the workspace has two."""
    if not isinstance(workspace, TwoRuns):
        return GoTo(entry, line)

    def look_up() -> Target:
        shown = workspace.standing_for(entry) or workspace.tree.root.children[0]
        return GoTo(shown, line, on_new=workspace.partners(shown)[1] is entry, other_run=True)

    return Lookup(look_up)


def with_marks(name: str, entry: Entry) -> str:
    """They tell the runs of one folder apart: `1 jit_step [run2]`."""
    marks = " ".join(mark for above in entry.lineage() for mark in above.node.marks)
    return f"{name} [{marks}]" if marks else name


def so_far(workspace: Workspace, entry: Entry) -> str:
    """Ends a headline that leaves out ranks."""
    return " (ranks read so far)" if entry.parent is None and workspace.unread_ranks() else ""


def by_run(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The caveats of two runs, each saying which run it is about."""
    return [
        *(f"Both runs: {caveat}" for caveat in old if caveat in new),
        *(f"Old run: {caveat}" for caveat in old if caveat not in new),
        *(f"New run: {caveat}" for caveat in new if caveat not in old),
    ]
