"""The tabs, in their order and with their digits. A new one is a module, and a line at the end."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from irlens_tui.analysis.findings.ranks import has_several_ranks
from irlens_tui.analysis.findings.search import can_have_findings
from irlens_tui.analysis.gpu.subjects import has_compiled_kernels
from irlens_tui.model.gpu_time import GpuTime
from irlens_tui.model.program import BufferLog, Communicates, FinalGraphs, FusionLog, HasCompiles, TimeLog
from irlens_tui.model.records import KernelLog, KernelRun, OpLog, TuningLog
from irlens_tui.views.view import View
from irlens_tui.workspace.facts import Facts


class Tab(NamedTuple):
    """What must be known of a view before it is opened. Importing them all would slow the start."""

    name: str
    module: str
    """The module in this package that defines the `VIEW`."""
    has_rows: Callable[[Facts], bool]
    """Must be quick. A tab without rows is left out, and an input with no tree opens on the first with."""

    @property
    def view(self) -> View:
        view: View = import_module(f"irlens_tui.views.{self.module}").VIEW
        return view


def _has_kernels(facts: Facts) -> bool:
    return bool(facts.kernels) or facts.has(KernelRun) or facts.has(KernelLog)


def _has_tunings(facts: Facts) -> bool:
    """Say whether the tunings are worth reading: some were recorded, or a kernel has a second variant."""
    if not facts.has(TuningLog):
        return False
    if any(log.has_tunings for log in facts.of(TuningLog)):
        return True
    kernels = list(facts.kernels.values())
    return len({kernel.name for kernel in kernels}) < len(kernels)


TABS = [
    Tab("kernels", "kernels", _has_kernels),
    Tab("launches", "launches", lambda facts: bool(facts.launch_counts)),
    Tab("autotune", "autotune", _has_tunings),
    Tab("ops", "ops", lambda facts: facts.has(OpLog)),
    Tab("details", "details", lambda facts: True),
    Tab("problems", "problems", lambda facts: facts.problem_count > 0),
    Tab("findings", "findings", can_have_findings),
    Tab("lines", "lines", has_compiled_kernels),
    Tab("memory", "memory", lambda facts: facts.has(BufferLog) or has_compiled_kernels(facts)),
    Tab("collectives", "collectives", lambda facts: facts.has(Communicates)),
    Tab("ranks", "ranks", has_several_ranks),
    Tab("compiles", "compiles", lambda facts: facts.has(HasCompiles) or has_compiled_kernels(facts)),
    Tab("time", "compile_time", lambda facts: facts.has(TimeLog)),
    Tab("fusions", "fusions", lambda facts: facts.has(FusionLog)),
    Tab("outline", "outline", lambda facts: facts.has(FinalGraphs)),
    Tab("steps", "steps", lambda facts: facts.has(GpuTime)),
    Tab("loops", "loops", has_compiled_kernels),
]


def tab_named(name: str) -> Tab:
    return next(tab for tab in TABS if tab.name == name)
