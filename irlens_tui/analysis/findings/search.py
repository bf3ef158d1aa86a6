"""The findings at or below an entry, worked out on demand and remembered."""

from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from irlens_tui.analysis.findings import compiles, gpu_time, ranks, recompiles
from irlens_tui.analysis.findings.autotuned import weigh_by_tuning
from irlens_tui.analysis.findings.finding import EVERY_RULE, Evidence, Finder, Finding
from irlens_tui.analysis.gpu.subjects import compiled_kernels, has_compiled_kernels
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


def _examine_kernel(workspace: Workspace, entry: Entry) -> Iterable[Finding | Unknown]:
    from irlens_tui.analysis.findings.kernels import examine  # Its patterns would slow the start.

    return examine(workspace, entry)


FINDERS = [
    Finder(has_compiled_kernels, _examine_kernel, compiled_kernels, revise=weigh_by_tuning),
    recompiles.FINDER,
    ranks.FINDER,
    compiles.FINDER,
    gpu_time.FINDER,
]
"""A rule about a whole program is a module and a line here."""


class Findings(NamedTuple):
    findings: list[Finding]
    unknown: list[Unknown]


def can_have_findings(facts: Facts) -> bool:
    return any(finder.applies(facts) for finder in FINDERS)


def findings_in(workspace: Workspace, top: Entry | None = None) -> Findings:
    """Find what is wrong at or below `top`; for two runs, in the new one.

    This reads the input, so it is not for the UI thread.
    """
    if isinstance(workspace, TwoRuns):
        new = workspace.partners(top)[1] if top and top.parent else workspace.new.top
        if top and top.parent and new is None:
            return Findings([], [])
        return findings_in(workspace.new.workspace, new)
    if top is workspace.tree.root:
        top = None
    collected = Findings([], [])
    for finder in FINDERS:
        subjects = finder.subjects(workspace, top) if finder.applies(workspace.facts) else ()
        related = [
            subject
            for subject in subjects
            if is_within(subject, top) or (finder.looks_below and is_within(top, subject))
        ]
        for subject in with_progress(related, "examined"):
            for answer in _answers(workspace, finder, subject):
                if not is_within(answer.entry, top):
                    continue
                if isinstance(answer, Finding):
                    collected.findings.append(finder.revise(workspace, answer))
                else:
                    collected.unknown.append(answer)
    return collected


def entry_of(workspace: Workspace, finding: Finding, evidence: Evidence) -> Entry | None:
    """Find the entry that shows the evidence in this workspace's tree. This may read the input."""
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
    version: object = facts.version
    if subject.parent:
        parts = [subject] if finder.looks_below else subject.children
        version = [(part.node, part.revision, facts.kernels.get(part.node.key)) for part in parts]
    known = remembered.get((finder, subject))
    if known is None or known[0] != version:
        try:
            answers = tuple(finder.examine(workspace, subject))
        except Exception as error:  # The other subjects still get their answers.
            about = subject if subject.parent else None
            answers = (Unknown(about, EVERY_RULE, report_failure(error, subject.id)),)
        known = remembered[finder, subject] = (version, answers)
    return known[1]
