"""Ties together the lines of two languages, where a line diff would be all red and green."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

from irlens_tui.diff.document import Document


class Linked(NamedTuple):
    """Lines, from 0, that belong together."""

    old: frozenset[int] = frozenset()
    new: frozenset[int] = frozenset()


class LinkIndex:
    def __init__(self, old: Document, new: Document) -> None:
        given = new.text.links() if new.text.links else None
        self._by_location = given is None
        self._keys = (given.old, given.new) if given else (_location_keys(old), _location_keys(new))
        self._lines = tuple(_invert(keys) for keys in self._keys)
        self.linked = bool(self._lines[0].keys() & self._lines[1].keys())
        if given:
            self.description = f"linked by {given.method}" if self.linked else given.method
        else:
            self.description = (
                "linked by source location" if self.linked else "no source locations link these texts"
            )

    def has_partner(self, on_new: bool, line: int) -> bool:
        return any(key in self._lines[not on_new] for key in self._keys[on_new].get(line, ()))

    def around(self, on_new: bool, line: int) -> Linked:
        keys: Collection[Hashable] = self._keys[on_new].get(line, ())
        if self._by_location:
            # The innermost of the user's lines that the other side knows too.
            keys = next(([key] for key in keys if key in self._lines[not on_new]), list(keys)[:1])
        old, new = (frozenset(at for key in keys for at in lines.get(key, ())) for lines in self._lines)
        return Linked(old, new)


def _location_keys(document: Document) -> dict[int, list[Hashable]]:
    keys: dict[int, list[Hashable]] = {}
    for line, frames in document.locations.items():
        users = [frame for frame in frames if not frame.is_library] or frames
        keys[line] = [(frame.file, frame.line) for frame in reversed(users)]
    return keys


def _invert(keys: Mapping[int, Collection[Hashable]]) -> dict[Hashable, list[int]]:
    lines: defaultdict[Hashable, list[int]] = defaultdict(list)
    for line, line_keys in keys.items():
        for key in line_keys:
            lines[key].append(line)
    return dict(lines)
