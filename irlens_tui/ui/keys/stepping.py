"""The keys that choose which step is shown, and against what."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from irlens_tui.analysis import navigation
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.result import UNCHANGED, Counts
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.session.lookahead import Guess
from irlens_tui.ui.session.session import Selection, Session
from irlens_tui.views.targets import Compare, GoTo
from irlens_tui.workspace.pairing import counterpart
from irlens_tui.workspace.tree import Entry

_ELSEWHERE_STEPS = 2000
_STEPS_AHEAD = 300


def _is_worth_a_stop(step: Entry, counts: Counts) -> bool:
    return counts.status not in (*UNCHANGED, "unknown") or counts.damaged or step.node.has_failure


class StepKeys:
    def __init__(self, session: Session, is_opening: Callable[[], bool]) -> None:
        self._session = session
        self._workspace = session.workspace
        self._is_opening = is_opening
        self._looking_elsewhere = session.tasks.new()
        self._owed: tuple[Selection | None, int] = (None, 0)
        """From which selection `]` is moving on, and by how many steps."""

    def actions(self) -> list[Action]:
        # These need to know where they start from, but not to have it on screen.
        finding = self._session.is_finding or self._is_opening()
        stepping = finding and not self._steps_owed()
        passes = Hint(12, "] [", "pass")
        changed = Hint(13, "}", "changed")
        sibling = "this step in the next config, range, recompile or rank"
        entry = self._session.selection.entry
        has_family = entry is not None and any(above.node.family for above in entry.lineage())
        return [
            Action("]", "next step", partial(self._step, 1), passes, stepping),
            Action("[", "previous step", partial(self._step, -1), waits=stepping),
            Action("}", "next step that really changed", partial(self._changed_step, 1), changed, finding),
            Action("{", "previous step that really changed", partial(self._changed_step, -1), waits=finding),
            Action(
                ">",
                sibling,
                partial(self._sibling, 1),
                Hint(33, "> <", "sibling") if has_family else None,
                applies=has_family,
            ),
            Action("<", "this step in the previous one", partial(self._sibling, -1), applies=has_family),
            Action("e", "next place where this pass changed code", self._go_elsewhere),
            Action("m", "pin this step's pipeline as the base, or clear the pin", self._pin),
            Action(
                "",
                "diff against the previous recompile, config or range",
                self._against_previous,
                applies=has_family,
            ),
            Action("ctrl+o", "go back", self._session.back),
        ]

    def view_options(self) -> list[Action]:
        actions = [Action("r", "the producer's raw text, and its plain diff", self._toggle_raw)]
        if self._workspace.has_two_trees:
            actions.append(Action("a", "against the other run, or the step before", self._toggle_against))
        return actions

    def _steps_owed(self) -> int:
        start, count = self._owed
        return count if self._session.is_finding and start is self._session.selection else 0

    def _step(self, direction: int) -> None:
        """Go one step on or back.

        A held key adds up its presses, so the steps in between are never loaded.
        """
        start = self._session.current()
        owed = self._steps_owed() + direction
        self._session.lookahead.guess = Guess(direction, changed_only=False)

        def find() -> Entry:
            steps = list(islice(navigation.steps_from(self._workspace, start, owed), abs(owed)))
            if owed and not steps:
                raise CannotAct(self._at_the_end(owed, "step"))
            return steps[-1] if steps else start

        self._find(find, owed)

    def _changed_step(self, direction: int) -> None:
        start = self._session.current()
        counts = self._session.counts
        basis = self._session.selection.basis
        self._session.lookahead.guess = Guess(direction, changed_only=True)
        skipped = Unknowns()

        def find() -> Entry:
            for step in navigation.steps_from(self._workspace, start, direction):
                step_counts = counts.count(step, basis)
                if _is_worth_a_stop(step, step_counts):
                    return step
                if step_counts.status == "unknown":
                    skipped.add_if_unknown(step, self._workspace.pair(step, basis).compare())
            if skipped:
                raise CannotAct(f"No other change was found, but {skipped.summary()}")
            raise CannotAct(self._at_the_end(direction, "step that changed anything"))

        def show(step: Entry) -> None:
            self._session.show(step, rewrites_first=True)
            if skipped:
                self._session.say(f"On the way, {skipped.summary()}")

        self._owed = (self._session.selection, 0)
        self._session.find(find, show)

    def _at_the_end(self, direction: int, what: str) -> str:
        if direction < 0:
            return f"There is no earlier {what}"
        growing = self._workspace.is_reading() or self._workspace.is_live()
        return f"There is no later {what} yet" if growing else f"There is no later {what}"

    def _find(self, find: Callable[[], Entry], owed: int = 0) -> None:
        self._owed = (self._session.selection, owed)
        self._session.find(find, self._session.show)

    def _family(self) -> tuple[Entry, list[Entry]]:
        alternatives = navigation.family_of(self._session.current())
        if alternatives is None:
            raise CannotAct("This has no other config, range, recompile or rank")
        return alternatives

    def _sibling(self, direction: int) -> None:
        entry = self._session.current()
        (member, family) = self._family()
        at = family.index(member) + direction
        if not 0 <= at < len(family):
            raise CannotAct(f"This is the {'last' if direction > 0 else 'first'} of {len(family)}")
        self._find(lambda: counterpart(self._workspace.tree, entry, member, family[at]) or family[at])

    def _against_previous(self) -> None:
        member, family = self._family()
        if family[0] is member:
            raise CannotAct("This is the first of its kind; > goes to the next")
        self._session.go(Compare(member, family[family.index(member) - 1]))

    def _pin(self) -> None:
        session = self._session
        entry = self._session.current()
        basis = self._session.selection.basis
        if basis.pinned:
            session.compare_with(basis._replace(pinned=None))
            session.say("The pin is cleared")
        elif entry.node.text:
            session.compare_with(basis._replace(pinned=entry))
            session.say("Pinned: now > or the tree picks what to compare with it")
        else:
            raise CannotAct("There is no text here to pin")

    def _toggle_raw(self) -> None:
        basis = self._session.selection.basis
        self._session.compare_with(basis._replace(raw=not basis.raw))

    def _toggle_against(self) -> None:
        basis = self._session.selection.basis
        self._session.compare_with(basis._replace(other_run=not basis.other_run))
        self._session.say("Against the step before" if basis.other_run else "Against the other run")

    def prepare(self) -> None:
        """Look for a step where this pass changed something, if the one on screen changed nothing."""
        session = self._session
        step = self._session.step

        def mention(other: Entry | None) -> None:
            if other:
                where = " ▸ ".join(session.labels.path(other)[-3:-1])
                session.viewer.add_afterword(f"It changed nothing here; e goes to where it did: {where}")

        if session.is_loading:
            self._looking_elsewhere.cancel()
        elif step and step.pair.is_step and step.sheet.comparison.status in UNCHANGED:
            self._looking_elsewhere.want(step.sheet, self._elsewhere(step.entry, _ELSEWHERE_STEPS), mention)

    def look_ahead(self) -> bool:
        """Ask for the next step to be prepared, and say whether that is under way."""
        session = self._session
        step = self._session.step
        basis = self._session.selection.basis
        if step is None or step.is_overview or session.is_loading:
            return False
        start = step.entry
        guess = session.lookahead.guess

        def find() -> Entry | None:
            for other in islice(navigation.steps_from(self._workspace, start, guess.direction), _STEPS_AHEAD):
                if not guess.changed_only or _is_worth_a_stop(other, session.counts.count(other, basis)):
                    return other
            return None

        session.lookahead.want(step, find, basis, session.viewer.arrangement)
        return session.lookahead.running

    def _elsewhere(self, entry: Entry, limit: int | None) -> Callable[[], Entry | None]:
        basis = self._session.selection.basis
        return partial(navigation.changed_elsewhere, self._workspace, entry, basis, limit)

    def _go_elsewhere(self) -> None:
        entry = self._session.current()

        def go_there(other: Entry | None) -> None:
            if other is None:
                raise CannotAct(f"{entry.node.name} changed nothing anywhere else")
            self._session.go(GoTo(other))

        self._session.find(self._elsewhere(entry, None), go_there)
