"""The findings that are new, and those that vanished, between two runs or two configs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from irlens_tui.analysis.findings.finding import EVERY_RULE, Finding
from irlens_tui.analysis.findings.search import Findings, findings_in
from irlens_tui.analysis.row_pairing import Presence, pair_rows
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns

# An edit above a finding moves its line, and another config may give it another cause.
_LIKENESS: Sequence[Callable[[Finding], Hashable]] = (
    lambda finding: (finding.rule, finding.message),
    lambda finding: (finding.rule, finding.line),
    lambda finding: (finding.rule, finding.cause),
    lambda finding: finding.rule,
)


class FindingChange(NamedTuple):
    finding: Finding
    status: Presence


def finding_changes(old: Findings, new: Findings) -> list[FindingChange]:
    """Between two versions of one thing."""
    changes = []
    for before, after in pair_rows(old.findings, new.findings, _LIKENESS):
        if before and after:
            changes.append(FindingChange(after, "paired"))
        elif after:
            changes.append(FindingChange(after, "unknown" if _is_unchecked(after, old) else "added"))
        elif before:
            changes.append(FindingChange(before, "unknown" if _is_unchecked(before, new) else "removed"))
    return changes


def _is_unchecked(finding: Finding, other: Findings) -> bool:
    return any(unknown.subject in (finding.rule, EVERY_RULE) for unknown in other.unknown)


def changes_between(runs: TwoRuns) -> tuple[list[FindingChange], list[Unknown]]:
    """Each kernel or compile is compared with its partner."""
    sides: defaultdict[Entry | None, tuple[Findings, Findings]] = defaultdict(
        lambda: (Findings([], []), Findings([], []))
    )
    unchecked = []
    for index, side in enumerate((runs.old, runs.new)):
        found = findings_in(side.workspace, side.top)
        unchecked += found.unknown
        for finding in found.findings:
            sides[finding.entry and runs.standing_for(finding.entry)][index].findings.append(finding)
        for unknown in found.unknown:
            sides[unknown.entry and runs.standing_for(unknown.entry)][index].unknown.append(unknown)
    return [change for old, new in sides.values() for change in finding_changes(old, new)], unchecked
