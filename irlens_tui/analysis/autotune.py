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
            rows.append(
                TrialRow(
                    name=tuning.name,
                    key=tuning.key,
                    tuning=number,
                    config=trial.config,
                    hash=kernel.hash if kernel else None,
                    median_ms=trial.median_ms,
                    winner=trial.winner,
                    failed=trial.failed,
                    entry=workspace.tree.get(trial.kernel),
                )
            )
    return rows
