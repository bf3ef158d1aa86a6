"""The finders. A rule about a whole program is a module and a line here."""

from collections.abc import Iterable

from irlens_tui.analysis.findings import compiles, gpu_idle, ranks
from irlens_tui.analysis.findings.finding import Finder, Finding
from irlens_tui.analysis.gpu.subjects import compiled_kernels, has_compiled_kernels
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


def _examine_kernel(workspace: Workspace, entry: Entry) -> Iterable[Finding | Unknown]:
    from irlens_tui.analysis.findings.kernels import examine  # Its patterns would slow the start.

    return examine(workspace, entry)


FINDERS = [
    Finder(has_compiled_kernels, _examine_kernel, compiled_kernels),
    ranks.FINDER,
    compiles.FINDER,
    gpu_idle.FINDER,
]
