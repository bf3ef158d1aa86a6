"""Where two runs first differ, for each kernel, compile or module."""

from collections.abc import Iterator

from irlens_tui.analysis.run_changes import DIFFERENT, Difference, StepChange, differences
from irlens_tui.analysis.uncompared import Uncompared
from irlens_tui.report.page import Section, paragraph, text_line
from irlens_tui.report.verdict import brief
from irlens_tui.report.wording import plural
from irlens_tui.views.rewrites import heading_parts
from irlens_tui.views.targets import GoTo, Listing
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_OPS_LISTED = 12
_REWRITES_LISTED = 6
_NOT_IN_BOTH = "Its text is missing or damaged in one of the runs."


def overview(runs: Workspace) -> Listing:
    assert isinstance(runs, TwoRuns)
    return Listing(f"{runs.old.title} → {runs.new.title}", lambda: _sections(runs), tall=True)


def _sections(runs: TwoRuns) -> Iterator[Section]:
    labels, equal = Labels(), []
    uncompared = Uncompared()
    for found in differences(runs):
        for entry in found.uncompared:
            uncompared.add(entry, entry.node.note or _NOT_IN_BOTH)
        path = labels.title(found.entry)
        if found.status in DIFFERENT:
            yield _difference(path, found)
        else:
            parts = [(path, ""), (f"  {found.status}", "faint")]
            equal.append(Section(parts, target=GoTo(found.entry, other_run=True)))
    yield Section([(f"{len(equal)} with no difference found", "faint")], equal, open=len(equal) < 10)
    if uncompared:
        yield paragraph(uncompared.sentence(), "warning")


def _difference(path: str, found: Difference) -> Section:
    steps = [_step(step) for step in found.steps]
    first = found.steps[0].entry if steps else found.entry
    said = f"parts at {first.label}; {plural(len(steps), 'step')} in all" if steps else found.status
    return Section([(path, "title"), (f"  {said}", "warning")], steps, True, GoTo(first, other_run=True))


def _step(step: StepChange) -> Section:
    ops = [f"{op} {old} → {new}" for op, (old, new) in step.ops.items()]
    if len(ops) > _OPS_LISTED:
        ops[_OPS_LISTED:] = [f"{len(ops) - _OPS_LISTED} more"]
    rewrites = [Section(heading_parts(heading, len(step.rewrites[0].times))) for heading in step.rewrites]
    below, rarer = rewrites[:_REWRITES_LISTED], rewrites[_REWRITES_LISTED:]
    if rarer:
        below.append(Section([(plural(len(rarer), "more rewrite"), "faint")], rarer))
    if ops:
        below.append(paragraph(", ".join(ops)))
    below += [text_line(line, "plus" if line[0] == "+" else "minus") for line in step.definitions]
    parts = [(step.entry.label, "accent"), (f"  {brief(step.counts)}", "")]
    return Section(parts, below, True, GoTo(step.entry, other_run=True))
