"""The autotune table: a row for each config that was tried."""

from collections.abc import Sequence
from functools import partial

from irlens_tui.analysis.autotune import TrialRow, trial_rows
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.wording import duration
from irlens_tui.report.page import Target
from irlens_tui.report.table import Column, Table, column, fields_of
from irlens_tui.views.targets import Compare, Lookup
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.workspace import Workspace

_FIELDS = ("name", "key", "config", "hash", "median_ms", "winner", "failed", "id", "tuning")
_CONFIG_COLUMNS = 120
_DERIVED = "Tunings without times are worked out from benchmark launches: the trace has no autotune events."
_EMPTY = Missing(
    "No autotuning was found here.",
    {"Triton": "Trace with TRITON_TRACE_LAUNCH=1, or cache it with TRITON_CACHE_AUTOTUNING=1."},
)


def _result(row: TrialRow) -> str:
    if row.winner:
        return "★ winner"
    return "failed" if row.failed else ""


def _against_winner(workspace: Workspace, rows: Sequence[TrialRow], row: TrialRow) -> Target:
    from irlens_tui.views.beside_winner import beside_winner  # What it imports would slow the start.

    if row.entry is None:
        raise NotRecorded("The input does not show which compilation is this config's")
    winner = next((other for other in rows if other.tuning == row.tuning and other.winner), None)
    if winner is None or winner is row or winner.entry is None:
        return Compare(row.entry, None)
    return Lookup(partial(beside_winner, workspace, row, winner))


def _constant_settings(rows: Sequence[TrialRow]) -> dict[int, set[str]]:
    """Map each tuning to the settings that all its configs share, such as `num_ctas: 1`."""
    constant: dict[int, set[str]] = {}
    for row in rows:
        settings = set((row.config or "").split(", "))
        constant[row.tuning] = constant.get(row.tuning, settings) & settings
    return constant


def _table(workspace: Workspace, request: Request) -> Table:
    rows = trial_rows(workspace)
    constant = _constant_settings(rows)

    def config(row: TrialRow) -> str:
        """Put the settings that vary first, since a narrow terminal cuts off the end."""
        settings = (row.config or "").split(", ")
        return ", ".join(sorted(settings, key=lambda setting: setting in constant[row.tuning]))

    columns = [
        column("#", "tuning"),
        Column("kernel", lambda row: row.name, max_width=32),
        column("median", "median_ms", lambda ms: duration(ms * 1000)),
        Column("result", _result),
        Column("config", config, max_width=_CONFIG_COLUMNS),
        Column("hash", lambda row: row.hash, lambda digest: digest[:8]),
        Column("key", lambda row: row.key),
    ]
    notes = [_DERIVED] if any(row.failed is None for row in rows) else []
    return Table(
        columns,
        rows,
        _EMPTY.explain(workspace),
        fields_of(*_FIELDS),
        notes=notes,
        target=partial(_against_winner, workspace, rows),
    )


VIEW = View(_table)
