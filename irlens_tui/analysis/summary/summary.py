"""Puts the summary of two runs together."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from irlens_tui.analysis.summary.causes import Causes
from irlens_tui.analysis.summary.changes import change_rows
from irlens_tui.analysis.summary.effects import figure_rows, final_code
from irlens_tui.analysis.summary.programs import Programs, program_of
from irlens_tui.analysis.summary.rows import Row, SectionName, remark
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.recording import Manifest
from irlens_tui.model.wording import plural
from irlens_tui.workspace.step_inputs import changed_inputs
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns

_WORKING = remark("comparing…")


class Summary(NamedTuple):
    sections: Mapping[SectionName, Sequence[Row]]
    verdict: Row | None
    """Whether the final code differs. It is None until all is compared, and for runs without code."""


def summarise(runs: TwoRuns, top: Entry | None, only_ends: bool = False) -> Summary:
    """Compare the runs at or below `top`. With `only_ends`, tell only where they part and how they end."""
    programs = Programs(runs, top, follows_change=not only_ends)
    for _ in compare_steps(programs):
        pass
    return Summariser(programs).finished(with_figures=not only_ends)


def compare_steps(programs: Programs) -> Iterator[None]:
    """Add the steps to `programs`, and yield after each."""
    runs = programs.runs
    for owner, group in groupby(runs.tree.steps(programs.top), program_of):
        steps = list(group)
        ends = programs.final_steps(owner, steps)
        for step in steps:
            has_parted = owner in programs.by_entry and programs.by_entry[owner].news
            if programs.follows_change or not has_parted or step in ends or step.node.kind == "kernel":
                pair = runs.run_pair(step)
                programs.add(pair.entry, programs.compare(pair))
                yield
    if not any(program.differs for program in programs.by_entry.values()):
        for _, new, comparison in changed_inputs(runs, programs.top):
            programs.add_input(new, comparison)


class Summariser:
    """Makes the summary of the steps that have been added to `programs`."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._unread = Unknowns()
        self._causes = Causes(programs.runs, programs.top, self._unread)

    def so_far(self) -> Summary:
        causes = self._causes.rows(self._programs) or [_WORKING]
        return Summary({"cause": causes, "change": [*change_rows(self._programs), _WORKING]}, None)

    def finished(self, with_figures: bool = True) -> Summary:
        programs = self._programs
        verdict = final_code(programs)
        changes = change_rows(programs)
        causes = self._causes.rows(programs)
        if not causes:
            causes = [remark(self._causes.why_none() if changes or verdict is None else "none found")]
        causes += map(remark, self._unread.sentences())
        effects = [verdict] if verdict else []
        if with_figures or verdict is None:  # Two profiles have nothing but their figures.
            effects += figure_rows(programs)
        sections: dict[SectionName, Sequence[Row]] = {
            "cause": causes,
            "change": [*changes, *self._remarks_on_the_rest(bool(changes))],
            "effect": effects,
        }
        return Summary(sections, verdict)

    def _remarks_on_the_rest(self, has_changes: bool) -> Iterator[Row]:
        """Say what did not differ, and what could not be compared."""
        programs = self._programs
        steps = [step for program in programs.by_entry.values() for step in program.steps.values()]
        compared = sum(step.counts.status != "unknown" for step in steps)
        equal = [
            Row("program", program.entry.id, entry=program.entry)
            for program in programs.by_entry.values()
            if not program.differs and any(step.counts.status != "unknown" for step in program.steps.values())
        ]
        if not compared:
            yield remark("unknown: the runs have no steps that can be compared")
        elif not has_changes:
            yield remark(f"none in {plural(compared, 'step')}")
        elif equal:
            yield remark(f"no difference found in {plural(len(equal), 'other program')}", equal)
        for name, side in (("old", programs.runs.old), ("new", programs.runs.new)):
            for manifest in side.workspace.facts.of(Manifest)[-1:]:
                if manifest.exit_code is None:
                    yield remark(f"the {name} job has not ended, or was killed")
                elif manifest.exit_code:
                    yield remark(f"the {name} job failed with exit code {manifest.exit_code}")
        if any(program.is_partial for program in programs.by_entry.values()):
            yield remark("a text is cut off, and what lies past the cut is not compared")
        yield from map(remark, programs.uncompared.sentences())
