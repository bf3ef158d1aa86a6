"""Looks for signs that a log leaves passes out, so that no step is credited with the work of others."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import TraceError
from irlens_tui.readers.pass_log.dump import Dump, Neighbour
from irlens_tui.readers.pass_log.passes import Pass

_MOST_CHOSEN_PASSES = 6
"""A log with more different passes than this is taken to print them all."""
_GAPS_COMPARED = 200
_LARGE_DUMP = 1 << 20
"""Two dumps this large are taken to be equal if their sizes are, since opening the tree waits for this."""
_TABLE_NUMBERS = re.compile(r"(?<=[#!])\d+")
"""LLVM renumbers attribute groups and metadata, such as `#0` and `!7`, when another function changes."""


def has_few_passes(passes: Sequence[Pass]) -> bool:
    return len({run.first.header.name for run in passes}) <= _MOST_CHOSEN_PASSES


def prints_chosen_passes(passes: Sequence[Pass], repeated_keys: set[str]) -> bool:
    """Say whether the headers suggest an option such as `--mlir-print-ir-after=cse`."""
    printed_before = {run.first.header.name for run in passes if run.before}
    printed_after = {
        run.first.header.name for run in passes if run.after and run.after.header.when == "after"
    }
    if printed_before - printed_after and printed_after - printed_before:
        return has_few_passes(passes) or printed_before.isdisjoint(printed_after)
    return has_few_passes(passes) and _repeats_a_pass(passes, repeated_keys)


def _repeats_a_pass(passes: Iterable[Pass], repeated_keys: set[str]) -> bool:
    """Say whether a pass ran twice in a row on the same IR, which a whole pipeline seldom does."""
    name = ""
    tracks: set[tuple[str, ...]] = set()
    for run in passes:
        header = run.first.header
        contents = run.first.contents
        functions = () if contents.unit == "module" else contents.functions
        if header.name != name:
            name = header.name
            tracks.clear()
        # Loops have no names, and namesakes cannot be told apart.
        if contents.unit == "blocks" or "Loop" in header.name or not repeated_keys.isdisjoint(functions):
            continue
        track = (header.target, *functions)
        if track in tracks:
            return True
        tracks.add(track)
    return False


def changes_between_passes(gaps: Mapping[Dump, Neighbour]) -> bool:
    """Say whether the input of some pass differs from what the passes before it left."""
    for dump, earlier in islice(gaps.items(), _GAPS_COMPARED):
        checkpoint()
        if dump.size == earlier.dump.size > _LARGE_DUMP:
            continue
        try:
            old = earlier.text()
            new = dump.text()
        except TraceError:
            continue  # Opening that step reports why.
        if not (old.incomplete or new.incomplete) and _words(old.content) != _words(new.content):
            return True
    return False


def _words(content: str) -> list[str]:
    return _TABLE_NUMBERS.sub("", content).split()
