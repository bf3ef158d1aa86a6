"""Splits a diff's changes into sites.

A site is one connected edit: a replaced value, the removed and added statements that serve only it, and the
users that were rewired to it. Nothing is joined through a value that serves several sites, since that would
merge all the layers of a model into one.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count, groupby, takewhile
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE, reads_alike
from irlens_tui.diff.origins import Origin, origin_of, share_their_source
from irlens_tui.diff.result import Change, Diff, Row
from irlens_tui.diff.sequences import Aligner
from irlens_tui.ir.parsed import Statement
from irlens_tui.model.cancel import checkpoint

_MAX_SITES_PER_USER = 3
"""A user that was rewired to more, such as the tuple of a model's results, is a site of its own."""


class Site(NamedTuple):
    rows: list[Row]
    """In the diff's order, the users' among them."""
    old: list[int]
    new: list[int]
    """The statements of each side, apart from users that were only rewired."""

    @property
    def result(self) -> Row:
        """Return the row that stands for the site: the last that is not a user's."""
        if self.new:
            last = max(self.new)
            return next(row for row in self.rows if row.new == last)
        last = max(self.old)
        return next(row for row in self.rows if row.old == last)

    @property
    def has_users(self) -> bool:
        return sum(row.new != NONE for row in self.rows) > len(self.new)


def find_sites(diff: Diff) -> list[Site]:
    """Split the changes into sites, in the diff's order. Every change but a move is in exactly one."""
    return _Splitter(diff).sites()


class _Side:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.statements = document.statements
        self.owner = document.parsed.owner
        self.edits: dict[int, int] = {}
        """For each changed statement, the number of its edit. The two statements of a pair share one."""
        self.unpaired: list[int] = []


class _Splitter:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._old = old = _Side(diff.old)
        self._new = new = _Side(diff.new)
        self._rows = [row for row in diff.changes if row.change is not Change.MOVED]
        self._pairs: list[tuple[int, int]] = []
        """Each edit's old and new statement."""
        for row in self._rows:
            i, j = diff.pair_of(row)
            if i in old.edits:  # The second row of a pair that is out of order.
                continue
            if i != NONE:
                old.edits[i] = len(self._pairs)
            if j != NONE:
                new.edits[j] = len(self._pairs)
            if j == NONE:
                old.unpaired.append(i)
            if i == NONE:
                new.unpaired.append(j)
            self._pairs.append((i, j))
        self._leaders = list(range(len(self._pairs)))
        """A union-find forest over the edits."""
        self._users: dict[int, list[tuple[int, int]]] = {}
        """The edits that only follow others. Each has the edits behind its old and new operands."""

    def sites(self) -> list[Site]:
        if self._diff.translates:
            self._join_source_lines()
            return self._collect()
        self._find_users()
        self._join_replacements()
        for side in (self._old, self._new):
            checkpoint()
            self._join_bodies(side)
            self._join_private_operands(side)
        self._join_users()
        for side in (self._old, self._new):
            self._join_lines(side)
        return [part for site in self._collect() for part in self._parted_by_origin(site)]

    def _join_source_lines(self) -> None:
        """Join the ops of each visit to a source line. Both sides visit the lines in the program's order."""
        old_visits = self._join_visits(self._old)
        new_visits = self._join_visits(self._new)
        for old, new in Aligner().common(
            [origin for origin, _ in old_visits], [origin for origin, _ in new_visits]
        ):
            self._join(old_visits[old][1], new_visits[new][1])

    def _join_visits(self, side: _Side) -> list[tuple[Origin, int]]:
        """Join each run of changed statements with one origin. Return that origin with one of its edits."""
        visits = []
        for origin, run in groupby(sorted(side.edits), partial(origin_of, side.document)):
            if origin is not None:
                first, *others = (side.edits[index] for index in run)
                for edit in others:
                    self._join(edit, first)
                visits.append((origin, first))
        return visits

    def _parted_by_origin(self, site: Site) -> list[Site]:
        """Split a site whose removed and added ops share no source line: one did not become the other."""
        diff = self._diff
        if not (site.old and site.new) or any(diff.old_partner[index] != NONE for index in site.old):
            return [site]
        before = {origin_of(diff.old, index) for index in site.old}
        after = {origin_of(diff.new, index) for index in site.new}
        if None in before or None in after or not before.isdisjoint(after) or not self._shares_source:
            return [site]
        removed = [row for row in site.rows if row.change is Change.REMOVED]
        others = [row for row in site.rows if row.change is not Change.REMOVED]
        return [Site(removed, site.old, []), Site(others, [], site.new)]

    @cached_property
    def _shares_source(self) -> bool:
        return share_their_source(self._diff)

    def _leader(self, edit: int) -> int:
        leaders = self._leaders
        while leaders[edit] != edit:
            leaders[edit] = leaders[leaders[edit]]
            edit = leaders[edit]
        return edit

    def _join(self, a: int, b: int) -> None:
        self._leaders[self._leader(a)] = self._leader(b)

    def _find_users(self) -> None:
        """Find the statements that read as they did, apart from operands whose definitions changed."""
        old = self._old
        new = self._new
        partner = self._diff.value_partner
        rewired = {}
        for edit, (i, j) in enumerate(self._pairs):
            if i != NONE != j:
                a = old.statements[i]
                b = new.statements[j]
                if reads_alike(a, b) and len(a.operands) == len(b.operands):
                    rewired[edit] = [
                        (old.edits.get(old.owner[was], NONE), new.edits.get(new.owner[now], NONE))
                        for was, now in zip(a.operands, b.operands, strict=True)
                        if partner[was] != now
                    ]

        def behind(source: int, side: int) -> int:
            """Follow an operand that is itself rewired to the edit that it was rewired from, or to."""
            if source not in rewired:
                return source
            further = (pair[side] for pair in rewired[source])
            return next((edit for edit in further if edit not in rewired), NONE)

        for edit, sources in rewired.items():
            causes = [(behind(was, 0), behind(now, 1)) for was, now in sources]
            if causes and (NONE, NONE) not in causes:
                self._users[edit] = causes

    def _join_replacements(self) -> None:
        """Join a value and the one that its users read instead, unless either stands for several."""
        replacements = {pair for causes in self._users.values() for pair in causes if NONE not in pair}
        successors = Counter(was for was, _ in replacements)
        predecessors = Counter(now for _, now in replacements)
        for was, now in replacements:
            if successors[was] == 1 == predecessors[now]:
                self._join(was, now)

    def _join_bodies(self, side: _Side) -> None:
        """Join a function, region or block that came or went with what came or went inside it."""
        unpaired = set(side.unpaired)
        for index in side.unpaired:
            statement = side.statements[index]
            if (statement.defs and not statement.op) or statement.text.rstrip().endswith("{"):
                for inner in _body(side.document, index, unpaired):
                    self._join(side.edits[inner], side.edits[index])

    def _join_private_operands(self, side: _Side) -> None:
        """Join a removed or added statement to its users, if those are all in one site."""
        users: dict[int, list[int]] = {index: [] for index in side.unpaired}
        for index, edit in side.edits.items():
            for value in side.statements[index].operands:
                if side.owner[value] in users:
                    users[side.owner[value]].append(edit)
        unused = {side.edits[index] for index, its_users in users.items() if not its_users}
        for index in sorted(users, reverse=True):  # Users first.
            leader = self._leader(side.edits[index])
            served = {self._leader(user) for user in users[index]} - {leader}
            served = served - unused or served  # Dead code that went with it does not count against that.
            if len(served) == 1 and (site := served.pop()) not in self._users:
                self._leaders[leader] = site

    def _join_users(self) -> None:
        """Join each user to the site of its first new operand only, so that it does not tie two together."""
        for edit, causes in list(self._users.items()):
            sites = [self._leader(was if now == NONE else now) for was, now in causes]
            if len(set(sites)) > _MAX_SITES_PER_USER:
                del self._users[edit]
            else:
                self._join(edit, sites[0])

    def _join_lines(self, side: _Side) -> None:
        """Join statements that share a line, and neighbours that are plain text to the dialect."""
        statements = side.statements
        first_on_line: dict[int, int] = {}
        for index, edit in side.edits.items():
            statement = statements[index]
            if (first := first_on_line.setdefault(statement.line, edit)) != edit:
                self._join(edit, first)
            if not (statement.op or statement.defs) and index - 1 in side.edits:
                above = statements[index - 1]
                if not (above.op or above.defs):
                    self._join(edit, side.edits[index - 1])

    def _collect(self) -> list[Site]:
        sites: dict[int, Site] = {}
        for row in self._rows:
            edit = self._old.edits[row.old] if row.old != NONE else self._new.edits[row.new]
            leader = self._leader(edit)
            site = sites.get(leader) or sites.setdefault(leader, Site([], [], []))
            site.rows.append(row)
            if edit not in self._users:
                if row.old != NONE:
                    site.old.append(row.old)
                if row.new != NONE:
                    site.new.append(row.new)
        return list(sites.values())


def _body(document: Document, opener: int, unpaired: set[int]) -> Iterable[int]:
    """List the unpaired statements of the unit, block or region that a statement starts."""
    statements = document.statements
    unit = document.parsed.unit_at(opener)
    if unit and unit.start == opener:
        return unpaired.intersection(range(opener + 1, unit.end))
    if not statements[opener].op:  # A label. One that went may leave its block to the label before.
        return takewhile(lambda index: index in unpaired and statements[index].op, count(opener + 1))
    return unpaired.intersection(_region(statements, opener))


def _region(statements: Sequence[Statement], opener: int) -> Iterator[int]:
    """Yield a region's statements by their indentation, past any `^bb0:` and `} else {`, to its brace."""
    depth = _indentation(statements[opener].text)
    for index in range(opener + 1, len(statements)):
        text = statements[index].text.rstrip()
        if statements[index].key is None or _indentation(text) > depth or text.startswith("^", depth):
            yield index
        elif text.startswith("}", depth):
            yield index
            if not text.endswith("{"):
                return
        else:
            return


def _indentation(text: str) -> int:
    return len(text) - len(text.lstrip())
