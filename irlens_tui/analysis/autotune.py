"""The autotune table: a row for each config that was tried."""

from dataclasses import dataclass

from irlens_tui.model.records import TuningLog
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True, eq=False)
class TrialRow:
    name: str
    key: str | None
    tuning: int
    """Counts from 1, so that tunings with no recorded key can still be told apart."""
    config: str
    hash: str | None
    median_ms: float | None
    winner: bool | None
    failed: bool | None
    entry: Entry | None

    @property
    def id(self) -> str | None:
        return self.entry.id if self.entry else None


def trial_rows(workspace: Workspace) -> list[TrialRow]:
    rows = []
    tunings = (tuning for log in workspace.facts.of(TuningLog) for tuning in log.read())
    for number, tuning in enumerate(tunings, 1):
        for trial in tuning.trials:
            kernel = workspace.facts.kernels.get(trial.kernel)
            digest, entry = kernel.hash if kernel else None, workspace.tree.get(trial.kernel)
            outcome = (trial.median_ms, trial.winner, trial.failed)
            rows.append(TrialRow(tuning.name, tuning.key, number, trial.config, digest, *outcome, entry))
    return rows
