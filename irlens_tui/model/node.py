"""A row of the tree, as a reader describes it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from irlens_tui.model.stack import Frame, Stack
from irlens_tui.model.text import LazyText

Kind = Literal["group", "kernel", "step", "artifact"]

RANK = "rank"
"""The family of rank groups. A lone rank is hidden in the browser, and looked through between runs."""
KERNEL_OPTIONS = frozenset(
    (
        *("arch", "warps", "stages", "ctas", "maxnreg", "enable_fp_fusion", "debug"),
        *("waves_per_eu", "matrix_instr_nonkdim", "kpack"),
    )
)
"""The traits of a variant that are no argument of its kernel."""
WINNER = "★"
"""The mark of a config that won an autotuning."""
VARIANT = "variant"
"""The family of a kernel's compiled configs."""
SLOW_CHILDREN = object()
"""Yielded among a kernel's children after its stages. Whoever wants only those can stop there."""


class InputPart(NamedTuple):
    """Names an earlier step that printed a part of a step's input."""

    function: str
    """The function that the part lies in, or "" if it may hold any."""
    step: Hashable


class Edit(NamedTuple):
    old: LazyText
    new: LazyText


class StepInput(NamedTuple):
    """Says what a step started from. Most steps need only `StepInput(key_of_the_step_before)`."""

    base: Hashable | None = None
    """The node that the step is compared with. It comes from the same `children` call, or is not lazy."""
    text: LazyText | None = None
    """The text to compare with, if that is not the base's whole text: one function of a module, say."""
    parts: tuple[InputPart, ...] = ()
    """The steps that `text` is pieced together from, latest first."""
    direct_edits: tuple[Edit, ...] = ()
    """Set if the step ran other steps, whose changes its diff includes: what it did itself between them.

    `parts` then describes the old text of the last edit.
    """
    previous_step: Hashable | None = None
    """Set if the base is several steps back, so that blame counts no change twice."""
    spans_passes: bool = False
    """Passes that were not recorded may have run since the base. The step's note says how to record them."""
    is_translated: bool = False
    """The step says the same in other ops, so the browser links the two texts by source line."""
    must_match: bool = False
    """The step is the result of a replay, and equals its base if the replay is what really ran."""


class Remark(NamedTuple):
    """What a pass said about a line of the source, such as why it did not vectorise a loop."""

    place: Frame
    message: str

    def __str__(self) -> str:
        return f"{self.place.file_and_line}: {self.message}"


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
    input: StepInput = StepInput()
    is_result: bool = False
    """The summary of two runs takes these as the end result. Without any, it takes the last step."""
    has_failure: bool = False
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
    stands_for: str = ""
    """For a step of a partial record, such as a debug folder: the name of the same step in a full trace."""
    may_be_code: bool = False
    """For an artifact: two runs compare it like a step if its text is a graph or code, and not a report."""

    details: Callable[[], Mapping[str, object]] | None = None
    highlights: tuple[str, ...] = ()
    """The keys of the details that its overview shows."""
    stacks: Callable[[], Sequence[Stack]] | None = None
    remarks: Callable[[], Sequence[Remark]] | None = None
    children: Callable[[], Iterable[Item]] | None = None
    """Descendants made on demand, which keeps a big index small. Replacing the node reloads them."""
    replay: Callable[[str], Iterable[Item]] | None = None
    """More descendants, made by rerunning the compiler under the given Python. Only on request."""
    starts_replay: bool = False
    """Its parent's replay compiles this step again, so the tree offers the replay in the row below."""


Item = object
"""What a reader yields: a Node, a Problem, or a record of any other type, which `Facts.of` gives back."""
