"""The edits to the user's source between two runs."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.result import Diff
from irlens_tui.diff.sequences import pair_by_key
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.text import split_lines

Lines = Sequence[tuple[int, str]]
"""Lines of code in order, each after its number."""


class SourceEdit(NamedTuple):
    file: str
    line: int
    """In the new source, from 1. For lines that were removed, it is the line that now follows."""
    old: tuple[str, ...]
    new: tuple[str, ...]


def edits_in_files(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[SourceEdit]]:
    """Compare the files that both runs kept, by their paths. Give each such file's edits, by its new path."""
    return {after: edits_in_text(after, old[before], new[after]) for before, after in _like_files(old, new)}


def edits_in_text(file: str, old: str, new: str, first_line: int = 1) -> list[SourceEdit]:
    """Compare two versions of some code. Blank lines and comments do not count."""
    if old == new:
        return []
    before = _code_lines(old, first_line)
    after = _code_lines(new, first_line)
    return [_edit(file, before, after, *hunk) for hunk in _hunks(before, after)]


def edits_in_frames(diff: Diff) -> list[SourceEdit]:
    """Compare the lines of code that two graphs quote.

    A graph quotes only the lines that ran, so another branch of an unedited file also brings other lines. The
    lines around them tell the two apart.
    """
    old = _quoted_lines(diff.old)
    new = _quoted_lines(diff.new)
    edits = []
    for old_file, new_file in _like_files(old, new):
        before = sorted(old[old_file].items())
        after = sorted(new[new_file].items())
        for removed, added in _hunks(before, after):
            if _was_edited(before, after, removed, added):
                edits.append(_edit(new_file, before, after, removed, added))
    return edits


def _like_files(old: Mapping[str, object], new: Mapping[str, object]) -> list[tuple[str, str]]:
    """Pair files by path, and then by the end of it, since two checkouts lie in different folders."""
    pairing = pair_by_key(old, new, str, lambda path: tuple(path.split("/")[-2:]), posixpath.basename)
    if len(pairing.old_only) == len(pairing.new_only) == 1 and not pairing.pairs:
        return [(pairing.old_only[0], pairing.new_only[0])]  # The one script was saved under another name.
    return pairing.pairs


def _code_lines(text: str, first_line: int) -> Lines:
    lines = enumerate((line.rstrip() for line in split_lines(text)), first_line)
    return [(number, line) for number, line in lines if line and not line.lstrip().startswith("#")]


def _quoted_lines(document: Document) -> dict[str, dict[int, str]]:
    files: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for frames in set(document.locations.values()):
        for frame in frames:
            if frame.code and frame.line and not frame.is_library:
                files[frame.file][frame.line] = frame.code
    return files


def _hunks(old: Lines, new: Lines) -> Iterator[tuple[range, range]]:
    checkpoint()
    matcher = SequenceMatcher(None, [code for _, code in old], [code for _, code in new])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield range(old_start, old_end), range(new_start, new_end)


def _was_edited(old: Lines, new: Lines, removed: range, added: range) -> bool:
    """Say whether other code stands in the same place, or the lines around a hunk moved apart or together."""
    shifts = set()
    if removed.start and added.start:
        shifts.add(new[added.start - 1][0] - old[removed.start - 1][0])
    if removed.stop < len(old) and added.stop < len(new):
        shifts.add(new[added.stop][0] - old[removed.stop][0])
    if len(shifts) == 2:
        return True
    shift = shifts.pop() if shifts else 0
    if shift and removed and added:
        return True  # The file was edited above, so the numbers say nothing against an edit here.
    return not {old[at][0] + shift for at in removed}.isdisjoint(new[at][0] for at in added)


def _edit(file: str, old: Lines, new: Lines, removed: range, added: range) -> SourceEdit:
    line = new[min(added.start, len(new) - 1)][0] if new else 1
    before = tuple(old[at][1].strip() for at in removed)
    after = tuple(new[at][1].strip() for at in added)
    return SourceEdit(file, line, before, after)
