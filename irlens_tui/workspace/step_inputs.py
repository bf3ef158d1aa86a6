"""Compares what the steps of two runs started from.

Two runs are compared by the results of their steps. A log that also prints the IR before a pass can hold a
change that no result shows, such as a dead op that the first pass removes.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from irlens_tui.diff.comparison import Comparison, compare_texts, count_texts
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns


class InputChange(NamedTuple):
    old: Entry
    new: Entry
    comparison: Comparison


def changed_inputs(runs: TwoRuns, top: Entry | None) -> Iterator[InputChange]:
    """Yield the pairs of steps at or below `top` whose inputs differ or cannot be read."""
    entries = runs.tree.walk(top)
    for entry in chain([top], entries) if top else entries:
        old, new = runs.partners(entry)
        if old is None or new is None:
            continue
        if old.node.note != new.node.note:
            continue  # The logs recorded this step differently, so one input may be only an approximation.
        old_step = runs.old.workspace.pair(old)
        new_step = runs.new.workspace.pair(new)
        if _inputs_differ(old_step, new_step):
            yield InputChange(old, new, compare_texts(old_step.old_text, new_step.old_text))


def _inputs_differ(old_step: Pair, new_step: Pair) -> bool:
    if old_step.old_text is None or new_step.old_text is None:
        return False
    try:
        if _starts_from_a_result(old_step) and _starts_from_a_result(new_step):
            return False
        return count_texts(old_step.old_text(), new_step.old_text()).status == "changed"
    except NotRecorded:
        return False
    except TraceError:
        return True


def _starts_from_a_result(step: Pair) -> bool:
    """Say whether the step's input is the text of its base, and needs no comparison of its own."""
    if step.old is None or step.old.node.text is None or step.old_text is None:
        return False
    if step.old_text is step.old.node.text:
        return True
    return step.old.node.kind == "step" and step.old_text().content == step.old.node.text().content
