"""The steps of each kernel, compile or module that differ between two runs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from irlens_tui.diff.comparison import count_texts
from irlens_tui.diff.result import DIFFERENT, Counts, Status, worst
from irlens_tui.diff.rewrites.grouping import find_rewrites
from irlens_tui.diff.rewrites.wording import Heading, heading
from irlens_tui.diff.summary import changed_definitions
from irlens_tui.model.node import RANK
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns


class StepChange(NamedTuple):
    entry: Entry
    counts: Counts
    ops: Mapping[str, tuple[int, int]]
    definitions: tuple[str, ...]
    rewrites: tuple[Heading, ...]
    """Only the step where the runs part has them, since later ones repeat its difference."""


class Difference(NamedTuple):
    """A kernel, compile or module, and those of its steps that differ. The first is where the runs part."""

    entry: Entry
    status: Status
    steps: Sequence[StepChange]
    uncompared: Sequence[Entry]
    ends: Sequence[StepChange]
    """Its results, once they have been compared."""
    is_update: bool
    """It takes the place of the one yielded before it."""
    source: StepChange | None
    """The edit to its source, if there is one and a step differs."""


def differences(runs: TwoRuns, top: Entry | None = None) -> Iterator[Difference]:
    """Yield each kernel, compile or module as soon as it differs, again with its result, and last in full."""
    for subject, group in groupby(runs.tree.steps(top), _subject):
        entries = list(group)
        results = _results(runs, subject, entries)
        known: dict[Entry, StepChange] = {}
        has_differed = False
        for entry in entries:
            if entry not in known:
                known[entry] = _step_change(runs, entry, with_rewrites=not has_differed)
            if not has_differed and known[entry].counts.status == "changed":
                has_differed = True
                yield _difference(runs, subject, known, (), is_update=False)
                known |= {end: _step_change(runs, end) for end in results if end not in known}
                yield _difference(runs, subject, known, results, is_update=True)
        yield _difference(
            runs, subject, {entry: known[entry] for entry in entries}, results, is_update=has_differed
        )


def _results(runs: TwoRuns, subject: Entry, steps: list[Entry]) -> list[Entry]:
    """Return the steps that are marked as results, or else the last one that is no artifact in its run."""
    if marked := [step for step in steps if step.node.is_result]:
        return marked
    stages = [step for step in steps if runs.run_pair(step).entry.node.kind != "artifact"]
    direct_stages = [stage for stage in stages if stage.parent is subject]
    return (direct_stages or stages or steps)[-1:]


def _difference(
    runs: TwoRuns,
    subject: Entry,
    known: Mapping[Entry, StepChange],
    results: Sequence[Entry],
    is_update: bool,
) -> Difference:
    steps = list(known.values())
    in_both = all(runs.partners(subject))
    status = worst([step.counts.status for step in steps])
    differing = [step for step in steps if in_both and step.counts.status in DIFFERENT]
    uncompared = [step.entry for step in steps if step.counts.status == "unknown"]
    ends = [known[end] for end in results]
    source = _edited_source(runs, subject) if differing else None
    return Difference(
        subject, status, steps=differing, uncompared=uncompared, ends=ends, is_update=is_update, source=source
    )


def _edited_source(runs: TwoRuns, subject: Entry) -> StepChange | None:
    changes = (_step_change(runs, entry) for entry in subject.children if runs.is_source(entry))
    return next((change for change in changes if change.counts.status == "changed"), None)


def _subject(entry: Entry) -> Entry:
    """Find the nearest kernel, compile or module above a step, or else its top-level entry."""
    lineage = [above for above in entry.lineage() if above.node.family != RANK] or [entry]
    owners = (above for above in reversed(lineage[:-1]) if above.node.kind == "kernel" or above.node.identity)
    return next(owners, lineage[0])


def _step_change(runs: TwoRuns, entry: Entry, with_rewrites: bool = False) -> StepChange:
    pair = runs.run_pair(entry)
    texts = pair.texts()
    if texts and texts[0].content == texts[1].content:
        return StepChange(entry, count_texts(*texts), {}, (), ())
    comparison = pair.compare()
    diff = comparison.diff
    if diff is None or comparison.status != "changed":
        return StepChange(entry, comparison.counts, {}, (), ())
    rewrites = find_rewrites(diff).found if with_rewrites else ()
    headings = tuple(heading(diff, rewrite) for rewrite in rewrites)
    return StepChange(entry, comparison.counts, diff.ops, tuple(changed_definitions(diff)), headings)
