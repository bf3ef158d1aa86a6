"""Where in the module the op of an MLIR dump stands. The dump of one op does not say."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from irlens_tui.readers.pass_log.dump import Dump
from irlens_tui.readers.pass_log.symbols import Path, Scope, name_in

_MOST_NAMESAKES = 8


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
        """Each before its own members."""
        for member in self.members:
            yield member
            yield from member.below()

    def printed_by(self) -> "OpPlace | None":
        """The op, this one or one around it, whose dump is the nearest to hold all of it."""
        if self.dump:
            return self
        return self.parent.printed_by() if self.parent and not self.is_stray else None


def repeated_keys(dumps: Iterable[Dump]) -> set[str]:
    """The keys that several ops have at once, such as the kernels outlined from one function."""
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
        """None if the log does not show which op this is. Those that it may be are then in doubt."""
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
        """An op once for each named op that both it and `scope` hold, at the same depth."""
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
        place.members, place.dump, place.in_doubt = [], dump, False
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
