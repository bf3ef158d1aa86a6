"""The keys that ask something about the trace, and answer with a list."""

from collections.abc import Callable
from functools import partial

from irlens_tui.analysis.navigation import owner_of
from irlens_tui.diff.matching import NONE
from irlens_tui.model.node import RANK
from irlens_tui.model.stack import innermost_own
from irlens_tui.report.page import Section
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.section_list import Callback
from irlens_tui.ui.session.session import Session
from irlens_tui.views.blame import line_history, matching_lines, pattern_blame, source_blame
from irlens_tui.views.rewrites import rewrite_list
from irlens_tui.views.targets import GoTo, Listing
from irlens_tui.workspace.replay import replay
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace

_LIST_MARGIN = 3


class QuestionKeys:
    def __init__(self, session: Session, footer: Footer, browse: Callable[[Workspace], object]) -> None:
        self._session, self._workspace = session, session.workspace
        self._footer, self._browse = footer, browse
        self._replaying = session.tasks.new(awaited=True)

    def actions(self) -> list[Action]:
        blame = partial(self._ask, "blame regex: ", pattern_blame)
        history = "blame this line: the step that made it, and each that changed it"
        actions = [
            Action(
                "O",
                "overview of this kernel, module or run; again goes up",
                self._overview,
                Hint(19, "O", "overview"),
                brief="overview; again goes up",
            ),
            Action(
                "S",
                "summary: the list of rewrites",
                self._summary,
                Hint(34, "S", "summary"),
                brief="list of rewrites",
            ),
            Action("B", history, self._history, Hint(35, "B", "blame"), brief="which pass made this line"),
            Action(
                "f",
                "blame a pattern: the steps that add or remove matching lines",
                blame,
                brief="which pass made a pattern",
            ),
            Action(
                "U",
                "blame a line of your Python: the steps that touch what came from it",
                self._ask_source,
                brief="what became of my line",
            ),
            Action("F", "search the whole trace", partial(self._ask, "search all, regex: ", matching_lines)),
            Action("#", "draw the layout of this ttgir value", self._layout, brief="draw a tensor's layout"),
            Action("L", "the last list again", self._session.picker.reopen),
        ]
        if self._workspace.has_two_runs:
            return actions
        return [
            *actions,
            Action(
                "R",
                "replay: recompile this Triton kernel, to see its passes",
                self._replay,
                brief="replay a Triton kernel",
            ),
            Action("", "compare this rank with another", self._compare_ranks),
            Action("", "read all ranks", self._workspace.request_rank),
        ]

    def _ask(self, label: str, answer: Callable[[Workspace, str], Listing], text: str = "") -> None:
        self._footer.ask(
            Prompt(label, lambda typed: self._session.go(answer(self._workspace, typed)), text=text)
        )

    def _ask_source(self) -> None:
        """The cursor's own source line is offered."""
        frame = innermost_own(self._session.viewer.frames())
        offered = frame.file_and_line if frame else ""
        self._ask("blame file:line: ", source_blame, offered)

    def _overview(self) -> None:
        if not self._workspace.tree.root.children and not self._workspace.is_reading():
            raise CannotAct("A profile alone has only these tables; ( and ) go through them")
        entry, root = self._session.current(), self._workspace.tree.root
        if entry is root:
            raise CannotAct("This is the overview of the whole input")
        above = None if self._workspace.has_two_runs else owner_of(entry)
        self._session.go(GoTo(above or root, other_run=True, overview=True))

    def _summary(self) -> None:
        sheet = self._session.viewer.rewrites
        if sheet is None:
            raise CannotAct("There is no diff here to summarise")
        self._session.go(rewrite_list(sheet.rewrites))

    def _history(self) -> None:
        step, place = self._session.step, self._session.viewer.place
        if step is None or place is None:
            raise CannotAct("Put the cursor on a line first")
        owner = step.entry if place.on_new else step.pair.old
        document, statement, diff = step.sheet.document(place.on_new), place.statement, step.sheet.diff
        removed_by = None
        if diff and not place.on_new and step.pair.is_step:
            if diff.old_partner[statement] == NONE:
                removed_by = step.entry
            else:
                owner, document, statement = step.entry, diff.new, diff.old_partner[statement]
        if owner is None or (step.pair.between_runs and not place.on_new):
            raise CannotAct("This side has no steps before it here; o goes to the other side")
        self._session.go(line_history(self._workspace, owner, document, statement, removed_by))

    def _layout(self) -> None:
        # What it imports would slow the start.
        from irlens_tui.views.layout_at_cursor import layout_listing, may_have_layouts

        viewer = self._session.viewer
        if viewer.place is None or not may_have_layouts(viewer.sheet.document(viewer.place.on_new)):
            raise CannotAct("Put the cursor on a line of ttgir first")
        document, width = viewer.sheet.document(viewer.place.on_new), viewer.app.size.width - _LIST_MARGIN
        self._session.go(layout_listing(document, viewer.place.statement, viewer.value, width))

    def _replay(self) -> None:
        session, python = self._session, self._session.settings.python
        kernel = next((above for above in reversed(session.current().lineage()) if above.node.replay), None)
        if kernel is None:
            raise CannotAct("Only a Triton kernel with a recorded ttir can be replayed")

        def done(added: list[Entry]) -> None:
            session.say("Replayed: the passes are below the kernel, in the tree")
            session.go(GoTo(added[0]))

        session.say(f"Recompiling {kernel.node.name} with {python}…")
        self._replaying.run(partial(replay, self._workspace.tree, kernel, python), done)

    def _compare_ranks(self) -> None:
        own = next(iter(self._session.current().lineage()), None)
        ranks = [entry for entry in self._workspace.tree.root.children if entry.node.family == RANK]
        if own is None or own not in ranks or len(ranks) < 2:
            raise CannotAct("That takes a step of one rank, in an input with several")

        def compare(other: Entry) -> None:
            runs = TwoRuns(Side(self._workspace, own), Side(self._workspace, other))
            runs.start()
            self._browse(runs)

        rows = [Section([(r.label, "")], target=Callback(partial(compare, r))) for r in ranks if r is not own]
        self._session.picker.show(f"Compare {own.label} with", rows)
