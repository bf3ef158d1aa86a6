"""Collects what a question could not learn, so that its answer never passes for complete."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from irlens_tui.diff.comparison import Comparison
from irlens_tui.model.problem import NotRecorded, Problem, TraceError
from irlens_tui.workspace.tree import Entry, Tree
from irlens_tui.workspace.workspace import Workspace

NOTHING_COMPARED = (
    "Nothing could be compared, since no text here is known to follow another. "
    "Record a dump of each pass, or number the files in their order."
)
_NO_REASON = "Its input or its result is not recorded."
_UNREAD_RANKS = "They are not read yet: open them in the tree, or all from the menu (?)."


class Unknown(NamedTuple):
    """Something that could not be checked, which is not the same as finding nothing."""

    entry: Entry | None
    """The kernel or compile that it is about, if the question tells them apart."""
    subject: str
    """A figure such as `peak memory`, or a rule such as `spills`."""
    reason: str
    """What is missing, and how to record it."""


class Unknowns:
    """The figures and rules that are unknown, and the steps that could not be compared."""

    def __init__(self, unknowns: Iterable[Unknown] = ()) -> None:
        self.items = list(unknowns)
        self._step_reasons: dict[str, str] = {}
        """They are kept by id, so that a walk over all steps can free the entries behind it."""
        self.compared = 0
        """How many steps the question did look into."""

    @classmethod
    def about(cls, workspace: Workspace, top: Entry | None = None) -> "Unknowns":
        """Start with the ranks that are not read yet, if the question is about the whole input."""
        unknowns = cls()
        is_whole_input = top is None or top.parent is None
        if is_whole_input and (unread := workspace.unread_ranks()):
            unknowns.add(f"{unread:,} ranks", _UNREAD_RANKS)
        return unknowns

    def __len__(self) -> int:
        return len(self.items) + len(self._step_reasons)

    def add(self, subject: str, reason: str) -> None:
        self.items.append(Unknown(None, subject, reason))

    def has(self, *subjects: str) -> bool:
        """Say whether any of these subjects is unknown."""
        return any(unknown.subject in subjects for unknown in self.items)

    @contextmanager
    def reading(self, workspace: Workspace, subject: str) -> Iterator[None]:
        """Make a subject unknown if its file cannot be read, so that the other answers still stand."""
        try:
            yield
        except TraceError as error:
            self.add(subject, str(error))
            problem = Problem("", str(error), damage=not isinstance(error, NotRecorded))
            # A new problem makes the browser ask again, so the same one must not be news twice.
            if problem not in workspace.facts.problems:
                workspace.tree.merge([problem])

    def add_step(self, step: Entry, reason: str = "") -> None:
        """Count a step as not compared. The default reason is its note, which says what to record."""
        if reason or not begins_pipeline(step):
            self._step_reasons[step.id] = reason or step.node.note or _NO_REASON

    def add_failure(self, tree: Tree, step: Entry, error: TraceError) -> None:
        """Count a step that could not be read. Damage is listed among the problems too."""
        self.add_step(step, str(error))
        if not isinstance(error, NotRecorded):
            tree.merge([Problem("", str(error))])

    def add_if_unknown(self, step: Entry, comparison: Comparison) -> None:
        if comparison.status == "unknown":
            self.add_step(step, "; ".join(comparison.warnings))

    def sentences(self) -> list[str]:
        """Say each reason once, as in "spills: unknown in 3 places. No SASS was recorded."."""
        counts = Counter((unknown.subject, unknown.reason) for unknown in self.items)
        subjects: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        for (subject, reason), count in counts.items():
            subjects[reason, count].append(subject)
        sentences = []
        for (reason, count), names in subjects.items():
            places = f" in {count:,} places" if count > 1 else ""
            sentences.append(f"{', '.join(names)}: unknown{places}. {reason}")
        if self._step_reasons:
            sentences.append(self._steps_sentence())
        return sentences

    def summary(self) -> str:
        """Join the sentences into one paragraph."""
        return " ".join(self.sentences())

    def _steps_sentence(self) -> str:
        """Count the steps, and name one that has the commonest reason."""
        count = len(self._step_reasons)
        commonest = Counter(self._step_reasons.values()).most_common(1)[0][0]
        example = next(step for step, reason in self._step_reasons.items() if reason == commonest)
        if count == 1:
            return f"1 step could not be compared, {example}: {commonest}"
        return f"{count} steps could not be compared, such as {example}: {commonest}"


def begins_pipeline(entry: Entry) -> bool:
    """Say whether a step has no base because nothing comes before it, rather than because one is missing."""
    node = entry.node
    return node.text is not None and node.input.base is None and node.input.text is None and not node.note
