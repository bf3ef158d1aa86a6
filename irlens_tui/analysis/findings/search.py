"""The findings at or below an entry, worked out on demand and remembered."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from irlens_tui.analysis.findings.finding import EVERY_RULE, Evidence, Finder, Finding
from irlens_tui.analysis.findings.registry import FINDERS
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.model.failure import report_failure
from irlens_tui.model.progress import with_progress
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

KERNELS_EXAMINED_UNASKED = 200
"""About a second of work. More wait until the user opens the tab."""

_Answers = tuple[Finding | Unknown, ...]
_remembered: WeakKeyDictionary[Workspace, dict[tuple[Finder, Entry], tuple[object, _Answers]]] = (
    WeakKeyDictionary()
)


class Findings(NamedTuple):
    findings: list[Finding]
    unknown: list[Unknown]


def can_have_findings(facts: Facts) -> bool:
    return any(finder.applies(facts) for finder in FINDERS)


def findings_in(workspace: Workspace, top: Entry | None = None) -> Findings:
    """At or below `top`; for two runs, those of the new one. Reads the input, so not for the UI thread."""
    if isinstance(workspace, TwoRuns):
        new = workspace.partners(top)[1] if top and top.parent else workspace.new.top
        if top and top.parent and new is None:
            return Findings([], [])
        return findings_in(workspace.new.workspace, new)
    if top is workspace.tree.root:
        top = None
    found = Findings([], [])
    for finder in FINDERS:
        subjects = finder.subjects(workspace) if finder.applies(workspace.facts) else ()
        related = [subject for subject in subjects if is_within(subject, top) or is_within(top, subject)]
        for subject in with_progress(related, "examined"):
            for answer in _answers(workspace, finder, subject):
                if not is_within(answer.entry, top):
                    continue
                if isinstance(answer, Finding):
                    found.findings.append(answer)
                else:
                    found.unknown.append(answer)
    return found


def entry_of(workspace: Workspace, finding: Finding, evidence: Evidence) -> Entry | None:
    """Where that evidence is in this workspace's tree. It may read the input."""
    if not isinstance(workspace, TwoRuns):
        return workspace.tree.locate(evidence.node, finding.entry.node.key if finding.entry else None)
    for side in (workspace.new, workspace.old):
        is_own = finding.entry is None or side.workspace.tree.get(finding.entry.node.key) is finding.entry
        if is_own and (entry := entry_of(side.workspace, finding, evidence)):
            return workspace.standing_for(entry)
    return None


def _answers(workspace: Workspace, finder: Finder, subject: Entry) -> _Answers:
    remembered = _remembered.setdefault(workspace, {})
    # A part changes with its node, or with its figures after a replay; the whole input, with any record.
    facts = workspace.facts
    version = (subject.node, facts.kernels.get(subject.node.key)) if subject.parent else facts.version
    known = remembered.get((finder, subject))
    if known is None or known[0] != version:
        try:
            answers = tuple(finder.examine(workspace, subject))
        except Exception as error:  # The other subjects still get their answers.
            about = subject if subject.parent else None
            answers = (Unknown(about, EVERY_RULE, report_failure(error, subject.id)),)
        known = remembered[finder, subject] = (version, answers)
    return known[1]
