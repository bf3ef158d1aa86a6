"""Groups a diff's sites into rewrites."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.origins import origin_of
from irlens_tui.diff.result import Change, Diff, Row
from irlens_tui.diff.rewrites.sites import Site, find_sites
from irlens_tui.diff.rewrites.variation import Variation, Variations
from irlens_tui.diff.rewrites.wiring import Wiring, Wirings, edit_in_place
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.model.cancel import checkpoint

_WORTH_FOLDING = 0.5
"""The share of the changed rows that must be repeats. Below it, the diff in its own order reads better."""


class Missed(NamedTuple):
    """A place with nearly the ops of a rewrite's sites, which the pass left alone."""

    statement: int
    """The one of the old text that makes its result."""
    module: ModulePath
    reason: str
    """What differs there, such as "`add` has another user, `amax`"."""


class Rewrite(NamedTuple):
    sites: Sequence[Site]
    """In the diff's order."""
    removed_ops: list[str]
    added_ops: list[str]
    """Of one site, in its order. An op that was edited is in both, and a rewired user in neither."""
    variation: Variation
    is_plain_text: bool = False
    """It gathers the changed lines that are no ops, in one site. A heading could say nothing of them."""
    modules: Sequence[ModulePath] = ()
    """That of each site. `with_places` fills in this and `missed`."""
    missed: Sequence[Missed] = ()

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
    def say_something(self) -> bool:
        """Say whether any heading tells more than that lines changed."""
        return any(not rewrite.is_plain_text for rewrite in self.found)

    @property
    def repeat(self) -> bool:
        """Say whether the rewrites tell the change better than the full diff does."""
        # Without values, equal ops do not make an equal edit; and a text that came or went is no edit.
        if not (self.diff.old.parsed.owner and self.diff.new.parsed.owner):
            return False
        repeated = sum(len(site.rows) for rewrite in self.found for site in rewrite.sites[1:])
        return repeated > 0 and repeated >= _WORTH_FOLDING * (len(self.diff.changes) - len(self.moves))


def find_rewrites(diff: Diff) -> Rewrites:
    groups: dict[Hashable, tuple[list[Site], list[Wiring]]] = {}
    wiring_of = Wirings(diff).of
    plain_lines = Site([], [], [])
    for site in find_sites(diff):
        checkpoint()
        if _is_plain_text(diff, site):
            plain_lines.rows.extend(site.rows)
            plain_lines.old.extend(site.old)
            plain_lines.new.extend(site.new)
            continue
        wiring = wiring_of(site)
        sites, wirings = groups.setdefault(wiring.signature, ([], []))
        sites.append(site)
        wirings.append(wiring)
    variations = Variations(diff)
    rewrites = []
    for sites, wirings in groups.values():
        checkpoint()
        variation = variations.among(sites, wirings)
        example = sites[variation.example]
        rewrites.append(Rewrite(sites, _ops(diff.old, example.old), _ops(diff.new, example.new), variation))
    rewrites.sort(key=lambda rewrite: (-len(rewrite.sites), edit_in_place(rewrite.example) is Change.TYPE))
    if plain_lines.rows:
        plain_lines.rows.sort(key={row: place for place, row in enumerate(diff.changes)}.__getitem__)
        rewrites.append(Rewrite([plain_lines], [], [], Variation((), 0, {}), is_plain_text=True))
    return Rewrites(diff, rewrites, [row for row in diff.changes if row.change is Change.MOVED])


def _is_plain_text(diff: Diff, site: Site) -> bool:
    """Say whether a site has no op, and no alias or header of a function either."""
    for document, members in ((diff.old, site.old), (diff.new, site.new)):
        for index in members:
            if diff.translates and origin_of(document, index) is None:
                continue  # The inputs of a translation are only named otherwise.
            unit = document.parsed.unit_at(index)
            if document.statements[index].op or (unit and unit.start == index):
                return False
    return True


def site_lines(diff: Diff, site: Site) -> tuple[list[int], list[int]]:
    """Return a site's share of the diff's `removed_lines` and `added_lines`."""
    old = diff.old.statements
    new = diff.new.statements
    removed = {line + 1 for row in site.rows if row.old != NONE for line in old[row.old].lines}
    added = {line + 1 for row in site.rows if row.new != NONE for line in new[row.new].lines}
    return sorted(removed), sorted(added)


def _ops(document: Document, statements: list[int]) -> list[str]:
    return [op for index in sorted(statements) if (op := document.statements[index].op)]
