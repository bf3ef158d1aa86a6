"""The keys that go between a step's rewrites and its full diff."""

from collections.abc import Callable

from irlens_tui.diff.rewrites.wording import title
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.footer import Footer
from irlens_tui.ui.viewer.lines import place_of
from irlens_tui.ui.viewer.pane import Viewer
from irlens_tui.ui.viewer.rewrite_sheet import RewriteSheet


class RewriteKeys:
    def __init__(self, viewer: Viewer, footer: Footer, before_jump: Callable[[], None]) -> None:
        self._viewer = viewer
        self._footer = footer
        self._before_jump = before_jump

    def actions(self) -> list[Action]:
        viewer = self._viewer
        switch = in_place = None
        if viewer.by_rewrite:
            switch = Hint(12, "D", "full diff")
            in_place = Hint(22, "p", "in place")
        elif viewer.rewrites and viewer.rewrites.rewrites.repeat:
            switch = Hint(12, "D", "rewrites")
            in_place = Hint(22, "p", "next site")
        return [
            Action("D", "the full diff, or each rewrite once", self._switch, switch),
            Action(
                "p", "show this site in place; there, go to the rewrite's next site", self._site, in_place
            ),
        ]

    def _sheet(self) -> RewriteSheet:
        if self._viewer.rewrites is None:
            raise CannotAct("There are no rewrites here; } goes to a step that changed")
        return self._viewer.rewrites

    def _switch(self) -> None:
        self._sheet()
        self._viewer.prefer_rewrites(not self._viewer.by_rewrite)

    def _site(self) -> None:
        viewer = self._viewer
        sheet = self._sheet()
        place = self._viewer.place
        number = sheet.site_of(place) if place else None
        if viewer.by_rewrite and place:
            self._before_jump()
            viewer.go_in_place(place)
        elif number:
            sites = sheet.rewrites.found[number.rewrite].sites
            number = number._replace(site=(number.site + 1) % len(sites))
            viewer.go_in_place(place_of(sites[number.site].result))
        else:
            raise CannotAct("This line belongs to no rewrite; n goes to a change")
        if number:
            rewrite = sheet.rewrites.found[number.rewrite]
            which = (
                f"Site {number.site + 1:,} of {len(rewrite.sites):,}: {title(sheet.rewrites.diff, rewrite)}"
            )
            self._footer.say(f"{which}   (p next site, D rewrites)")
