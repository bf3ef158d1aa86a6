"""`gpu-idle`: a GPU that ran kernels for less than half of the profiled span."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.finding import Finder, Finding
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.model.records import GpuBusy
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_ENOUGH = 0.5


def _examine(workspace: Workspace, subject: Entry) -> Iterator[Finding]:
    names = {path: recording.name for recording in recordings_in(workspace.facts) for path in recording.paths}
    for gpu in workspace.facts.of(GpuBusy):
        if gpu.busy_us < _ENOUGH * gpu.span_us:
            message = (
                f"Kernels ran for {gpu.percent} of the time from the first to the last, so faster "
                "kernels would gain little. Look between them: at the host's time in the op table, at copies "
                "and synchronisations, and at whether the profile includes a warm-up."
            )
            device = f"{gpu.device} in {names[gpu.path]}" if names[gpu.path] else gpu.device
            yield Finding(None, device, "gpu-idle", message)


FINDER = Finder(lambda facts: facts.has(GpuBusy), _examine)
