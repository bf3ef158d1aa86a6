"""A row of the tree, as a reader describes it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from irlens_tui.model.stack import Stack
from irlens_tui.model.text import LazyText

Kind = Literal["group", "kernel", "step", "artifact"]

RANK = "rank"
"""The family of rank groups. A lone rank is hidden in the browser, and looked through between runs."""
VARIANT = "variant"
"""The family of a kernel's compiled configs."""


class Node(NamedTuple):
    """Yield a parent before its children. Yielding a key again replaces the node, but keeps its id."""

    key: Hashable
    """Opaque and unique in the workspace. Files that use the same key share the node."""
    parent: Hashable | None
    name: str
    """The producer's own name for it."""
    kind: Kind = "group"
    slug: str = ""
    """Its part of the id, if not the name. The workspace adds `~2` to a repeat."""
    label: str = ""
    """What the tree shows, if not the name."""
    order: float = 0
    """Siblings sort by this, then by arrival."""
    marks: tuple[str, ...] = ()
    """A word or two each, shown after the label: "failed", "cache hit"."""
    note: str = ""
    """A sentence shown above the text, or in its place: a caveat, or why something is missing."""
    what: str = ""
    """For a container, what it is in the producer's words: "compile", "XLA module"."""

    text: LazyText | None = None
    base: Hashable | None = None
    """The node that this step is compared with: part of the same `children` call, or not lazy at all."""
    base_text: LazyText | None = None
    """What to compare with, if not the base's whole text: one function of a module, say."""
    base_parts: tuple[tuple[str, Hashable], ...] = ()
    """If its input is pieced together: the nodes that hold the pieces, latest first, each after the name of
    the function that its piece lies in, or "" for any. A line's history goes on in the first that has it."""
    own_edits: tuple[tuple[LazyText, LazyText], ...] = ()
    """If its diff includes other steps that it ran: the old and new text of each stretch between those.
    Its `base_parts` then hold the old text of the last stretch."""
    follows: Hashable | None = None
    """If the base is several steps back: the step just before, so that blame counts no change twice."""
    is_result: bool = False
    """The overview of two runs compares these first. Without any, it takes the last step."""
    translates_base: bool = False
    """It says the same in other ops, so the browser links the two by source line rather than diffing them."""
    spans_passes: bool = False
    """Its diff may be the work of passes that were not recorded. Its note says how to record them."""
    reproduces_base: bool = False
    """Part of a replay, whose text must equal its base's if that replay is what really ran."""
    culprit: bool = False
    """The browser opens here: the pass that failed. Set it on the lazy container above that pass too."""
    weight: float = 0
    """Otherwise it opens in the heaviest top-level node, as the likeliest to be the user's own program."""

    family: str = ""
    """Siblings of one family are alternatives (configs, ranges, recompiles, ranks) that `>` steps through."""
    traits: Callable[[], Mapping[str, str]] | None = None
    """Settings. The tree labels the node by those that differ within its family."""
    identity: tuple[Hashable, ...] = ()
    """Pairs it with a node of another run, surest first. Name and order are the last resort."""
    track: Hashable = None
    """What a step ran on. Threads interleave the steps of different tracks, anew in each run."""
    stem: str = ""
    """Its name without a counter that shifts between runs. Such nodes are paired by their texts."""
    unrecorded: Callable[[Node], str] | None = None
    """Given a node that only the other run has, why this one may have left it unrecorded; or else "".

    Such a step is `unknown` for this reason, not added or removed.
    """
    unplaced: str = ""
    """Why what it holds would stand elsewhere in another run. Steps with no partner are then `unknown`."""
    may_be_code: bool = False
    """For an artifact: two runs compare it like a step if its text is a graph or code, and not a report."""

    details: Callable[[], Mapping[str, object]] | None = None
    highlights: tuple[str, ...] = ()
    """The keys of the details that its overview shows."""
    stacks: Callable[[], Sequence[Stack]] | None = None
    children: Callable[[], Iterable[Item]] | None = None
    """Descendants made on demand, which keeps a big index small. Replacing the node reloads them."""
    replay: Callable[[str], Iterable[Item]] | None = None
    """More descendants, made by rerunning the compiler under the given Python. Only on request."""


Item = object
"""What a reader yields: a Node, a Problem, or a record of any other type, which `Facts.of` gives back."""
