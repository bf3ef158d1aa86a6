"""The lines that stand for a rewrite, the same on the screen, on the clipboard and on a page."""

from typing import NamedTuple

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Row
from irlens_tui.diff.rewrites.grouping import Rewrite
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.diff.rewrites.wording import oddity
from irlens_tui.model.wording import plural

_USERS_SHOWN = 3


class SiteExcerpt(NamedTuple):
    site: int
    """Its place among the rewrite's sites."""
    caption: str
    """Why it is shown, unless it is the example."""
    rows: list[Row]


class Folded(NamedTuple):
    excerpts: list[SiteExcerpt]
    rest: str
    """What they leave out, if anything: `335 more sites`."""


def folded(rewrite: Rewrite) -> Folded:
    """Choose the example, then each odd one out."""
    variation = rewrite.variation
    captions = {variation.example: ""} | {site: oddity(aspects) for site, aspects in variation.odd.items()}
    excerpts = []
    users = 0
    for site, caption in captions.items():
        rows, left_out = _with_few_users(rewrite.sites[site])
        excerpts.append(SiteExcerpt(site, caption, rows))
        users += left_out
    counts = ((users, "more rewired user"), (len(rewrite.sites) - len(excerpts), "more site"))
    return Folded(excerpts, " and ".join(plural(count, noun) for count, noun in counts if count))


def _with_few_users(site: Site) -> tuple[list[Row], int]:
    """Return a site's rows with only its first users, and how many users are left out."""
    old = set(site.old)
    # A user that also moved has a row on each side, which must not be parted, so it is always shown.
    users = [row for row in site.rows if NONE not in (row.old, row.new) and row.old not in old]
    left_out = set(users[_USERS_SHOWN:]) if len(users) > _USERS_SHOWN + 1 else set()
    return [row for row in site.rows if row not in left_out], len(left_out)
