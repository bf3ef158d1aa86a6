"""The autotune table: a row for each config that was tried."""

from irlens_tui.analysis.autotune import TrialRow, trial_rows
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.records import TuningLog
from irlens_tui.report.table import Column, Table, column, fields_of
from irlens_tui.report.wording import duration
from irlens_tui.views.targets import Compare
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.workspace import Workspace

_FIELDS = ("name", "key", "config", "hash", "median_ms", "winner", "failed", "id", "tuning")
_DERIVED = "Tunings without times are worked out from benchmark launches: the trace has no autotune events."
_EMPTY = "No autotuning was recorded: that takes a Triton trace with autotune events or benchmark launches."


def _result(row: TrialRow) -> str:
    if row.winner:
        return "★ winner"
    return "failed" if row.failed else ""


def _against_winner(row: TrialRow) -> Compare:
    if row.entry is None:
        raise NotRecorded("This config has no recorded compilation")
    return Compare(row.entry, None if row.winner else row.winning_entry)


def _table(workspace: Workspace, request: Request) -> Table:
    rows = trial_rows(workspace)
    columns = [
        column("#", "tuning"),
        Column("kernel", lambda row: row.name, max_width=32),
        Column("key", lambda row: row.key, max_width=36),
        column("median", "median_ms", lambda ms: duration(ms * 1000)),
        Column("result", _result),
        Column("hash", lambda row: row.hash, lambda digest: digest[:8]),
        Column("config", lambda row: row.config),
    ]
    notes = [_DERIVED] if any(row.failed is None for row in rows) else []
    return Table(columns, rows, _EMPTY, fields_of(*_FIELDS), notes, _against_winner)


def _has_rows(facts: Facts) -> bool:
    """Only a second variant of a kernel's name makes it worth reading the tunings."""
    if not facts.has(TuningLog):
        return False
    kernels = list(facts.kernels.values())
    return len({kernel.name for kernel in kernels}) < len(kernels)


VIEW = View("autotune", _table, has_rows=_has_rows)
