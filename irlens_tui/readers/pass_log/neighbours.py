"""The IR just before a dump or just after it, in that dump's own scope.

Each pass prints only what it ran on: the module, a function or a loop. So the other side of its diff
often has to be cut from a wider dump, or pieced together from narrower ones. `mlir_neighbours` and
`llvm_neighbours` do that. Given dumps in order they find what precedes each; in reverse, what follows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from irlens_tui.model.text import LazyText, Text
from irlens_tui.readers.pass_log.dump import Dump


@dataclass(frozen=True, slots=True)
class Neighbour:
    dump: Dump
    """The nearest of the dumps that the text comes from."""
    text: LazyText
    caveat: str = ""


@dataclass(frozen=True, slots=True)
class Neighbours:
    found: dict[Dump, Neighbour] = field(default_factory=dict)
    parts: dict[Dump, list[tuple[str, Dump]]] = field(default_factory=dict)
    """The dumps that a neighbour is pieced together from, nearest first. Each comes after the one function
    that it prints all or some of, or after "" if it is wider. They are listed even if they leave gaps."""


def joined(content: str, parts: Sequence[Text]) -> Text:
    """A text is as damaged as the dumps that it is made from."""
    warnings = tuple(dict.fromkeys(warning for part in parts for warning in part.warnings))
    incomplete, is_outdated = any(part.incomplete for part in parts), any(part.is_outdated for part in parts)
    return Text(content, parts[0].dialect, incomplete, warnings, is_outdated=is_outdated)
