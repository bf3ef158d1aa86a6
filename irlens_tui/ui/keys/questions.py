"""The keys that ask something about the trace, and answer with a list."""

from collections.abc import Callable
from functools import partial

from irlens_tui.analysis.navigation import owner_of
from irlens_tui.model.node import RANK
from irlens_tui.model.stack import innermost_user_frame
from irlens_tui.report.page import Section, Target
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.section_list import Callback
from irlens_tui.ui.panes.layout import Layout
from irlens_tui.ui.session.session import Session
from irlens_tui.views.blame import matching_lines, pattern_blame, source_blame
from irlens_tui.views.inspector import history
from irlens_tui.views.rewrites import rewrite_list
from irlens_tui.views.targets import GoTo, Listing, Replay
from irlens_tui.workspace.replay import replay
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace

_LIST_MARGIN = 5


class QuestionKeys:
    def __init__(
        self, session: Session, layout: Layout, footer: Footer, browse: Callable[[Workspace], object]
    ) -> None:
        self._session = session
        self._workspace = session.workspace
        self._layout = layout
        self._footer = footer
        self._browse = browse
        self._replaying = session.tasks.new(awaited=True)
        session.subscribe_to_targets(self._follow)

    def actions(self) -> list[Action]:
        viewer = self._session.viewer
        place = viewer.place
        has_ranks = not self._workspace.has_two_runs and self._workspace.facts.rank_count > 1
        is_mlir = place is not None and viewer.sheet.document(place.on_new).text.dialect == "mlir"
        return [
            Action(
                "O",
                "overview of this kernel, module or run; again goes up",
                self._overview,
                Hint(25, "O", "overview"),
            ),
            Action(
                "B",
                "blame this line: the passes that made and changed it",
                partial(self._layout.inspect, history.TOPIC.title),
                applies=place is not None,
            ),
            Action("S", "list this step's rewrites", self._summary, applies=viewer.rewrites is not None),
            Action(
                "f",
                "blame a pattern: the passes that add or remove it",
                partial(self._ask, "blame regex: ", pattern_blame),
            ),
            Action("U", "what became of a line of your Python", self._ask_source),
            Action("F", "search the whole trace", partial(self._ask, "search all, regex: ", matching_lines)),
            Action("#", "draw the layout of this ttgir value", self._draw_layout, applies=is_mlir),
            Action(
                "R",
                "replay: compile this Triton kernel again, to see its passes",
                self._replay,
                applies=self._replayable_kernel() is not None,
            ),
            Action("", "compare this rank with another", self._compare_ranks, applies=has_ranks),
            Action("", "read all ranks", self._workspace.request_rank, applies=has_ranks),
        ]

    def _ask(self, label: str, answer: Callable[[Workspace, str], Listing], text: str = "") -> None:
        self._footer.ask(
            Prompt(label, lambda typed: self._session.go(answer(self._workspace, typed)), text=text)
        )

    def _ask_source(self) -> None:
        """Ask for a source line to blame, and offer that of the cursor."""
        frame = innermost_user_frame(self._session.viewer.frames())
        offered = frame.file_and_line if frame else ""
        self._ask("blame file:line: ", source_blame, offered)

    def _overview(self) -> None:
        entry = self._session.current()
        root = self._workspace.tree.root
        if entry is root:
            raise CannotAct("This is the overview of the whole input")
        above = None if self._workspace.has_two_runs else owner_of(entry)
        self._session.go(GoTo(above or root, other_run=True, overview=True))

    def _summary(self) -> None:
        sheet = self._session.viewer.rewrites
        if sheet is None:
            raise CannotAct("There is no diff here to summarise")
        self._session.go(rewrite_list(sheet.rewrites))

    def _draw_layout(self) -> None:
        # What it imports would slow the start.
        from irlens_tui.views.layout_at_cursor import layout_listing, may_have_layouts

        viewer = self._session.viewer
        if viewer.place is None or not may_have_layouts(viewer.sheet.document(viewer.place.on_new)):
            raise CannotAct("Put the cursor on a line of ttgir first")
        document = viewer.sheet.document(viewer.place.on_new)
        width = viewer.app.size.width - _LIST_MARGIN
        self._session.go(layout_listing(document, viewer.place.statement, viewer.value, width))

    def _replayable_kernel(self) -> Entry | None:
        entry = self._session.selection.entry
        return next((above for above in entry.lineage() if above.node.replay), None) if entry else None

    def _replay(self) -> None:
        kernel = self._replayable_kernel()
        if kernel is None:
            raise CannotAct("Only a Triton kernel with a recorded ttir can be replayed, and only in one run")
        self._session.go(Replay(kernel))

    def _follow(self, target: Target) -> None:
        if not isinstance(target, Replay):
            return
        session = self._session
        python = session.settings.python
        kernel = target.kernel

        def done(added: list[Entry]) -> None:
            session.say("Replayed: ] and [ now walk through the passes")
            session.go(GoTo(added[0]))

        session.say(f"Recompiling {kernel.node.name} with {python}…")
        self._replaying.run(partial(replay, self._workspace.tree, kernel, python), done)

    def _compare_ranks(self) -> None:
        top_entry = next(iter(self._session.current().lineage()), None)
        ranks = [entry for entry in self._workspace.tree.root.children if entry.node.family == RANK]
        if top_entry is None or top_entry not in ranks or len(ranks) < 2:
            raise CannotAct("That takes a step of one rank, in an input with several")

        def compare(other: Entry) -> None:
            runs = TwoRuns(Side(self._workspace, top_entry), Side(self._workspace, other))
            runs.start()
            self._browse(runs)

        rows = [
            Section([(r.label, "")], target=Callback(partial(compare, r)))
            for r in ranks
            if r is not top_entry
        ]
        self._session.picker.show(f"Compare {top_entry.label} with", rows)
