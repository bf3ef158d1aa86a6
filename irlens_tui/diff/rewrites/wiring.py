"""What makes two sites the same rewrite: the same ops, wired alike.

Names, shapes, attributes and the order of lines play no part. Nor does which old statement the diff paired
with which new one, or who uses the result. `dot(transpose(a), b)` is wired like `dot(a, transpose(b))`, but
an edit that makes two inputs trade places is never the same as one that does not.
"""

import re
from collections.abc import Hashable
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.ir.parsed import Statement

_FIRST_WORD = re.compile(r"[A-Za-z_][\w.]*")


_OpTree = tuple[Hashable, ...]


class Wiring(NamedTuple):
    signature: Hashable
    old: list[int]
    new: list[int]
    """The site's statements, in an order that lines them up with those of any site of this signature."""
    operands: Hashable
    """How many operands each has, and which of them come from inside the site."""
    bypass: int | None
    """Where ops were only removed: which of their inputs the users read instead, or NONE for another value.

    None where the site does not show it.
    """


class _Shape(NamedTuple):
    """A tree without the order of its operands."""

    nodes: tuple[int, ...]
    ranks: list[int]
    """Where each of those nodes is in the tree."""


class Wirings:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._shapes: dict[_OpTree, _Shape] = {}

    def of(self, site: Site) -> Wiring:
        diff = self._diff
        old_tree, old, old_inputs = _walk(diff.old, site.old)
        new_tree, new, new_inputs = _walk(diff.new, site.new)
        old_shape = self._shape(old_tree, diff.old, old)
        new_shape = self._shape(new_tree, diff.new, new)
        how = edit_in_place(site) or _reordering(diff, old_inputs, new_inputs)
        return Wiring(
            (old_shape.nodes, new_shape.nodes, how),
            [old[rank] for rank in old_shape.ranks],
            [new[rank] for rank in new_shape.ranks],
            (old_tree, new_tree),
            None if site.new else _bypass(diff, site, old_inputs),
        )

    def _shape(self, tree: _OpTree, document: Document, members: list[int]) -> _Shape:
        """Hash each statement's op together with those behind its operands within the site."""
        if tree not in self._shapes:
            hashes: dict[int, int] = {}
            for index in sorted(members):
                statement = document.statements[index]
                sources = (document.parsed.owner[value] for value in document.data_operands(statement))
                hashes[index] = hash((_kind(statement), *sorted(hashes[s] for s in sources if s in hashes)))
            ranks = sorted(range(len(members)), key=lambda rank: hashes[members[rank]])
            self._shapes[tree] = _Shape(tuple(sorted(hashes.values())), ranks)
        return self._shapes[tree]


def edit_in_place(site: Site) -> Change | None:
    """Say how the site's statement was edited, if it is one statement that kept its op."""
    if len(site.old) == 1 == len(site.new):
        change = next(row.change for row in site.rows if row.new == site.new[0])
        if change not in (Change.OP, Change.ADDED):
            return change
    return None


def _walk(document: Document, members: list[int]) -> tuple[_OpTree, list[int], list[int]]:
    """Walk a site depth first from its results. Return the tree, its statements, and the values from outside.

    `dot(transpose(a), b)` gives ("dot", 2), ("transpose", 1), None, None. A statement that is met again gives
    its rank.
    """
    if not members:
        return (), [], []
    statements = document.statements
    owner = document.parsed.owner
    operands = {index: document.data_operands(statements[index]) for index in members}
    if len(members) == 1:  # Most sites.
        inputs = operands[members[0]]
        return ((_kind(statements[members[0]]), len(inputs)),), members, inputs
    used = {owner[value] for values in operands.values() for value in values}
    tree: list[Hashable] = []
    ranks: dict[int, int] = {}
    inputs = []
    for start in sorted(members, key=lambda index: (index in used, _kind(statements[index]), index)):
        todo = [] if start in ranks else [(start, NONE)]
        while todo:
            index, value = todo.pop()
            if index in ranks:
                tree.append(ranks[index])
            elif index in operands:
                ranks[index] = len(ranks)
                tree.append((_kind(statements[index]), len(operands[index])))
                todo += [(owner[operand], operand) for operand in reversed(operands[index])]
            else:
                tree.append(None)
                inputs.append(value)
    return tuple(tree), list(ranks), inputs


def _kind(statement: Statement) -> str:
    """Return a statement's op. A definition without one goes by its first word, another line by all of it."""
    if statement.op:
        return statement.op
    word = _FIRST_WORD.search(statement.key or "") if statement.defs else None
    return word[0] if word else statement.key or ""


def _reordering(diff: Diff, old_inputs: list[int], new_inputs: list[int]) -> tuple[int, ...]:
    """Say where each input that both sides have went. The answer is empty if all kept their order."""
    if min(len(old_inputs), len(new_inputs)) < 2:
        return ()
    places = {value: place for place, value in enumerate(dict.fromkeys(new_inputs))}
    partners = dict.fromkeys(diff.value_partner[value] for value in old_inputs)
    kept = [places[value] for value in partners if value in places]
    return () if kept == sorted(kept) else tuple(kept)


def _bypass(diff: Diff, site: Site, old_inputs: list[int]) -> int | None:
    if len(site.rows) == len(site.old):  # It has no users.
        return None
    removed = set(site.old)
    owner = diff.old.parsed.owner
    inputs = [diff.value_partner[value] for value in old_inputs]
    read_instead: set[int] = set()
    for row in site.rows:
        if row.old != NONE and row.old not in removed and diff.old_partner[row.old] != NONE:
            before = diff.old.statements[row.old]
            after = diff.new.statements[diff.old_partner[row.old]]
            operands = zip(before.operands, after.operands, strict=True)
            read_instead.update(now for was, now in operands if owner[was] in removed)
    if not read_instead or NONE in inputs:  # An input that went too may have become anything.
        return None
    return min(inputs.index(value) if value in inputs else NONE for value in read_instead)
