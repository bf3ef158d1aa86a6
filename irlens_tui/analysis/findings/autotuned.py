"""Makes the findings of a config that the autotuner rejected minor, since the job does not run that code."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

from irlens_tui.analysis.findings.finding import Finding
from irlens_tui.model.node import WINNER
from irlens_tui.model.records import TuningLog
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_remembered: WeakKeyDictionary[Workspace, tuple[object, set[Hashable]]] = WeakKeyDictionary()


def weigh_by_tuning(workspace: Workspace, finding: Finding) -> Finding:
    if finding.entry is None or not has_lost(workspace, finding.entry):
        return finding
    return finding._replace(severity="minor", message=f"{finding.message} This config lost the autotuning.")


def has_lost(workspace: Workspace, kernel: Entry) -> bool:
    """Say whether a kernel was only ever tried by the autotuner, which chose another."""
    launches, benchmarks = workspace.facts.launch_counts.get(kernel.node.key, (0, 0))
    siblings = kernel.parent.children if kernel.parent else ()
    if launches > benchmarks or WINNER in kernel.node.marks or len(siblings) < 2:
        return False
    # This spares reading the tunings, which can mean reading every launch.
    if benchmarks and any(WINNER in sibling.node.marks for sibling in siblings):
        return True
    return kernel.node.key in _losers(workspace)


def _losers(workspace: Workspace) -> set[Hashable]:
    version = workspace.facts.version
    known = _remembered.get(workspace)
    if known is None or known[0] != version:
        tunings = [tuning for log in workspace.facts.of(TuningLog) for tuning in log.read()]
        trials = [trial for tuning in tunings for trial in tuning.trials]
        winners = {trial.kernel for trial in trials if trial.winner}
        losers = {trial.kernel for trial in trials if trial.winner is False}
        known = _remembered[workspace] = (version, losers - winners)
    return known[1]
