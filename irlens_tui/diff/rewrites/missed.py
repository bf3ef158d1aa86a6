"""Finds what a pass missed: places with nearly the ops of a rewrite's sites, which it left alone.

A wrong place is worse than none, so the search is narrow. It knows only what the sites have in common, and
so it reports the difference that it sees, and never the pass's motive.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from statistics import median_low
from typing import NamedTuple

from irlens_tui.diff.result import Diff
from irlens_tui.diff.rewrites.grouping import Missed, Rewrite, Rewrites
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.ir.graph import Op, Role
from irlens_tui.ir.module_path import ModulePath, instance_in
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.wording import listed

_MIN_SITES = 2
_MIN_OPS = 2
_MAX_OPS = 64
_MAX_OPS_BETWEEN = 3
_TELLING_OPS = 4
"""A pattern of this many ops is seldom met by chance, so a place may also differ from it in one op."""


class _Match(NamedTuple):
    ops: dict[Op, Op]
    """For each op of the pattern, its like at the place."""
    differences: tuple[str, ...] = ()
    between: frozenset[Op] = frozenset()
    """The ops that stand between two ops of the pattern."""


class _Pattern:
    """The ops that a site replaced, as a tree below the one that made its result."""

    def __init__(self, diff: Diff, site: Site) -> None:
        graph = diff.old.graph
        ops = set(map(graph.op_at, site.old))
        # A function that went with its caller was moved, and not matched.
        members = {op for op in ops if op.name and op.parent not in ops and not _is_constant(op)}
        trees = [_tree_below(op, members) for op in sorted(members, key=lambda op: -op.index)[:_MAX_OPS]]
        self.ops = max(trees, key=len, default=[])
        """The root comes first."""
        self._members = set(self.ops)

    def match(self, root: Op) -> _Match | None:
        """Lay the pattern over the ops below `root`, with at most one difference in how they are wired."""
        if root.name != self.ops[0].name:
            return None
        matches = self._matches(self.ops[0], root, _Match({}))
        return min(matches, key=lambda match: len(match.differences), default=None)

    def _matches(self, part: Op, op: Op, match: _Match) -> Iterator[_Match]:
        if part in match.ops:
            if match.ops[part] is op:
                yield match
            return
        if op in match.ops.values() or len(part.operands) != len(op.operands):
            return
        if op.name != part.name:
            if len(self.ops) < _TELLING_OPS or op.role is Role.INPUT:
                return
            match = _with(match, f"`{op.name}` stands in the place of `{part.name}`")
        match = match._replace(ops={**match.ops, part: op})
        producers = [value.owner for value in op.operands]
        yield from self._operand_matches(part, producers, match)
        has_inner_operand = any(value.owner in self._members for value in part.operands)
        if len(producers) == 2 and has_inner_operand and len(self.ops) > _MIN_OPS:
            swapped = _with(match, f"`{op.name}` has its operands in the other order")
            yield from self._operand_matches(part, producers[::-1], swapped)

    def _operand_matches(self, part: Op, producers: list[Op], match: _Match) -> list[_Match]:
        if len(match.differences) > 1:
            return []
        matches = [match]
        for value, producer in zip(part.operands, producers, strict=True):
            if value.owner in self._members:
                matches = [
                    further
                    for so_far in matches
                    for source, crossed in self._sources(value.owner, producer, so_far.ops[part], so_far)
                    if len(crossed.differences) <= 1
                    for further in self._matches(value.owner, source, crossed)
                ][:_MAX_OPS]
        return matches

    def _sources(self, part: Op, producer: Op, user: Op, match: _Match) -> Iterator[tuple[Op, _Match]]:
        """Yield an operand's producer, and then the ops named like `part` that lie a few ops behind it."""
        yield producer, match
        chains = [[producer]]
        for chain in chains:
            data = [value.owner for value in chain[-1].operands if not _is_constant(value.owner)]
            if len(data) > 1 and (len(chain) > 1 or len(self.ops) < _TELLING_OPS):
                continue
            for source in data:
                if source.name != part.name:
                    if len(chain) < _MAX_OPS_BETWEEN and len(data) == 1:
                        chains.append([*chain, source])
                elif match.between.issuperset(chain):  # Another op of the pattern reads through it too.
                    yield source, match
                else:
                    verb = "stands" if len(chain) == 1 else "stand"
                    reason = f"{_names(chain[::-1])} {verb} between `{source.name}` and `{user.name}`"
                    yield source, _with(match, reason)._replace(between=match.between.union(chain))


def _with(match: _Match, difference: str) -> _Match:
    return match._replace(differences=(*match.differences, difference))


def _tree_below(root: Op, members: set[Op]) -> list[Op]:
    tree = [root]
    for op in tree:
        if len(tree) > _MAX_OPS:
            break
        for value in op.operands:
            if value.owner in members and value.owner not in tree:
                tree.append(value.owner)
    return tree


def _is_constant(op: Op) -> bool:
    """Say whether an op is a literal, or only spreads one over a shape."""
    if len(op.operands) == 1:
        op = op.operands[0].owner
    return op.role is Role.CONSTANT


def _names(ops: Sequence[Op]) -> str:
    return listed([f"`{op.name}`" for op in ops])


def _users(op: Op) -> list[Op]:
    return [user for result in op.results for user in result.users]


def _elements(op: Op) -> tuple[str, ...]:
    return tuple(result.type.element for result in op.results if result.type)


class _Search:
    """Looks for the places that one rewrite missed."""

    def __init__(self, diff: Diff, rewrite: Rewrite, pattern: _Pattern) -> None:
        self._document = diff.old
        self._pattern = pattern
        self._sites: list[dict[Op, Op]] = []
        self._tolerated = set[str]()
        """The differences that did not stop the pass at some site."""
        for site in rewrite.sites:
            checkpoint()
            ops = map(diff.old.graph.op_at, sorted(site.old, reverse=True))
            if match := next(filter(None, map(pattern.match, ops)), None):
                self._tolerated.update(match.differences)
                if not match.differences:
                    self._sites.append(match.ops)
        self._sites_per_layer = Counter(filter(None, map(instance_in, rewrite.modules)))
        self._origins = {
            (part, op.frames[-1]) for site in self._sites for part, op in site.items() if op.frames
        }
        self._known: dict[Hashable, set[Hashable]] = {}

    def missed_among(self, candidates: Sequence[Op], changed: set[int]) -> list[Missed]:
        if len(self._sites) < _MIN_SITES:
            return []
        places = []
        taken = set[Op]()
        for root in candidates:
            checkpoint()
            match = self._pattern.match(root)
            if match is None or any(op.index in changed or op in taken for op in match.ops.values()):
                continue
            module = self._document.module_of_all(op.index for op in match.ops.values())
            reason = "" if self._is_other_code(match, module) else self._reason(match)
            if reason and reason not in self._tolerated:
                taken.update(match.ops.values())
                places.append(Missed(root.index, module, reason))
        return self._exceptions(places)

    def _is_other_code(self, match: _Match, module: ModulePath) -> bool:
        """Say whether a short pattern is met by chance.

        In a layer it counts only if that layer lacks a site, and elsewhere only in a site's source line.
        Two ops are too few for that.
        """
        if len(match.ops) >= _TELLING_OPS:
            return False
        if layer := instance_in(module):
            counts = [count for other, count in self._sites_per_layer.items() if other.series == layer.series]
            if counts:
                return self._sites_per_layer[layer] >= median_low(counts)
        if len(match.ops) == _MIN_OPS:
            return True
        origins = {(part, op.frames[-1]) for part, op in match.ops.items() if op.frames}
        return bool(self._origins) and self._origins.isdisjoint(origins)

    def _exceptions(self, places: list[Missed]) -> list[Missed]:
        """Keep the places that are exceptions. What is as common as the sites is simply other code."""
        if len(self._pattern.ops) >= _TELLING_OPS:
            return places
        reasons = Counter(place.reason for place in places)
        return [place for place in places if 2 * reasons[place.reason] <= len(self._sites)]

    def _reason(self, match: _Match) -> str:
        """Say what sets a place apart from all the sites, or return "" if nothing does, or too much."""
        extra_users = list(self._extra_users(match))
        if match.differences:
            return "" if extra_users else match.differences[0]
        if extra_users:
            return extra_users[0] if len(extra_users) == 1 else ""
        return next(self._other_details(match), "")

    def _at_sites(self, part: Op, aspect: Callable[[Op], Hashable]) -> set[Hashable]:
        if (part, aspect) not in self._known:
            self._known[part, aspect] = {aspect(site[part]) for site in self._sites}
        return self._known[part, aspect]

    def _extra_users(self, match: _Match) -> Iterator[str]:
        inside = match.between.union(match.ops.values())
        for part in self._pattern.ops[1:]:
            op = match.ops[part]
            others = [user for user in _users(op) if user not in inside]
            if not others or _is_constant(op):
                continue
            usual = _user_names(self._sites[0][part])
            if self._stands_out(part, op, _user_names) and len(_users(op)) > len(usual):
                extra = [user for user in others if user.name not in usual] or others
                if extra[0].role is Role.OUTPUT:
                    yield f"`{op.name}` is also an output of the graph"
                else:
                    yield f"`{op.name}` has another user, {_names(extra[:1])}"

    def _other_details(self, match: _Match) -> Iterator[str]:
        for part in reversed(self._pattern.ops):
            op = match.ops[part]
            site_op = self._sites[0][part]
            if self._stands_out(part, op, _elements):
                yield f"`{op.name}` gives {listed(_elements(op))}, not {listed(_elements(site_op))}"
            elif self._stands_out(part, op, _input_elements):
                elements = listed(_input_elements(op))
                yield f"`{op.name}` reads {elements}, not {listed(_input_elements(site_op))}"
            elif len(match.ops) == _MIN_OPS:
                continue  # Two such ops with other arguments or shapes are simply other code.
            elif self._stands_out(part, op, _arguments):
                yield f"`{op.name}` has {_other_argument(op, site_op)}"
            elif op.results and self._stands_out(part, op, _shape):
                yield f"`{op.name}` has the shape {_shape(op)}, not {_shape(site_op)}"

    def _stands_out(self, part: Op, op: Op, aspect: Callable[[Op], Hashable]) -> bool:
        usual = self._at_sites(part, aspect)
        return len(usual) == 1 and aspect(op) not in usual


def _user_names(op: Op) -> tuple[str, ...]:
    return tuple(sorted(user.name for user in _users(op)))


def _input_elements(op: Op) -> tuple[str, ...]:
    return tuple(value.type.element for value in op.operands if value.type)


def _shape(op: Op) -> str:
    tensor = op.results[0].type if op.results else None
    return f"[{', '.join(map(str, tensor.shape))}]" if tensor else "unknown"


def _arguments(op: Op) -> tuple[tuple[str, str], ...]:
    """List an op's attributes, without those that only name its operands or what it calls."""
    names = {value.name for value in op.operands}.union(op.called_symbols)
    return tuple(
        (name, text) for name, text in op.attributes.items() if not any(used in text for used in names)
    )


def _other_argument(op: Op, usual: Op) -> str:
    here = dict(_arguments(op))
    there = dict(_arguments(usual))
    name = next(name for name in here | there if here.get(name) != there.get(name))
    label = "" if name.isdecimal() else f"{name} "
    return f"{label}{here.get(name, 'unset')}, not {there.get(name, 'unset')}"


def find_missed(rewrites: Rewrites) -> list[list[Missed]]:
    """List the missed places of each rewrite. A place is listed only for the first one that it is like."""
    diff = rewrites.diff
    changed = {index for rewrite in rewrites.found for site in rewrite.sites for index in site.old}
    named = cache(diff.old.graph.named)
    missed: list[list[Missed]] = []
    for rewrite in rewrites.found:
        places = []
        # Ops that were only removed were dead or repeated, and that does not show in their likes.
        if len(rewrite.sites) >= _MIN_SITES and rewrite.added_ops and len(rewrite.removed_ops) >= _MIN_OPS:
            pattern = _Pattern(diff, rewrite.example)
            if _MIN_OPS <= len(pattern.ops) <= _MAX_OPS:
                candidates = [op for op in named(pattern.ops[0].name) if op.index not in changed]
                if candidates:
                    places = _Search(diff, rewrite, pattern).missed_among(candidates, changed)
        changed.update(place.statement for place in places)
        missed.append(places)
    return missed
