"""Groups a diff's sites into rewrites."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff, Row
from irlens_tui.diff.rewrites.sites import Site, find_sites
from irlens_tui.diff.rewrites.variation import Variation, Variations
from irlens_tui.diff.rewrites.wiring import Wiring, Wirings, edit_in_place
from irlens_tui.model.cancel import checkpoint

_WORTH_FOLDING = 0.5
"""The share of the changed rows that must be repeats. Below it, the diff in its own order reads better."""


class Rewrite(NamedTuple):
    sites: Sequence[Site]
    """In the diff's order."""
    removed_ops: list[str]
    added_ops: list[str]
    """Of one site, in its order. An op that was edited is in both, and a rewired user in neither."""
    variation: Variation

    @property
    def example(self) -> Site:
        return self.sites[self.variation.example]


class Rewrites(NamedTuple):
    diff: Diff
    found: Sequence[Rewrite]
    """The commonest first."""
    moves: Sequence[Row]

    @property
    def site_count(self) -> int:
        return sum(len(rewrite.sites) for rewrite in self.found)

    @property
    def repeat(self) -> bool:
        """Whether they tell the change better than the full diff does."""
        # Without values, equal ops do not make an equal edit; and a text that came or went is no edit.
        if not (self.diff.old.parsed.owner and self.diff.new.parsed.owner):
            return False
        repeated = sum(len(site.rows) for rewrite in self.found for site in rewrite.sites[1:])
        return repeated > 0 and repeated >= _WORTH_FOLDING * (len(self.diff.changes) - len(self.moves))


def find_rewrites(diff: Diff) -> Rewrites:
    groups: dict[Hashable, tuple[list[Site], list[Wiring]]] = {}
    wiring_of = Wirings(diff).of
    for site in find_sites(diff):
        checkpoint()
        wiring = wiring_of(site)
        sites, wirings = groups.setdefault(wiring.signature, ([], []))
        sites.append(site)
        wirings.append(wiring)
    variations = Variations(diff)
    found = []
    for sites, wirings in groups.values():
        checkpoint()
        variation = variations.among(sites, wirings)
        example = sites[variation.example]
        found.append(Rewrite(sites, _ops(diff.old, example.old), _ops(diff.new, example.new), variation))
    found.sort(key=lambda rewrite: (-len(rewrite.sites), edit_in_place(rewrite.example) is Change.TYPE))
    return Rewrites(diff, found, [row for row in diff.changes if row.change is Change.MOVED])


def site_lines(diff: Diff, site: Site) -> tuple[list[int], list[int]]:
    """Its share of the diff's `removed_lines` and `added_lines`."""
    old, new = diff.old.statements, diff.new.statements
    removed = {line + 1 for row in site.rows if row.old != NONE for line in old[row.old].lines}
    added = {line + 1 for row in site.rows if row.new != NONE for line in new[row.new].lines}
    return sorted(removed), sorted(added)


def _ops(document: Document, statements: list[int]) -> list[str]:
    return [op for index in sorted(statements) if (op := document.statements[index].op)]
