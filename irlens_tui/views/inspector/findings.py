"""The findings on a line, and the others of its kernel or compile."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.finding import Finding
from irlens_tui.analysis.findings.search import can_have_findings, findings_in
from irlens_tui.analysis.gpu.subjects import in_own_run, kernel_around
from irlens_tui.analysis.navigation import owner_of
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.stack import best_frame
from irlens_tui.model.wording import plural
from irlens_tui.report.page import FINDING_MARK, Section, paragraph
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.workspace.tree import Entry


def _describe(line: CursorLine) -> Answer | None:
    run, step = in_own_run(line.workspace, line.entry)
    owner = kernel_around(run, step) or owner_of(step)
    if owner is None or not can_have_findings(run.facts):
        return None
    findings, unknown = findings_in(run, owner)
    if not (findings or unknown):
        return None
    here = [finding for finding in findings if _is_on_line(finding, step, line)]
    elsewhere = [finding for finding in findings if finding not in here]
    clauses = []
    if elsewhere:
        clauses.append(f"{len(elsewhere)} elsewhere")
    if unknown:
        clauses.append(f"{plural(len({each.subject for each in unknown}), 'rule')} could not be checked")

    def rows() -> Iterator[Section]:
        from irlens_tui.views.findings import SEVERITY_COLOURS, evidence_target  # It is slow to import.

        for finding in [*here, *elsewhere]:
            label = (
                f"{finding.severity} {finding.rule}  ",
                SEVERITY_COLOURS[finding.severity] if finding in here else "faint",
            )
            target = evidence_target(line.workspace, finding)
            yield Section([label, (finding.message, "")], target=target, wraps=True)
        yield from (paragraph(note, "faint") for note in Unknowns(unknown).sentences())

    summary = [(f"{FINDING_MARK} {finding.message}  ", "warning") for finding in here if finding.matters]
    summary += [(f"minor: {finding.message}  ", "faint") for finding in here if not finding.matters]
    return Answer([*summary, ("; ".join(clauses), "faint")], rows)


def _is_on_line(finding: Finding, step: Entry, line: CursorLine) -> bool:
    """Say whether the line is the finding's evidence, or comes from the Python line that it is about."""
    frame = best_frame(line.document.frames(line.statement))
    if frame and finding.line and (frame.file, frame.line) == (finding.file, finding.line):
        return True
    return any((each.node, each.line) == (step.node.key, line.number) for each in finding.evidence)


TOPIC = Topic("Findings", _describe, is_slow=True)
