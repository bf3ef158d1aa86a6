"""The text files of two folders that no reader claims. A comparison must not pass over a change in them."""

import os
from collections.abc import Iterator
from itertools import zip_longest

from irlens_tui.model.problem import Problem
from irlens_tui.storage.source import Source
from irlens_tui.workspace.recognise import is_text
from irlens_tui.workspace.workspace import Workspace


def differing_files(old: Workspace, new: Workspace) -> Iterator[Problem]:
    before, after = _by_place(old), _by_place(new)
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


def _by_place(run: Workspace) -> dict[str, Source]:
    """By the path inside its folder."""
    folders = [os.path.join(form, "") for path in run.paths for form in (path, os.path.normpath(path))]
    return {
        min((source.path.removeprefix(folder) for folder in folders), key=len): source
        for source in run.left_out()
    }
