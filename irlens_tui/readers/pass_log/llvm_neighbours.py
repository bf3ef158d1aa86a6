"""The neighbours of LLVM dumps, which print a module, some functions, a loop, or nothing at all."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.text import Text
from irlens_tui.model.wording import first_few
from irlens_tui.readers.pass_log import llvm_loops, llvm_text
from irlens_tui.readers.pass_log.dump import Dump, DumpPart, Neighbour, Neighbours, pieced_text
from irlens_tui.readers.pass_log.header import NO_CHANGE, class_name

_MAX_LOOP_DUMPS = 64
"""A longer run of them is not put back into its function, or the work would be quadratic."""
_MOST_NAMED = 6
_AROUND_LOOPS = "Loop passes next to this one print only their loop, so some edits of {} may show here."
_UNPRINTED = "The log has no IR after {}, so what is shown here may be the work of that or of this pass."
_TABLES_NOT_COMPARED = (
    "Function passes next to this one print no attribute groups or metadata, so those are not compared."
)
_INLINED_AWAY = (
    "A function that is gone here may have been deleted by the inliner, which does not print that."
)
_BETWEEN_RUNS = "This also shows any edits that the host program made between optimising and generating code."
_LOOP_NOT_FOUND = (
    "these blocks could not be found in the function's other dumps, so they are not compared; "
    "-print-module-scope avoids that"
)


class _Trail(NamedTuple):
    """What is known of one function: the nearest dump that holds all of it, and its loops' since then."""

    whole: Dump
    loops: tuple[Dump, ...] = ()
    unprinted: tuple[str, ...] = ()
    """The passes since then that may have changed it and printed nothing."""

    @property
    def nearest(self) -> Dump:
        return self.loops[-1] if self.loops else self.whole


def llvm_neighbours(dumps: Iterable[Dump]) -> Neighbours:
    walk = _Walk()
    for dump in dumps:
        walk.visit(dump)
    return walk.neighbours


class _Walk:
    def __init__(self) -> None:
        self.neighbours = Neighbours()
        self._module: Dump | None = None
        self._in_module: set[str] = set()
        self._latest: Dump | None = None
        self._trails: dict[str, _Trail] = {}
        """For the functions that were printed, or perhaps changed, since the module."""
        self._machine: dict[str, _Trail] = {}
        self._has_inlined = False

    def visit(self, dump: Dump) -> None:
        self._has_inlined |= dump.header.name == "InlinerPass"
        if dump.header.remark == NO_CHANGE:
            self._visit_unchanged(dump)
        elif not dump.has_ir:
            self._visit_unprinted(dump)
        elif dump.contents.unit == "module":
            self._visit_module(dump)
        elif dump.contents.unit == "blocks":
            self._visit_loop(dump)
        else:
            self._visit_functions(dump)

    def _trail(self, name: str) -> _Trail | None:
        if name in self._trails:
            return self._trails[name]
        return _Trail(self._module) if self._module and name in self._in_module else None

    def _visit_unchanged(self, dump: Dump) -> None:
        name = dump.header.target or next(iter(dump.contents.functions), "")
        if trail := self._machine.get(name) or self._trail(name):
            self.neighbours.of[dump] = Neighbour(trail.nearest, partial(_functions, {name: trail}))
            self._list_parts(dump, {name: trail})
        elif self._module and self._latest:
            text = partial(_module, self._module, self._module, dict(self._trails))
            self.neighbours.of[dump] = Neighbour(self._latest, text)
            self._list_parts(dump, self._trails, self._module)

    def _visit_unprinted(self, dump: Dump) -> None:
        if dump.contents.unit == "none" or (dump.header.generates_code and not dump.header.remark):
            return  # The code generator's passes on call graphs print nothing where there is no function.
        culprit = class_name(dump.header.title)
        own = [name for name in (dump.header.target, *dump.contents.functions) if self._trail(name)]
        for name in own[:1] or {*self._in_module, *self._trails}:
            if (trail := self._trail(name)) and culprit not in trail.unprinted:
                self._trails[name] = trail._replace(unprinted=(*trail.unprinted, culprit))

    def _visit_module(self, dump: Dump) -> None:
        module, trails = self._module, self._trails
        if module and self._latest:
            text = partial(_module, dump, module, trails)
            caveat = _caveat(dump, trails, module)
            if (trails or self._has_inlined) and self._in_module.difference(dump.contents.functions):
                caveat = f"{caveat} {_INLINED_AWAY}".strip()
            self.neighbours.of[dump] = Neighbour(self._latest, text, caveat, _lacks_passes(trails))
        self._list_parts(dump, trails, module)
        self._module, self._in_module, self._latest = dump, set(dump.contents.functions), dump
        self._trails = {}

    def _visit_loop(self, dump: Dump) -> None:
        for name in dump.contents.functions:
            if trail := self._trail(name):
                text = partial(_loop, dump, name, trail)
                self.neighbours.of[dump] = Neighbour(
                    trail.nearest, text, _unprinted([trail]), bool(trail.unprinted)
                )
                self._list_parts(dump, {name: trail})
                self._trails[name] = trail._replace(loops=(*trail.loops, dump)[-_MAX_LOOP_DUMPS:])
            self._latest = dump

    def _visit_functions(self, dump: Dump) -> None:
        names, is_machine = dump.contents.functions, dump.contents.unit == "machine"
        own = self._machine if is_machine else self._trails
        found = {name: trail for name in names if (trail := own.get(name) or self._trail(name))}
        if found and len(found) == len(names):
            text = partial(_functions, found)
            self.neighbours.of[dump] = Neighbour(
                found[names[0]].nearest, text, _caveat(dump, found), _lacks_passes(found)
            )
        self._list_parts(dump, found)
        own.update(dict.fromkeys(names, _Trail(dump)))
        if names and not is_machine:
            self._latest = dump

    def _list_parts(self, dump: Dump, trails: Mapping[str, _Trail], module: Dump | None = None) -> None:
        parts = [
            DumpPart(name, part) for name, own in trails.items() for part in (*reversed(own.loops), own.whole)
        ]
        if module:
            parts.append(DumpPart("", module))
        if len(parts) > 1 or (parts and dump not in self.neighbours.of):
            self.neighbours.parts[dump] = parts


def _listed(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), _MOST_NAMED)


def _lacks_passes(trails: Mapping[str, _Trail]) -> bool:
    return any(trail.unprinted for trail in trails.values())


def _unprinted(trails: Iterable[_Trail]) -> str:
    names = _listed(name for trail in trails for name in trail.unprinted)
    return _UNPRINTED.format(names) if names else ""


def _caveat(dump: Dump, trails: Mapping[str, _Trail], module: Dump | None = None) -> str:
    """`module` is given if the text is a whole module, brought up to date with the trails."""
    caveats = [_unprinted(trails.values())]
    sources = [*(trail.whole for trail in trails.values()), *filter(None, [module])]
    if any(source.header.generates_code != dump.header.generates_code for source in sources):
        caveats.append(_BETWEEN_RUNS)
    if module and trails:
        caveats.append(_TABLES_NOT_COMPARED)
    if names := _listed(class_name(loop.header.title) for trail in trails.values() for loop in trail.loops):
        caveats.append(_AROUND_LOOPS.format(names))
    return " ".join(filter(None, caveats))


def _function(name: str, trail: _Trail) -> tuple[Text, bool]:
    """Also says whether all that was done to its loops could be put back into it."""
    checkpoint()
    text = trail.whole.text()
    code = llvm_text.functions(text).get(name)
    if code is None:
        return text._replace(incomplete=True), False
    if len(trail.loops) >= _MAX_LOOP_DUMPS:
        return text._replace(content=code, is_outdated=True), False
    is_outdated = False
    loops = [loop.text() for loop in trail.loops]
    for loop in loops:
        patched = llvm_loops.with_loop(code, loop.content)
        code, is_outdated = patched or code, is_outdated or patched is None
    function = pieced_text(code, [text, *loops])._replace(is_outdated=is_outdated)
    return function, not (is_outdated or trail.unprinted)


def _functions(trails: Mapping[str, _Trail]) -> Text:
    parts = [_function(name, trail)[0] for name, trail in trails.items()]
    return pieced_text("".join(part.content for part in parts), parts)


def _module(like: Dump, module: Dump, trails: Mapping[str, _Trail]) -> Text:
    parts = {name: _function(name, trail)[0] for name, trail in trails.items() if trail.nearest is not module}
    if not parts:
        return module.text()
    newer = {name: part.content for name, part in parts.items()}
    updated = llvm_text.updated_module(module.text(), newer, like.text(), is_later=module.start > like.start)
    return pieced_text(updated.content, [updated, *parts.values()])


def _loop(dump: Dump, name: str, trail: _Trail) -> Text:
    own = dump.text().content
    if trail.loops and (last := trail.loops[-1].text()).content and llvm_loops.same_loop(last.content, own):
        return last
    function, exact = _function(name, trail)
    # A loop that reads the same is the same, even if another one's edits could not be put back.
    loop = llvm_loops.loop_in(function.content, own)
    if loop is None or not (exact or loop == own):
        raise NotRecorded(_LOOP_NOT_FOUND)
    return function._replace(content=loop, is_outdated=False)
