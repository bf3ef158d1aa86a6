"""Finds the neighbours of LLVM dumps, which print a module, some functions, a loop, or nothing at all."""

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


class _FunctionDumps(NamedTuple):
    """What is known of one function: the nearest dump that holds all of it, and its loops' since then."""

    whole: Dump
    loops: tuple[Dump, ...] = ()
    unprinted: tuple[str, ...] = ()
    """The passes since then that may have changed it and printed nothing."""

    @property
    def nearest(self) -> Dump:
        return self.loops[-1] if self.loops else self.whole


def llvm_neighbours(dumps: Iterable[Dump]) -> Neighbours:
    finder = _NeighbourFinder()
    for dump in dumps:
        finder.visit(dump)
    return finder.neighbours


class _NeighbourFinder:
    """Visits the dumps in turn, and remembers the nearest text of each function."""

    def __init__(self) -> None:
        self.neighbours = Neighbours()
        self._module: Dump | None = None
        self._in_module: set[str] = set()
        self._latest: Dump | None = None
        self._by_function: dict[str, _FunctionDumps] = {}
        """The dumps of each function that was printed, or perhaps changed, since the module."""
        self._machine: dict[str, _FunctionDumps] = {}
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

    def _dumps_of(self, name: str) -> _FunctionDumps | None:
        if name in self._by_function:
            return self._by_function[name]
        return _FunctionDumps(self._module) if self._module and name in self._in_module else None

    def _visit_unchanged(self, dump: Dump) -> None:
        name = dump.header.target or next(iter(dump.contents.functions), "")
        if function_dumps := self._machine.get(name) or self._dumps_of(name):
            self.neighbours.of[dump] = Neighbour(
                function_dumps.nearest, partial(_functions, {name: function_dumps})
            )
            self._list_parts(dump, {name: function_dumps})
        elif self._module and self._latest:
            text = partial(_module, self._module, self._module, dict(self._by_function))
            self.neighbours.of[dump] = Neighbour(self._latest, text)
            self._list_parts(dump, self._by_function, self._module)

    def _visit_unprinted(self, dump: Dump) -> None:
        """Note a pass that printed no IR against each function that it may have changed."""
        if dump.contents.unit == "none" or (dump.header.generates_code and not dump.header.remark):
            return  # The code generator's passes on call graphs print nothing where there is no function.
        pass_name = class_name(dump.header.title)
        targets = [name for name in (dump.header.target, *dump.contents.functions) if self._dumps_of(name)]
        for name in targets[:1] or {*self._in_module, *self._by_function}:
            if (function_dumps := self._dumps_of(name)) and pass_name not in function_dumps.unprinted:
                self._by_function[name] = function_dumps._replace(
                    unprinted=(*function_dumps.unprinted, pass_name)
                )

    def _visit_module(self, dump: Dump) -> None:
        module = self._module
        by_function = self._by_function
        if module and self._latest:
            text = partial(_module, dump, module, by_function)
            caveat = _caveat(dump, by_function, module)
            if (by_function or self._has_inlined) and self._in_module.difference(dump.contents.functions):
                caveat = f"{caveat} {_INLINED_AWAY}".strip()
            self.neighbours.of[dump] = Neighbour(self._latest, text, caveat, _lacks_passes(by_function))
        self._list_parts(dump, by_function, module)
        self._module = dump
        self._in_module = set(dump.contents.functions)
        self._latest = dump
        self._by_function = {}

    def _visit_loop(self, dump: Dump) -> None:
        for name in dump.contents.functions:
            if function_dumps := self._dumps_of(name):
                text = partial(_loop, dump, name, function_dumps)
                self.neighbours.of[dump] = Neighbour(
                    function_dumps.nearest, text, _unprinted([function_dumps]), bool(function_dumps.unprinted)
                )
                self._list_parts(dump, {name: function_dumps})
                self._by_function[name] = function_dumps._replace(
                    loops=(*function_dumps.loops, dump)[-_MAX_LOOP_DUMPS:]
                )
            self._latest = dump

    def _visit_functions(self, dump: Dump) -> None:
        names = dump.contents.functions
        is_machine = dump.contents.unit == "machine"
        latest = self._machine if is_machine else self._by_function
        earlier = {
            name: function_dumps
            for name in names
            if (function_dumps := latest.get(name) or self._dumps_of(name))
        }
        if earlier and len(earlier) == len(names):
            text = partial(_functions, earlier)
            self.neighbours.of[dump] = Neighbour(
                earlier[names[0]].nearest, text, _caveat(dump, earlier), _lacks_passes(earlier)
            )
        self._list_parts(dump, earlier)
        latest.update(dict.fromkeys(names, _FunctionDumps(dump)))
        if names and not is_machine:
            self._latest = dump

    def _list_parts(
        self, dump: Dump, by_function: Mapping[str, _FunctionDumps], module: Dump | None = None
    ) -> None:
        parts = [
            DumpPart(name, part)
            for name, function_dumps in by_function.items()
            for part in (*reversed(function_dumps.loops), function_dumps.whole)
        ]
        if module:
            parts.append(DumpPart("", module))
        if len(parts) > 1 or (parts and dump not in self.neighbours.of):
            self.neighbours.parts[dump] = parts


def _listed(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), _MOST_NAMED)


def _lacks_passes(by_function: Mapping[str, _FunctionDumps]) -> bool:
    return any(function_dumps.unprinted for function_dumps in by_function.values())


def _unprinted(by_function: Iterable[_FunctionDumps]) -> str:
    names = _listed(name for function_dumps in by_function for name in function_dumps.unprinted)
    return _UNPRINTED.format(names) if names else ""


def _caveat(dump: Dump, by_function: Mapping[str, _FunctionDumps], module: Dump | None = None) -> str:
    """Say what else the diff may include. `module` is given if the text is a whole, updated module."""
    caveats = [_unprinted(by_function.values())]
    sources = [*(function_dumps.whole for function_dumps in by_function.values()), *filter(None, [module])]
    if any(source.header.generates_code != dump.header.generates_code for source in sources):
        caveats.append(_BETWEEN_RUNS)
    if module and by_function:
        caveats.append(_TABLES_NOT_COMPARED)
    if names := _listed(
        class_name(loop.header.title)
        for function_dumps in by_function.values()
        for loop in function_dumps.loops
    ):
        caveats.append(_AROUND_LOOPS.format(names))
    return " ".join(filter(None, caveats))


def _function(name: str, function_dumps: _FunctionDumps) -> tuple[Text, bool]:
    """Return a function's latest text, and whether the edits of all its loop passes could be put back."""
    checkpoint()
    text = function_dumps.whole.text()
    code = llvm_text.functions(text).get(name)
    if code is None:
        return text._replace(incomplete=True), False
    if len(function_dumps.loops) >= _MAX_LOOP_DUMPS:
        return text._replace(content=code, is_outdated=True), False
    is_outdated = False
    loops = [loop.text() for loop in function_dumps.loops]
    for loop in loops:
        patched = llvm_loops.with_loop(code, loop.content)
        if patched is None:
            is_outdated = True
        else:
            code = patched
    function = pieced_text(code, [text, *loops])._replace(is_outdated=is_outdated)
    return function, not (is_outdated or function_dumps.unprinted)


def _functions(by_function: Mapping[str, _FunctionDumps]) -> Text:
    parts = [_function(name, function_dumps)[0] for name, function_dumps in by_function.items()]
    return pieced_text("".join(part.content for part in parts), parts)


def _module(like: Dump, module: Dump, by_function: Mapping[str, _FunctionDumps]) -> Text:
    """Bring `module` up to date with the later dumps of its functions."""
    parts = {
        name: _function(name, function_dumps)[0]
        for name, function_dumps in by_function.items()
        if function_dumps.nearest is not module
    }
    if not parts:
        return module.text()
    newer = {name: part.content for name, part in parts.items()}
    updated = llvm_text.updated_module(module.text(), newer, like.text(), is_later=module.start > like.start)
    return pieced_text(updated.content, [updated, *parts.values()])


def _loop(dump: Dump, name: str, function_dumps: _FunctionDumps) -> Text:
    """Return the earlier text of the loop that `dump` prints."""
    printed = dump.text().content
    if (
        function_dumps.loops
        and (last := function_dumps.loops[-1].text()).content
        and llvm_loops.same_loop(last.content, printed)
    ):
        return last
    function, exact = _function(name, function_dumps)
    # A loop that reads the same is the same, even if another one's edits could not be put back.
    loop = llvm_loops.loop_in(function.content, printed)
    if loop is None or not (exact or loop == printed):
        raise NotRecorded(_LOOP_NOT_FOUND)
    return function._replace(content=loop, is_outdated=False)
