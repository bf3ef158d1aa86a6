"""Two runs: how each kernel, compile or module ends, and where it first differs."""

import time
from collections.abc import Iterator, Mapping, Sequence

from irlens_tui.analysis.run_changes import Difference, StepChange, differences
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.result import DIFFERENT
from irlens_tui.model.wording import first_few, plural
from irlens_tui.report.page import Section, paragraph, text_line, titled
from irlens_tui.report.verdict import brief
from irlens_tui.views.rewrites import heading_parts
from irlens_tui.views.targets import GoTo
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns

_OPS_LISTED = 12
_REWRITES_LISTED = 6
_RESULTS_LISTED = 8
_SECONDS_BETWEEN_VERSIONS = 0.2
_NOT_IN_BOTH = "Its text is missing or damaged in one of the runs."


def results_and_first_differences(runs: TwoRuns, top: Entry) -> Iterator[tuple[list[Section], list[Section]]]:
    labels, made_at = Labels(), 0.0
    found: list[Difference] = []
    for difference in differences(runs, top if top.parent else None):
        if difference.is_update:
            found.pop()
        found.append(difference)
        is_first_news = len(found) <= _RESULTS_LISTED and difference.status in DIFFERENT
        if is_first_news or time.monotonic() - made_at > _SECONDS_BETWEEN_VERSIONS:
            yield _blocks(labels, found, " so far")
            made_at = time.monotonic()
    yield _blocks(labels, found, "")


def _blocks(labels: Labels, found: Sequence[Difference], so_far: str) -> tuple[list[Section], list[Section]]:
    differing = [each for each in found if each.status in DIFFERENT]
    uncompared = Unknowns()
    for entry in (entry for each in found for entry in each.uncompared):
        uncompared.add_step(entry, entry.node.note or _NOT_IN_BOTH)
    results = [_result(labels.title(each.entry), each) for each in differing]
    if len(results) > _RESULTS_LISTED:
        more = results[_RESULTS_LISTED:]
        results[_RESULTS_LISTED:] = [Section([(f"{len(more):,} more", "faint")], more, name="more results")]
    equal = [
        Section(
            [(labels.title(e.entry), ""), (f"  {e.status}", "faint")], target=GoTo(e.entry, other_run=True)
        )
        for e in found
        if e.status not in DIFFERENT
    ]
    if equal:
        results.append(
            Section([(f"{len(equal):,} with no difference found{so_far}", "faint")], equal, name="equal")
        )
    if uncompared:
        results.append(paragraph(uncompared.summary(), "warning"))
    first_differences = [
        _first_difference(labels.title(each.entry), each) for each in differing if each.steps
    ]
    return titled("End result", results), titled("Where they first differ", first_differences)


def _result(path: str, found: Difference) -> Section:
    """Its own row leads to the first difference, which is the cause of the rest."""
    target = GoTo(found.steps[0].entry if found.steps else found.entry, other_run=True)
    if not found.steps:
        return Section([(path, "title"), (f"  {found.status}", "warning")], target=target)
    below = [_end(end, found.entry) for end in found.ends] or [text_line("comparing its result…", "faint")]
    return Section([(path, "title")], below, open=True, target=target)


def _end(end: StepChange, subject: Entry) -> Section:
    verdicts = {"same": "the same", "cosmetic": "the same", "unknown": "not compared"}
    lineage = end.entry.lineage()
    name = " ▸ ".join(entry.label for entry in lineage[lineage.index(subject) + 1 :] or lineage[-1:])
    target = GoTo(end.entry, other_run=True)
    ops = [Section([(_ops(end.ops), "")], target=target, wraps=True)] if end.ops else []
    said = verdicts.get(end.counts.status) or brief(end.counts)
    return Section([(name, "accent"), (f"  {said}", "warning")], ops, open=True, target=target)


def _first_difference(path: str, found: Difference) -> Section:
    first, *later = found.steps
    rows, carried, before = [_step(first, first.ops)], [], _gaps(first)
    for step in later:
        gaps = _gaps(step)
        news = {op: step.ops[op] for op in gaps if gaps[op] != before.get(op)}
        if news or step.counts.status != "changed":
            rows.append(_step(step._replace(definitions=()), news))
        else:
            carried.append(_step(step._replace(definitions=()), {}))
        before = gaps
    if carried:
        said = f"{plural(len(carried), 'later step')} with no new difference in ops"
        rows.append(Section([(said, "faint")], carried, name=f"carried {path}"))
    if found.source:
        rows.insert(0, _step(found.source, {}))
    cause = (found.source or first).entry
    said = f"first differs in {cause.label}"
    return Section(
        [(path, "title"), (f"  {said}", "warning")], rows, open=True, target=GoTo(cause, other_run=True)
    )


def _gaps(step: StepChange) -> dict[str, int]:
    return {op: new - old for op, (old, new) in step.ops.items()}


def _ops(ops: Mapping[str, tuple[int, int]]) -> str:
    return first_few([f"{op} {old} → {new}" for op, (old, new) in ops.items()], _OPS_LISTED)


def _step(step: StepChange, ops: Mapping[str, tuple[int, int]]) -> Section:
    target = GoTo(step.entry, other_run=True)
    width = len(step.rewrites[0].times) if step.rewrites else 0
    rewrites = [Section(heading_parts(heading, width), target=target) for heading in step.rewrites]
    below, rarer = rewrites[:_REWRITES_LISTED], rewrites[_REWRITES_LISTED:]
    if rarer:
        below.append(Section([(plural(len(rarer), "more rewrite"), "faint")], rarer))
    if ops:
        below.append(Section([(_ops(ops), "")], target=target, wraps=True))
    below += [text_line(line, "plus" if line[0] == "+" else "minus") for line in step.definitions]
    return Section(
        [(step.entry.label, "accent"), (f"  {brief(step.counts)}", "")], below, open=True, target=target
    )
