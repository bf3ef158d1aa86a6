"""Finds the neighbours of MLIR dumps.

Each dump prints one op, and does not say where in the module that op stands. `OpPlaces` works that out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.text import Text
from irlens_tui.readers.pass_log import mlir_text
from irlens_tui.readers.pass_log.dump import Dump, DumpPart, Neighbour, Neighbours, pieced_text
from irlens_tui.readers.pass_log.symbols import Path, Scope, is_container, name_in

_MOST_NAMESAKES = 8

_UNPLACED = (
    "A pass next to this one printed a part that cannot be placed, so its edits may show here; "
    "--mlir-print-ir-module-scope avoids that."
)
_NOT_FOUND = "this op is in no other dump next to this one, so it is not compared"


@dataclass(eq=False, slots=True)
class OpPlace:
    key: str
    parent: "OpPlace | None"
    path: Path
    members: list["OpPlace"] = field(default_factory=list)
    dump: Dump | None = None
    """Its own dump, if that is nearer than any dump of an op around it."""
    in_doubt: bool = False
    """A dump that could not be placed may have been of this op."""
    is_stray: bool = False
    """No wider dump has it yet, so its parent is only assumed."""

    def below(self) -> Iterator["OpPlace"]:
        """Yield the ops inside this one, each before its members."""
        for member in self.members:
            yield member
            yield from member.below()

    def printed_by(self) -> "OpPlace | None":
        """Find the op, this one or one around it, whose dump is the nearest to hold all of it."""
        if self.dump:
            return self
        return self.parent.printed_by() if self.parent and not self.is_stray else None


def repeated_keys(dumps: Iterable[Dump]) -> set[str]:
    """Find the keys that several ops have at once, as the kernels outlined from one function do."""
    scopes = {dump.contents.scope for dump in dumps}
    return {key for scope in scopes if scope for key, count in Counter(scope.all_keys()).items() if count > 1}


class OpPlaces:
    """The tree of ops as the dumps so far have left it."""

    def __init__(self, repeated: set[str]) -> None:
        self.top = OpPlace("", None, ())
        self._repeated = repeated
        self._by_key: defaultdict[str, set[OpPlace]] = defaultdict(set)
        self._strays: dict[str, OpPlace] = {}
        """Ops that were printed alone, and are in no wider dump yet."""

    def find(self, scope: Scope) -> OpPlace | None:
        """Find the op that a dump prints. If the log does not show which, put the candidates in doubt."""
        namesakes = self._by_key[scope.key]
        is_unique = bool(name_in(scope.key)) and scope.key not in self._repeated
        if len(namesakes) == 1 and (is_unique or self.top.dump):
            return next(iter(namesakes))
        if not namesakes and is_unique:
            stray = self._strays[scope.key] = self._add(self.top, scope.key, 0)
            stray.is_stray = True
            return stray
        votes = Counter(place for place in self._alike(scope) if place in namesakes)
        most = max(votes.values(), default=0)
        likeliest = [place for place, count in votes.items() if count == most]
        if len(likeliest) == 1:
            return likeliest[0]
        for place in namesakes or [self.top]:
            place.in_doubt = True
        return None

    def _alike(self, scope: Scope) -> Iterator[OpPlace]:
        """Yield an op once for each named op that both it and `scope` hold, at the same depth."""
        for member in scope.members:
            namesakes = self._by_key[member.key]
            # A name that many have tells little, and to try them all each time would be quadratic.
            telling = namesakes if name_in(member.key) and len(namesakes) <= _MOST_NAMESAKES else ()
            yield from (place.parent for place in (*telling, *self._alike(member)) if place.parent)

    def record(self, place: OpPlace, dump: Dump, scope: Scope) -> None:
        for old in place.below():
            self._by_key[old.key].discard(old)
        if place is self.top:
            self._strays.clear()
        place.members = []
        place.dump = dump
        place.in_doubt = False
        self._fill(place, scope)

    def _fill(self, place: OpPlace, scope: Scope) -> None:
        seen: dict[str, int] = {}
        for member in scope.members:
            if stray := self._strays.pop(member.key, None):
                self._remove(stray)
            number = seen[member.key] = seen.get(member.key, -1) + 1
            self._fill(self._add(place, member.key, number), member)

    def _add(self, parent: OpPlace, key: str, number: int) -> OpPlace:
        place = OpPlace(key, parent, (*parent.path, (key, number)))
        parent.members.append(place)
        self._by_key[key].add(place)
        return place

    def _remove(self, stray: OpPlace) -> None:
        self.top.members.remove(stray)
        for place in (stray, *stray.below()):
            self._by_key[place.key].discard(place)


def mlir_neighbours(dumps: Sequence[Dump], repeated: set[str]) -> Neighbours:
    neighbours = Neighbours()
    places = OpPlaces(repeated)
    numbers = {dump: number for number, dump in enumerate(dumps)}
    for dump in dumps:
        if (scope := dump.contents.scope) is None:
            places.top.in_doubt = True
            continue
        place = places.top if dump.contents.unit == "module" else places.find(scope)
        if place:
            _add_neighbour(neighbours, dump, place, numbers)
            places.record(place, dump, scope)
    return neighbours


def _add_neighbour(neighbours: Neighbours, dump: Dump, place: OpPlace, numbers: Mapping[Dump, int]) -> None:
    """Piece the op's text together from the nearest dump that holds it and newer dumps of its members."""
    inside = list(place.below())
    newer = {member.path[len(place.path) :]: member.dump for member in inside if member.dump}
    nearest_first = sorted(newer, key=lambda path: -numbers[newer[path]])
    parts = [DumpPart(_function_at(path), newer[path]) for path in nearest_first]
    if (holder := place.printed_by()) and holder.dump:
        parts.append(DumpPart("", holder.dump))
        if place.parent:
            text = partial(_member, holder.dump, place.path[len(holder.path) :], newer, dump)
        else:
            text = partial(_module, holder.dump, newer, dump)
        in_doubt = any(op.in_doubt for op in (place, *inside))
        neighbours.of[dump] = Neighbour(parts[0].dump, text, _UNPLACED if in_doubt else "", in_doubt)
    if newer:
        neighbours.parts[dump] = parts


def _function_at(path: Path) -> str:
    """Name the function at the end of a path, or return "" if that op is no function."""
    key, _ = path[-1]
    return "" if is_container(key) else key


def _member(holder: Dump, path: Path, newer: Mapping[Path, Dump], like: Dump) -> Text:
    text = holder.text()
    if not path and not newer:
        return text
    code = mlir_text.member(text, path)
    if code is None:
        raise NotRecorded(_NOT_FOUND)
    parts = {path: dump.text() for path, dump in newer.items()}
    code = mlir_text.abbreviated(mlir_text.with_members(code, parts), like.text())
    return pieced_text(code, [text, *parts.values()])


def _module(module: Dump, newer: Mapping[Path, Dump], like: Dump) -> Text:
    text = module.text()
    if not newer:
        return text
    parts = {path: dump.text() for path, dump in newer.items()}
    code = mlir_text.with_members(mlir_text.without_aliases(text), parts)
    return pieced_text(mlir_text.with_aliases(code, like.text()), [text, *parts.values()])
