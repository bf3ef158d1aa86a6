"""The text files of two folders that no reader claims. A comparison must not pass over a change in them."""

import os
from collections.abc import Iterator
from itertools import product, zip_longest

from irlens_tui.model.problem import Problem
from irlens_tui.storage.source import Source
from irlens_tui.workspace.recognise import is_text
from irlens_tui.workspace.workspace import Workspace


def differing_files(old: Workspace, new: Workspace) -> Iterator[Problem]:
    # An archive usually holds one top folder, whose name differs between the runs.
    alignments = product(_by_place(old), _by_place(new))
    before, after = max(alignments, key=lambda sides: len(sides[0].keys() & sides[1].keys()))
    for place in before | after:
        sides = [side[place] for side in (before, after) if place in side]
        if not any(map(is_text, sides)):
            continue
        if len(sides) == 1:
            yield Problem(
                sides[0].path, "was not compared: it is hidden or no known trace, and the other side lacks it"
            )
        elif any(a != b for a, b in zip_longest(*(side.raw.chunks(0) for side in sides))):
            advice = "it is hidden or no known trace; give the two files themselves to compare them"
            yield Problem(sides[1].path, f"differs from {sides[0].path} but was not compared: {advice}")


def _by_place(run: Workspace) -> Iterator[dict[str, Source]]:
    """Yield the files by their paths inside the input, and again inside each folder that holds them all."""
    folders = [os.path.join(form, "") for path in run.paths for form in (path, os.path.normpath(path))]
    files = {
        min((source.path.removeprefix(folder) for folder in folders), key=len): source
        for source in run.left_out()
    }
    yield files
    while len({place.partition(os.sep)[:2] for place in files}) == 1 and os.sep in next(iter(files)):
        files = {place.partition(os.sep)[2]: source for place, source in files.items()}
        yield files
