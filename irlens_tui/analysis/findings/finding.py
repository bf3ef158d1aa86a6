"""What a finding is, and what looks for them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

EVERY_RULE = "every rule"
"""The rule of an `Unknown`, when nothing could be checked."""

Severity = Literal["error", "major", "minor"]
"""An error cannot compile or launch. A minor finding touches little of the work, or code that is not run."""
SEVERITIES: Sequence[Severity] = ("error", "major", "minor")


class Evidence(NamedTuple):
    """A place that shows a finding. It holds a key and no entry, so that lazy steps can be freed."""

    node: Hashable
    """The key of the finding's entry, or of a node below it."""
    line: int | None = None
    """From 0, in that node's text."""


class Finding(NamedTuple):
    entry: Entry | None
    """The kernel or compile that it is about. None for the whole input."""
    name: str
    """Of that kernel, function or device."""
    rule: str
    message: str
    """What, where, why and what to try."""
    file: str | None = None
    line: int | None = None
    """In the user's source, from 1."""
    cause: tuple[str, ...] = ()
    estimated: bool = False
    evidence: tuple[Evidence, ...] = ()
    """Enter goes to the first. The viewer marks them all."""
    severity: Severity = "major"

    @property
    def matters(self) -> bool:
        """Say whether the top line, the marks and the overview count this finding."""
        return self.severity != "minor"


def _whole_input(workspace: Workspace, top: Entry | None) -> Sequence[Entry]:
    return [workspace.tree.root]


class Finder(NamedTuple):
    applies: Callable[[Facts], bool]
    """Whether the input has anything for it to look at. Must be quick."""
    examine: Callable[[Workspace, Entry], Iterable[Finding | Unknown]]
    """Given one run and one of the subjects. It may read the input; its answers are remembered."""
    subjects: Callable[[Workspace, Entry | None], Sequence[Entry]] = _whole_input
    """The parts that can be examined apart. What is found in one is about it, or lies below it.

    It gets the entry that is asked about, and may leave out the parts that are neither around nor below that.
    """
    looks_below: bool = True
    """False if its findings are about the subjects themselves, so a question about a part of one skips it."""
    revise: Callable[[Workspace, Finding], Finding] = lambda workspace, finding: finding
    """Adjusts a remembered finding to what the rest of the input says by now."""
