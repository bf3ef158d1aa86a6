"""The neighbours of MLIR dumps, each of which prints one op at some depth in the module."""

from collections.abc import Mapping, Sequence
from functools import partial

from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.text import Text
from irlens_tui.readers.pass_log import mlir_text
from irlens_tui.readers.pass_log.dump import Dump, DumpPart, Neighbour, Neighbours, pieced_text
from irlens_tui.readers.pass_log.mlir_places import OpPlace, OpPlaces
from irlens_tui.readers.pass_log.symbols import Path, is_container

_UNPLACED = (
    "A pass next to this one printed a part that cannot be placed, so its edits may show here; "
    "--mlir-print-ir-module-scope avoids that."
)
_NOT_FOUND = "this op is in no other dump next to this one, so it is not compared"


def mlir_neighbours(dumps: Sequence[Dump], repeated: set[str]) -> Neighbours:
    neighbours, places = Neighbours(), OpPlaces(repeated)
    numbers = {dump: number for number, dump in enumerate(dumps)}
    for dump in dumps:
        if (scope := dump.contents.scope) is None:
            places.top.in_doubt = True
            continue
        place = places.top if dump.contents.unit == "module" else places.find(scope)
        if place:
            _note(neighbours, dump, place, numbers)
            places.record(place, dump, scope)
    return neighbours


def _note(neighbours: Neighbours, dump: Dump, place: OpPlace, numbers: Mapping[Dump, int]) -> None:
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
        in_doubt = any(own.in_doubt for own in (place, *inside))
        neighbours.of[dump] = Neighbour(parts[0].dump, text, _UNPLACED if in_doubt else "", in_doubt)
    if newer:
        neighbours.parts[dump] = parts


def _function_at(path: Path) -> str:
    """Empty if the op there is no function."""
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
