"""The opened inputs of one run, read into one tree."""

from collections.abc import Callable, Hashable, Sequence

from irlens_tui.model.node import RANK
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.storage.raw import Spool
from irlens_tui.storage.source import ReadOptions, Source
from irlens_tui.workspace.count_cache import CountCache
from irlens_tui.workspace.inputs import Inputs
from irlens_tui.workspace.loader import Loader
from irlens_tui.workspace.nothing_found import EMPTY_FOLDER
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry, Tree
from irlens_tui.workspace.workspace import Health, Workspace

_CLOSING_STEPS = 4
"""The batches that a scan has left once all its bytes are read."""


class Run(Workspace):
    def __init__(
        self, paths: Sequence[str], options: ReadOptions | None = None, any_text: bool = False
    ) -> None:
        super().__init__(
            paths, Tree(self._read_if_waiting), CountCache(paths, bool(options and options.cache))
        )
        self._options = options
        self._any_text = any_text
        self._inputs = Inputs(paths, options or ReadOptions(), any_text)
        self.loader = Loader(self._inputs, self.tree)

    def _read_if_waiting(self, key: Hashable) -> None:
        if self.loader.is_pending(key):
            self.loader.finish(key)

    def read(self) -> "Run":
        for spool in self.spools():
            spool.drained.wait()
        self.loader.discover()
        self.loader.finish()
        self.check_not_empty()
        return self

    def read_batch(self) -> bool:
        if self._inputs.pipes:
            return False
        if not self.loader.discovered:
            self.loader.discover()
        self.loader.step()
        return self.loader.busy

    def _read_in_background(self) -> None:
        self.loader.discover()
        while self.loader.busy and not self._has_read_anything():
            self.loader.step()
        # The rest waits for the first screen. But a small file would then be said to be still unread.
        for _ in range(_CLOSING_STEPS):
            if self.loader.progress >= 1:
                self.loader.step()
        self.loader.run(self._stop)

    def close(self) -> None:
        super().close()
        self._inputs.close()

    def spools(self) -> Sequence[Spool]:
        return self._inputs.spools

    def _give_up(self, reason: str) -> None:
        self.tree.merge([Problem("", reason)])
        self.loader.discovered = True
        self.tree.notify()

    def subscribe(self, changed: Callable[[], None]) -> None:
        self.tree.subscribers.append(changed)

    def pause(self, seconds: float) -> None:
        self.loader.pause(seconds)

    def request_rank(self, key: Hashable | None = None, wait: bool = False) -> None:
        if wait:
            self.loader.finish(key)
        else:
            self.loader.request(key)

    def is_reading(self) -> bool:
        return self.loader.busy

    def is_live(self) -> bool:
        return self.loader.live

    def is_outdated(self) -> bool:
        return self._inputs.watch.outdated

    def reopened(self) -> "Run":
        if self._inputs.pipes:
            raise TraceError("A pipe cannot be read again")
        return Run(self.paths, self._options, self._any_text)

    def left_out(self) -> Sequence[Source]:
        return self._inputs.left_out()

    def unread_ranks(self) -> int:
        return self.loader.unread_roots

    def progress(self) -> float:
        return self.loader.progress

    def health(self) -> Health:
        facts = self.facts
        return Health(facts.problems, facts.problem_count, facts.damaged, bool(self._inputs.refused))

    def is_empty(self) -> bool:
        return not (self._has_read_anything() or self.loader.unread_roots)

    def _has_read_anything(self) -> bool:
        has_nodes = any(e.children or e.node.family != RANK for e in self.tree.root.children[:64])
        return has_nodes or self.facts.has_own_rows

    def check_not_empty(self) -> None:
        if self._inputs.is_blank or not self.is_empty() or self.loader.busy or self.loader.live:
            return
        problems = self.facts.problems
        cause = next((problem for problem in problems if problem.damage), None)
        if cause in self._inputs.refused:  # It says what to do already.
            raise TraceError(str(cause))
        if not (problems or self._inputs.has_files):
            raise TraceError(f"{', '.join(self.paths)}: {EMPTY_FOLDER}")
        subject = f"{', '.join(self.paths)}:"
        if problems:
            subject = f"{cause or '; '.join(map(str, problems[:2]))};"
        raise TraceError(f"{subject} nothing here can be opened; `irlens-tui --help` lists what can")

    def step_pair(self, entry: Entry) -> Pair:
        return Pair(self.tree.get(entry.node.input.base), entry, is_step=True)
