"""Two runs as one tree, in which each entry stands for a pair."""

import os
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product, zip_longest
from typing import NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import RANK
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.storage.source import Source
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.paired_nodes import PairedNodes, Surroundings
from irlens_tui.workspace.pairing import Partners, lone_rank
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.recognise import is_text
from irlens_tui.workspace.tree import Entry, Tree
from irlens_tui.workspace.workspace import Health, Workspace

FIRST_PAIRING_SECONDS = 0.3
"""Runs that take longer to read are paired before their end, and again after twice as long each time."""


class Side(NamedTuple):
    workspace: Workspace
    top: Entry | None = None
    """The part of it that is compared, such as one rank."""

    @property
    def title(self) -> str:
        return self.top.id if self.top else ", ".join(self.workspace.paths)

    @property
    def is_blank(self) -> bool:
        return self.title == os.devnull

    def only_text(self) -> Entry | None:
        """Return the side's one text, if it has no more: a bare file, or a module whose kernels are parts of
        it.
        """
        entry = self.top or self.workspace.tree.root
        while len(children := self.workspace.tree.children(entry)) == 1 and not entry.node.text:
            entry = children[0]
        return entry if entry.node.text and (entry.node.stem or not children) else None


class TwoRuns(Workspace):
    has_two_runs = True
    has_two_trees = True

    def __init__(self, old: Side, new: Side, prepare: Callable[[Workspace], None] | None = None) -> None:
        """Take two sides. `prepare` is called on each run once it is read, before they are paired."""
        # Every level is lazy here, so releasing one could drop the step that its cousin follows.
        super().__init__(
            new.workspace.paths, Tree(is_step=self._is_step, releases=False), new.workspace.count_cache
        )
        self._prepare = prepare
        self.old = old
        self.new = new
        # Two ranks are parts of one run.
        self._runs = list(dict.fromkeys((old.workspace, new.workspace)))
        self._nodes = PairedNodes(old.workspace, new.workspace)
        self._paired = False
        self._early_tops: Partners | None = None
        self._paused_until = 0.0
        self._failure: TraceError | None = None

    def read(self) -> "TwoRuns":
        for side in (self.old, self.new):
            if side.top is None:
                side.workspace.read()
                if self._prepare:
                    self._prepare(side.workspace)
            elif side.top.node.family == RANK:
                side.workspace.request_rank(side.top.node.key, wait=True)
        if self.new.top is None:
            self.tree.merge(differing_files(self.old.workspace, self.new.workspace))
        old_text = self.old.only_text()
        new_text = self.new.only_text()
        texts = old_text, new_text
        are_single_texts = any(texts) and (old_text or self.old.is_blank) and (new_text or self.new.is_blank)
        self.has_two_trees = not are_single_texts
        if self._early_tops and not (self.has_two_trees and self._early_tops == self._tops()):
            self.tree.clear()  # A rank turned up late, so the tree has another shape.
        if self.has_two_trees:
            self.tree.merge(self._nodes.children(None, self._tops(), Surroundings()))
        else:
            self.tree.merge([self._nodes.node(None, texts, 0, Surroundings())._replace(kind="step")])
        self._paired = True
        self.tree.notify()
        return self

    def _read_in_background(self) -> None:
        if self.new.top is None:
            self._read_side_by_side()
        self.read()
        for side in (self.old, self.new):
            if side.top is None:
                side.workspace.start()  # All is read, so this only watches its files.

    def _read_side_by_side(self) -> None:
        started = time.monotonic()
        due = FIRST_PAIRING_SECONDS
        while sum(run.read_batch() for run in self._runs):
            checkpoint()
            while not self.is_empty() and time.monotonic() < self._paused_until:
                time.sleep(0.01)
            if (elapsed := time.monotonic() - started) >= due:
                due = 2 * elapsed
                self._pair_so_far()

    def _pair_so_far(self) -> None:
        if self.old.only_text() or self.new.only_text() or self._early_tops not in (None, self._tops()):
            return
        if self.tree.merge(self._nodes.children(None, self._tops(), Surroundings(), early=True)):
            self._early_tops = self._tops()

    def close(self) -> None:
        super().close()
        for side in (self.old, self.new):
            if side.top is None:
                side.workspace.close()

    def _give_up(self, reason: str) -> None:
        self._failure = TraceError(reason)
        self.tree.notify()

    def subscribe(self, changed: Callable[[], None]) -> None:
        self.tree.subscribers.append(changed)
        for run in self._runs:
            run.subscribe(changed)

    def pause(self, seconds: float) -> None:
        self._paused_until = time.monotonic() + seconds
        for run in self._runs:
            run.pause(seconds)

    def request_rank(self, key: Hashable | None = None, wait: bool = False) -> None:
        """Do nothing, since every rank that is compared is read without being asked for."""

    def is_reading(self) -> bool:
        return not self._paired and self._failure is None

    def is_live(self) -> bool:
        return False

    def is_outdated(self) -> bool:
        return any(run.is_outdated() for run in self._runs)

    def reopened(self) -> "TwoRuns":
        if self.new.top:
            raise TraceError("Leave this comparison with q, and reload there")
        return TwoRuns(
            Side(self.old.workspace.reopened()), Side(self.new.workspace.reopened()), self._prepare
        )

    def runs(self) -> Sequence[Workspace]:
        return [self.old.workspace, self.new.workspace]

    def has_rows(self, test: Callable[[Facts], bool]) -> bool:
        return any(run.facts.passes(test) for run in (*self._runs, self))

    def unread_ranks(self) -> int:
        return 0

    def progress(self) -> float:
        return sum(run.progress() if run.is_reading() else 1 for run in self._runs) / len(self._runs)

    def health(self) -> Health:
        """Combine the health of both runs. They are asked each time, since damage can turn up after their
        scans.
        """
        of_pairing = Health(self.facts.problems, self.facts.problem_count, self.facts.damaged, refused=False)
        parts = [*(run.health() for run in self._runs), of_pairing]
        listed = [problem for part in parts for problem in part.problems]
        distinct = list(dict.fromkeys(listed))
        return Health(
            distinct,
            sum(part.total for part in parts) - (len(listed) - len(distinct)),
            any(part.damaged for part in parts),
            any(part.refused for part in parts),
        )

    def is_empty(self) -> bool:
        return not self._paired and not self._early_tops

    def check_not_empty(self) -> None:
        if self._failure:
            raise self._failure

    def _tops(self) -> Partners:
        old, new = (side.top or side.workspace.tree.root for side in (self.old, self.new))
        old_rank = lone_rank(old)
        new_rank = lone_rank(new)
        several = any(sum(child.node.family == RANK for child in top.children) > 1 for top in (old, new))
        if several or (old_rank and new_rank and old_rank.id == new_rank.id):
            return old, new
        return old_rank or old, new_rank or new

    def partners(self, entry: Entry) -> Partners:
        return self._nodes.partners.get(entry.node.key, (None, None))

    def sides_of(self, top: Entry | None) -> list[Side | None]:
        """Return the part of each run that an entry stands for, or None for a run that lacks it."""
        if top is None or top.parent is None:
            return [self.old, self.new]
        parts = zip((self.old, self.new), self.partners(top), strict=True)
        return [Side(side.workspace, part) if part else None for side, part in parts]

    def is_source(self, entry: Entry) -> bool:
        """Say whether an entry is the text that the first step was made from, such as a kernel's Python."""
        old, new = self.partners(entry)
        if entry.node.kind != "artifact" or old is None or new is None or new.parent is None:
            return False
        return any(sibling.node.input.base == new.node.key for sibling in new.parent.children)

    def standing_for(self, original: Entry) -> Entry | None:
        """Find the entry of this tree that stands for an entry of either run."""
        for above in original.lineage():
            if parent := self.tree.get(self._nodes.keys.get(above)):
                self.tree.children(parent)
        return self.tree.get(self._nodes.keys.get(original))

    def _default_pair(self, entry: Entry) -> Pair:
        are_files = not (self.has_two_trees or self.new.top) and entry.parent is self.tree.root
        files = (self.old.title, self.new.title) if are_files else None
        return self.run_pair(entry)._replace(files=files)

    def run_pair(self, entry: Entry) -> Pair:
        """Pair the entry of one run with that of the other."""
        return Pair(
            *self.partners(entry), between_runs=True, unrecorded=entry.node.key in self._nodes.unrecorded
        )

    def step_pair(self, entry: Entry) -> Pair:
        old, new = self.partners(entry)
        in_its_run = self.new.workspace.pair(new) if new else self.old.workspace.pair(old or entry)
        return Pair(self.standing_for(in_its_run.old) if in_its_run.old else None, entry, is_step=True)

    def _is_step(self, entry: Entry) -> bool:
        """Count as steps also a kernel that was paired by its text, and a leaf that only one run has.

        These would otherwise pass unnoticed.
        """
        node = entry.node
        if node.kind in ("step", "artifact") or not self.has_two_trees:
            return node.kind == "step"
        return bool(node.stem and node.text) or (not node.children and not all(self.partners(entry)))


def differing_files(old: Workspace, new: Workspace) -> Iterator[Problem]:
    """Report the text files that differ but that no reader claims, which a comparison must not pass over."""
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
