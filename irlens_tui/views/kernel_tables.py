"""What the tables share that read each compiled kernel's code: lines, loops and shared memory."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic

from irlens_tui.analysis.changes import Change, Row
from irlens_tui.analysis.gpu.subjects import compiled_kernels, kernel_around
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.sequences import pair_by_key
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.progress import with_progress
from irlens_tui.report.page import Target
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.views.two_runs import by_run, go_to
from irlens_tui.views.view import Request
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.gpu.compiled import CompiledKernel

SELECT_A_KERNEL = "Select a compiled kernel, or one of its stages."


def kernel_or_entry(workspace: Workspace, entry: Entry) -> Entry:
    """Return what a tab that follows the selection is about."""
    return kernel_around(workspace, entry) or entry


def kernels_at(run: Workspace, top: Entry | None) -> list[Entry]:
    """List the kernel that `top` is part of, or else those below it."""
    if top and (around := kernel_around(run, top)):
        return [around]
    return [kernel for kernel in compiled_kernels(run) if is_within(kernel, top)]


def kernels_asked(run: Workspace, request: Request) -> list[Entry]:
    """List the kernels of a table. A tab shows only the selected one, since reading all may take long."""
    if request.entry and not kernel_around(run, request.entry):
        return []
    return kernels_at(run, request.entry or request.within)


@dataclass(frozen=True)
class KernelRows(Generic[Row]):
    """Reads one kind of row from kernels, and pairs those of two runs."""

    subject: str
    """What is unknown if a kernel cannot be read."""
    of_kernel: Callable[["CompiledKernel"], Iterable[Row]]
    figures: Sequence[str] = ()
    """The attributes of a row that two runs compare."""
    likeness: Sequence[Callable[[Row], Hashable]] = ()
    """The keys that pair a kernel's rows with those of its partner, the surest first."""

    def read(self, run: Workspace, kernels: Sequence[Entry], unknowns: Unknowns) -> Iterator[Row]:
        from irlens_tui.analysis.gpu.compiled import CompiledKernel  # Its patterns would slow the start.

        for entry in with_progress(kernels, "kernels"):
            try:
                yield from self.of_kernel(CompiledKernel(run, entry))
            except TraceError as error:
                unknowns.add(self.subject, str(error))

    def compare(self, runs: TwoRuns, request: Request) -> tuple[list[Change[Row]], list[str]]:
        """Pair the rows of each kernel with those of its partner. Return the caveats too."""
        rows: defaultdict[Entry, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
        unknowns = (Unknowns(), Unknowns())
        unread = set()
        for index, side in enumerate(runs.sides_of(request.entry or request.within)):
            if side is None:
                continue
            asked = Request(entry=side.top) if request.entry else Request(within=side.top)
            for kernel in with_progress(kernels_asked(side.workspace, asked), "kernels"):
                shown = runs.standing_for(kernel) or kernel
                known_before = len(unknowns[index])
                rows[shown][index].extend(self.read(side.workspace, [kernel], unknowns[index]))
                if len(unknowns[index]) > known_before:
                    unread.add(shown)
        changes = []
        for shown, sides in rows.items():
            for old, new in pair_by_key(*sides, *self.likeness).rows():
                changes.append(Change(old, new, shown, self._figures(old, new), shown not in unread))
        return changes, by_run(unknowns[0].sentences(), unknowns[1].sentences())

    def _figures(self, old: Row | None, new: Row | None) -> dict[str, tuple[float | None, float | None]]:
        return {name: (getattr(old, name, None), getattr(new, name, None)) for name in self.figures}


def stage_target(workspace: Workspace, kernel: Entry, stage: Hashable, line: int | None) -> Target:
    """Lead to a line of a kernel's stage, given by its key. In two runs, the kernel is that of one run."""

    def look_up() -> Target:
        run = next(run for run in workspace.runs() if run.tree.get(kernel.node.key) is kernel)
        entry = run.tree.locate(stage, kernel.node.key)
        if entry is None:
            raise NotRecorded("That stage is gone")
        target = go_to(workspace, entry, line)
        return target.find() if isinstance(target, Lookup) else GoTo(entry, line)

    return Lookup(look_up)
