"""Follows each kernel, compile or module through its steps, and keeps what is new at each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from irlens_tui.analysis.summary.inputs import InputChange, changed_inputs
from irlens_tui.analysis.summary.rewrites import SourceLine, lines_touched, rewrite_rows
from irlens_tui.analysis.summary.rows import Row
from irlens_tui.analysis.summary.sources import SourceEdit, edits_in_frames
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.comparison import Comparison, compare_texts, count_texts
from irlens_tui.diff.result import DIFFERENT, UNCHANGED, Counts, Diff, Status
from irlens_tui.model.conditions import Conditions
from irlens_tui.model.node import RANK
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.two_runs import TwoRuns

_DIGITS = re.compile(r"\d+")
_NOT_IN_BOTH = "Its text is missing or damaged in one of the runs."
_MOST_NEWS = 5
"""Past this many steps that add something, finding the rewrites of more would only cost time."""


class Step(NamedTuple):
    entry: Entry
    counts: Counts
    ops: Mapping[str, tuple[int, int]]
    """The old and new count of each op whose count differs."""


class News(NamedTuple):
    """A step where the runs part, or part further."""

    entry: Entry
    status: Status
    rewrites: Sequence[Row]
    is_input: bool = False
    """It is what the step started from that differs."""


@dataclass(eq=False)
class Program:
    """A kernel, compile or module, as two runs have it."""

    entry: Entry
    steps: dict[Entry, Step] = field(default_factory=dict)
    news: list[News] = field(default_factory=list)
    carried: list[Entry] = field(default_factory=list)
    """The later steps that differ, and are not listed as news."""
    lone_passes: dict[Entry, Status] = field(default_factory=dict)
    """For each step that only one run has, what it did to the step before it."""
    inputs: Sequence[InputChange] = ()
    edits: Sequence[SourceEdit] = ()
    stated: tuple[Conditions, Conditions] | None = None
    """What the first texts themselves say of their compiler. Their `node` is in the tree of both runs."""
    size: int = 0
    """The statements of the first step that both runs have."""
    is_partial: bool = False
    """A text is cut off, so it was compared only in part."""
    results: list[Entry] = field(default_factory=list)
    """The final graphs so far."""
    lines_touched: set[SourceLine] = field(default_factory=set)
    gaps: Mapping[str, int] = field(default_factory=dict)
    """In the latest step that differed, by how much each op's count did."""
    vocabulary: set[str] = field(default_factory=set)
    """The names of all the ops in that step."""
    has_other_ops: bool = False
    """Some step so far differed in more than types, attributes and operands."""

    def is_past_result(self, step: Entry) -> bool:
        """Say whether a step belongs to the code that was generated from a final graph."""
        return any(result is not step and is_within(step, result.parent) for result in self.results)

    @property
    def is_followed(self) -> bool:
        """Say whether further steps are still searched for news."""
        return len(self.news) < _MOST_NEWS

    @property
    def differs(self) -> bool:
        return bool(self.news) or any(step.counts.status in DIFFERENT for step in self.steps.values())


class Programs:
    """Takes the comparisons of two runs' steps in order. It holds on to no texts but the latest."""

    def __init__(self, runs: TwoRuns, top: Entry | None = None, follows_change: bool = True) -> None:
        self.runs = runs
        self.top = top if top and top.parent else None
        self.follows_change = follows_change
        """If not, the steps between a program's first difference and its final code are left out."""
        self.by_entry: dict[Entry, Program] = {}
        self.uncompared = Unknowns()
        self._latest: Comparison | None = None

    def compare(self, pair: Pair) -> Comparison:
        """Compare a pair, without parsing texts that are equal or that were just compared.

        A first step is always parsed, for the sake of its warnings.
        """
        entry = self.runs.standing_for(pair.entry)
        texts = pair.texts() if entry and program_of(entry) in self.by_entry else None
        if texts is None:
            return pair.compare()
        old, new = texts
        if old.content == new.content and count_texts(old, new) == Counts("same", 0, 0, 0):
            return Comparison("same", None, None)
        latest = self._latest
        if latest and latest.old and latest.new and (latest.old.text, latest.new.text) == texts:
            return latest
        self._latest = None  # Two large diffs need not be held at once.
        self._latest = compare_texts(lambda: old, lambda: new)
        return self._latest

    def add(self, original: Entry, comparison: Comparison) -> None:
        """Take the comparison of a step of either run with its partner."""
        entry = self.runs.standing_for(original) or original
        program = self._program(entry)
        is_first = not program.size
        previous = next(reversed(program.steps.values()), None)
        diff = comparison.diff if comparison.status == "changed" else None
        program.steps[entry] = Step(entry, comparison.counts, diff.ops if diff else {})
        if entry.node.is_result and not program.is_past_result(entry):
            program.results.append(entry)
        program.is_partial |= bool(comparison.diff and comparison.diff.partial)
        if is_first and comparison.diff and comparison.status in (*UNCHANGED, "changed"):
            program.size = max(1, len(comparison.diff.new.statements))
            sides = comparison.diff.old, comparison.diff.new
            old, new = (side.language.conditions(side.text.content) for side in sides)
            if old and new:
                program.stated = old._replace(node=entry.node.key), new._replace(node=entry.node.key)
        if comparison.status == "unknown":
            self.uncompared.add_step(entry, entry.node.note or _NOT_IN_BOTH)
        elif comparison.status == "lowered":
            program.news.append(News(entry, "lowered", ()))
        elif diff:
            if is_first and not program.news and is_within(program.entry, self.top):
                program.inputs = changed_inputs(diff, with_layouts=_has_other_steps(entry))
                program.edits = edits_in_frames(diff)
            self._add_change(program, entry, diff, previous)
        elif comparison.status in DIFFERENT and self.is_in_both(program):
            self._add_lone_step(program, entry, comparison.status)

    def add_input(self, original: Entry, comparison: Comparison) -> None:
        """Note that a step started from different texts, although its results are equal."""
        entry = self.runs.standing_for(original) or original
        if comparison.diff and comparison.status == "changed":
            rewrites = rewrite_rows(comparison.diff, entry, is_shown=False)
            self._program(entry).news.append(News(entry, "changed", rewrites, is_input=True))

    def is_in_both(self, program: Program) -> bool:
        return program.entry.parent is None or all(self.runs.partners(program.entry))

    def final_steps(self, program: Entry, steps: Sequence[Entry]) -> list[Entry]:
        """Choose the steps that hold a program's final code. A backward has its own."""
        stages = [step for step in steps if step.node.kind != "kernel"]
        in_run = [stage for stage in stages if self.runs.run_pair(stage).entry.node.kind != "artifact"]
        if pipelines := {step.parent for step in steps if step.node.is_result}:
            return list({stage.parent: stage for stage in stages if stage.parent in pipelines}.values())
        direct = [stage for stage in in_run if stage.parent is program]
        shared = [stage for stage in direct if all(self.runs.partners(stage))]
        return list(shared or direct or in_run or stages or steps)[-1:]

    def _program(self, step: Entry) -> Program:
        entry = program_of(step)
        if entry not in self.by_entry:
            self.by_entry[entry] = Program(entry)
        return self.by_entry[entry]

    def _add_change(self, program: Program, entry: Entry, diff: Diff, previous: Step | None) -> None:
        if program.news and not self.follows_change:
            return
        rewrites = self._new_rewrites(program, entry, diff, previous) if program.is_followed else []
        if rewrites or not program.news:
            program.news.append(News(entry, "changed", rewrites))
        elif entry.node.kind != "kernel":
            program.carried.append(entry)

    def _new_rewrites(self, program: Program, entry: Entry, diff: Diff, previous: Step | None) -> list[Row]:
        """List the rewrites of a step that are not merely carried along from the steps before it.

        All of them are news if the step got the same input in both runs, or is the first to change which ops
        there are. Otherwise a rewrite is news if it changes ops at source lines that did not differ so far.
        A lowering spreads any difference over other ops and lines, so neither it nor a kernel adds news.
        """
        gaps = {op: after - before for op, (before, after) in diff.ops.items()}
        vocabulary = {statement.op for statement in diff.new.statements}
        shared_ops = len(vocabulary & program.vocabulary)
        is_lowering = bool(program.vocabulary) and 2 * shared_ops < len(vocabulary)
        parts_further = gaps != program.gaps and not is_lowering
        follows_equal = previous is not None and previous.counts.status in UNCHANGED
        is_news = not program.news or (follows_equal and self._starts_alike(program, entry))
        if not is_news and (program.is_past_result(entry) or not self._is_like_work(entry)):
            return []
        is_news |= parts_further and not program.has_other_ops
        lines = lines_touched(diff) if is_news or parts_further or is_lowering else set()
        rewrites: list[Row] = []
        if is_news:
            rewrites = rewrite_rows(diff, entry)
        elif parts_further and program.lines_touched and not lines <= program.lines_touched:
            rewrites = rewrite_rows(diff, entry, program.lines_touched)
        program.lines_touched |= lines
        program.gaps = gaps
        program.vocabulary = vocabulary
        program.has_other_ops |= bool(gaps)
        return rewrites

    def _is_like_work(self, entry: Entry) -> bool:
        """Say whether two paired steps have one label but for numbers. A label names the function, if any."""
        labels = {_DIGITS.sub("", step.label) for step in self.runs.partners(entry) if step}
        return len(labels) == 1

    def _starts_alike(self, program: Program, entry: Entry) -> bool:
        """Say whether both runs compare a step with one base, which is equal and holds its whole input."""
        old, new = self.runs.partners(entry)
        if old is None or new is None or new.node.input.text or old.node.input.text:
            return False
        base = self.runs.step_pair(entry).old
        if base is None or base not in program.steps:
            return False
        is_same_base = self.runs.partners(base)[0] is self.runs.old.workspace.pair(old).old
        return is_same_base and program.steps[base].counts.status in UNCHANGED

    def _add_lone_step(self, program: Program, entry: Entry, status: Status) -> None:
        """Look at what a step of only one run did there. The runs do not part at a pass that did nothing."""
        if entry.node.kind == "kernel" or entry.node.stem or program.is_past_result(entry):
            return  # It is a part of the final code, and no pass.
        run = self.runs.new if status == "added" else self.runs.old
        original = self.runs.run_pair(entry).entry
        effect = run.workspace.counts(original).status
        program.lone_passes[entry] = effect
        if effect != "changed" or program.news:
            return
        diff = run.workspace.pair(original).compare().diff
        program.has_other_ops = True
        program.news.append(News(entry, status, rewrite_rows(diff, entry, only_run=status) if diff else ()))


def _has_other_steps(step: Entry) -> bool:
    siblings = step.parent.children if step.parent else []
    return any(sibling is not step and sibling.node.kind == "step" for sibling in siblings)


def program_of(step: Entry) -> Entry:
    """Find the outermost kernel, compile or module above a step, or else its top-level container."""
    containers = [above for above in step.lineage()[:-1] if above.node.family != RANK]
    owners = (above for above in containers if above.node.kind == "kernel" or above.node.identity)
    if containers:
        return next(owners, containers[0])
    if step.node.stem or step.parent is None:
        return step
    return step.parent
