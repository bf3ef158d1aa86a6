"""Leaves out of two modules the definitions that both have alike, so that those are not even parsed.

Equal bytes can be the change, if a name in them has come to mean something else. So one line stands in for
all that is left out, and uses the names that this shares with the rest. The short texts speak for the whole
ones only if that line comes out unchanged.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from irlens_tui.dialects.kernel_names import has_counter
from irlens_tui.diff.document import Document
from irlens_tui.diff.marks import Marks
from irlens_tui.diff.matching import NONE, Matching
from irlens_tui.diff.sequences import IndexPair
from irlens_tui.ir.definitions import ModuleSyntax, is_table_entry
from irlens_tui.ir.scanning import Memo
from irlens_tui.model.text import Text

MIN_LEFT_OUT = 0.4
"""The share of a text that must be left out.

With less, the whole text is quicker: its parse serves two steps, while a short text may be made for each.
"""
_MAX_TABLE_DEPTH = 32
"""How long a chain of table entries may be, each of which uses the next."""
_KERNEL_COUNTERS = "#kernel counters"
"""A made-up table entry that always differs. It keeps in every definition with a name like `nvfuser_12`.

The number in such a name may be renamed, and the line that stands in for the rest could not check that.
"""


class _Module:
    """A text as a list of pieces: its definitions, and what stands between them."""

    def __init__(self, content: str, syntax: ModuleSyntax) -> None:
        self.pieces = list(syntax.pieces(content))
        named = [piece for piece in self.pieces if piece[0]]
        self.definitions = dict(named)
        if len(self.definitions) < len(named):  # A name is defined twice.
            self.definitions = {}

    @cached_property
    def first_lines(self) -> list[int]:
        """List the line on which each piece starts, and last the number of lines."""
        return list(accumulate([text.count("\n") for _, text in self.pieces], initial=0))

    def shares_with(self, other: "_Module", lines: Iterable[int]) -> bool:
        """Say whether each of these lines stands in a definition that the other text has alike."""
        pieces = {self.pieces[bisect_right(self.first_lines, line) - 1] for line in lines}
        return all(other.definitions.get(name) == text for name, text in pieces)


# A text is a step, and then the next step's base. Going backwards, a third text is read in between.
_module = lru_cache(maxsize=3)(_Module)


@cache
def _names_memo(syntax: ModuleSyntax) -> Memo[set[str]]:
    return Memo(lambda text: syntax.names_in(text) | ({_KERNEL_COUNTERS} if has_counter(text) else set()))


class ShortText:
    """What remains of one text, and where its lines came from."""

    def __init__(self, whole: Document, module: _Module, left_out: Set[str], stand_in: "_StandIn") -> None:
        self.whole = whole
        self.left_out: list[range] = []
        """The lines of each definition that is left out, in the whole text."""
        self._starts: list[int] = []
        self._whole_starts: list[int] = []
        texts = []
        line = 0
        first_lines = module.first_lines
        for (name, text), start, end in zip(module.pieces, first_lines, first_lines[1:], strict=False):
            if name in left_out:
                self.left_out.append(range(start, end))
                if name != stand_in.replaces:
                    continue
                self.stand_in_line = line
                text = stand_in.text
                end = start + 1
            texts.append(text)
            self._starts.append(line)
            self._whole_starts.append(start)
            line += end - start
        self.document = Document(Text("".join(texts)[1:] + "\n", whole.text.dialect))

    def whole_line(self, line: int) -> int:
        piece = bisect_right(self._starts, line) - 1
        return self._whole_starts[piece] + line - self._starts[piece]

    def whole_lines(self, lines: range) -> range:
        start = self.whole_line(lines.start) if lines else 0
        return range(start, start + len(lines))

    def left_out_before(self, line: int) -> int:
        """Count the definitions that were left out above one of the lines that remain."""
        return bisect_left(self.left_out, self.whole_line(line), key=lambda lines: lines.start)


class _StandIn(NamedTuple):
    """The one line that stands in for all that is left out, such as `left.out #0, @f`."""

    replaces: str
    """The definition in whose place it stands."""
    text: str


class Abridged(NamedTuple):
    """Two texts without the definitions that they have alike."""

    old: ShortText
    new: ShortText

    def speaks_for_the_whole(self, marks: Marks) -> bool:
        """Say whether the marks of the short texts are also those of the whole ones."""
        old = marks.matching.old
        new = marks.matching.new
        stand_in = old.document.parsed.at_line(self.old.stand_in_line)
        if old.partner[stand_in] != new.document.parsed.at_line(self.new.stand_in_line):
            return False
        if stand_in in marks.edited or stand_in in marks.displaced:
            return False
        # Outside the units, order counts. A pair across something that is left out would be a move.
        return all(
            self.old.left_out_before(old.statements[i].line)
            == self.new.left_out_before(new.statements[old.partner[i]].line)
            for i in old.members[0]
            if old.partner[i] != NONE
        )

    def whole_matching(self, marks: Marks) -> Matching:
        """Pair the whole texts like the short ones, and what was left out line by line."""
        whole_old = self.old.whole
        whole_new = self.new.whole
        matching = Matching(whole_old.reconciled(whole_new), whole_new.reconciled(whole_old))
        matching.aligner = marks.matching.aligner
        matching.pair_units(0, 0)
        old = matching.old
        new = matching.new
        old_at = {each.line: i for i, each in enumerate(old.statements) if each.key is not None}
        new_at = {each.line: j for j, each in enumerate(new.statements) if each.key is not None}
        for old_line, new_line in self._paired_lines(marks):
            if old_line in old_at and new_line in new_at:
                i = old_at[old_line]
                j = new_at[new_line]
                if old.unit_partner[old.unit_of[i]] == NONE == new.unit_partner[new.unit_of[j]]:
                    matching.pair_units(old.unit_of[i], new.unit_of[j])
                if old.unit_partner[old.unit_of[i]] == new.unit_of[j]:
                    matching.pair(i, j)
        return matching

    def _paired_lines(self, marks: Marks) -> Iterator[IndexPair]:
        old = marks.matching.old
        new = marks.matching.new
        for statement, j in zip(old.statements, old.partner, strict=True):
            if j != NONE and statement.line != self.old.stand_in_line:
                yield self.old.whole_line(statement.line), self.new.whole_line(new.statements[j].line)
        for old_lines, new_lines in zip(self.old.left_out, self.new.left_out, strict=True):
            yield from zip(old_lines, new_lines, strict=True)


def are_in_equal_definitions(
    old: Document, new: Document, old_lines: Iterable[int], new_lines: Iterable[int]
) -> bool:
    """Say, without a parse, whether some lines of two texts all stand in definitions that both have alike."""
    syntax = new.dialect.module_syntax
    if syntax is None:
        return False
    before = _module(old.text.content, syntax)
    after = _module(new.text.content, syntax)
    return before.shares_with(after, old_lines) and after.shares_with(before, new_lines)


def abridge(old: Document, new: Document) -> Abridged | None:
    """Shorten two undamaged texts of one language. Return None if too little of them can be left out."""
    syntax = new.dialect.module_syntax
    if syntax is None or not (old.is_surely_intact and new.is_surely_intact):
        return None
    before = _module(old.text.content, syntax)
    after = _module(new.text.content, syntax)
    equal = {name: text for name, text in before.definitions.items() if after.definitions.get(name) == text}
    enough = MIN_LEFT_OUT * sum(len(text) for _, text in after.pieces)
    if not equal or sum(map(len, equal.values())) < enough:
        return None
    names_in = _names_memo(syntax)
    names_in.begin_text(len(new.text.content))
    pieces = [*before.pieces, *after.pieces]
    differing = {name for name, _ in pieces if name not in equal}
    left_out = _unaffected(equal, differing | {_KERNEL_COUNTERS}, names_in)
    kept = [text for name, text in pieces if name not in left_out]
    used_by_rest = _keep_used_entries(left_out, kept, names_in)
    if not left_out or sum(map(len, left_out.values())) < enough:
        return None
    if list(left_out) != [name for name in after.definitions if name in left_out]:
        return None  # What would be left out was reordered, which may be a change.
    stand_in = _stand_in_for(left_out, used_by_rest, names_in)
    abridged = Abridged(
        ShortText(old, before, left_out.keys(), stand_in), ShortText(new, after, left_out.keys(), stand_in)
    )
    return abridged if all(side.document.parsed.ending == "whole" for side in abridged) else None


def _stand_in_for(
    left_out: Mapping[str, str], used_by_rest: set[str], names_in: Mapping[str, set[str]]
) -> _StandIn:
    """Make a line that uses each name which both the left-out definitions and the rest use."""
    shared = {name for text in left_out.values() for name in names_in[text] if name in used_by_rest}
    # Aliases stand outside the module. In the place of a function, the line sees the module's own names too.
    place = next((name for name in left_out if not is_table_entry(name)), next(iter(left_out)))
    return _StandIn(place, f"\nleft.out {', '.join(sorted(shared))}")


def _unaffected(
    equal: Mapping[str, str], differing: Set[str], names_in: Mapping[str, set[str]]
) -> dict[str, str]:
    """Pick the equal definitions that use no table entry that differs, not even through other entries."""
    unaffected = dict(equal)
    for _ in range(_MAX_TABLE_DEPTH):
        entries = set(filter(is_table_entry, differing))
        if not entries:
            return unaffected
        differing = {name for name, text in unaffected.items() if not entries.isdisjoint(names_in[text])}
        for name in differing:
            del unaffected[name]
    return {}


def _keep_used_entries(
    left_out: dict[str, str], kept: Iterable[str], names_in: Mapping[str, set[str]]
) -> set[str]:
    """Take out of `left_out` the table entries that the kept texts use. Return all the names that stay."""
    names: set[str] = set().union(*map(names_in.__getitem__, kept))
    waiting = list(names)
    for name in waiting:
        if name in left_out and is_table_entry(name):
            found = names_in[left_out.pop(name)]
            names |= found
            waiting += found
    return names
