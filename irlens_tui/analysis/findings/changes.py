"""The findings that are new, and those that vanished, between two runs or two configs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from irlens_tui.analysis.changes import Change
from irlens_tui.analysis.findings.finding import EVERY_RULE, Finding
from irlens_tui.analysis.findings.search import Findings, findings_in
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.diff.sequences import pair_by_key
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns

# An edit above a finding moves its line, and another config may give it another cause.
_LIKENESS: Sequence[Callable[[Finding], Hashable]] = (
    lambda finding: (finding.rule, finding.message),
    lambda finding: (finding.rule, finding.line),
    lambda finding: (finding.rule, finding.cause),
    lambda finding: finding.rule,
)


def finding_changes(old: Findings, new: Findings, entry: Entry | None = None) -> list[Change[Finding]]:
    """Compare the findings of two versions of one kernel or compile."""
    pairing = pair_by_key(old.findings, new.findings, *_LIKENESS)
    return [
        *(Change(before, after, entry) for before, after in pairing.pairs),
        *(Change(gone, None, entry, is_known=not _is_unchecked(gone, new)) for gone in pairing.old_only),
        *(Change(None, added, entry, is_known=not _is_unchecked(added, old)) for added in pairing.new_only),
    ]


def _is_unchecked(finding: Finding, other: Findings) -> bool:
    return any(unknown.subject in (finding.rule, EVERY_RULE) for unknown in other.unknown)


def changes_between(runs: TwoRuns) -> tuple[list[Change[Finding]], list[Unknown]]:
    """Compare the findings of each kernel or compile with those of its partner."""
    sides: defaultdict[Entry | None, tuple[Findings, Findings]] = defaultdict(
        lambda: (Findings([], []), Findings([], []))
    )
    unchecked = []
    for index, side in enumerate((runs.old, runs.new)):
        answers = findings_in(side.workspace, side.top)
        unchecked += answers.unknown
        for finding in answers.findings:
            sides[finding.entry and runs.standing_for(finding.entry)][index].findings.append(finding)
        for unknown in answers.unknown:
            sides[unknown.entry and runs.standing_for(unknown.entry)][index].unknown.append(unknown)
    changes = []
    for entry, (old, new) in sides.items():
        changes += finding_changes(old, new, entry)
    return changes, unchecked
