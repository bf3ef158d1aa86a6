"""Holds the dumps of one compilation, and tells where the next begins, since a log has no separator."""

import re
from array import array
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property

from irlens_tui.model.node import Node
from irlens_tui.readers.base import decode
from irlens_tui.readers.pass_log.contents import DumpContents
from irlens_tui.readers.pass_log.dump import Dump, DumpForm
from irlens_tui.readers.pass_log.header import INVALIDATED, Header
from irlens_tui.readers.pass_log.reruns import RerunFinder
from irlens_tui.readers.pass_log.steps import step_nodes
from irlens_tui.readers.pass_log.symbols import NAMELESS_MODULE, Scope, container_key, is_container, name_in
from irlens_tui.storage.source import Source

_SOURCE_FILE = re.compile(r'^source_filename = "(?:[^"\n]*/)?([^"/\n]+)"', re.MULTILINE)
_MODULE_OPENING = 4096
_TRITON_OPENERS = ("inline", "Inliner")
_LLVM_OPENERS = ("MemProfRemoveInfo", "Annotation2MetadataPass", "Pre-ISel Intrinsic Lowering")


def name_of(header: Header, contents: DumpContents) -> str:
    """Name a compilation by its first dump. One function of an MLIR module does not give the name."""
    if header.language == "mlir" and contents.unit != "module":
        return "module"
    names = (
        key.partition(" ")[2] if is_container(key) else key for key in contents.functions if name_in(key)
    )
    return contents.module or contents.entry or next(names, "module")


def _keys_of_nested_modules(scope: Scope) -> Iterator[str]:
    """Yield the key of each nested module, or the keys of its members if it has no name."""
    for member in scope.members:
        if member.key == NAMELESS_MODULE:
            yield from (inner.key for inner in member.members)
        elif member.key == container_key("module", name_in(member.key)):
            yield member.key
        yield from _keys_of_nested_modules(member)


class Compilation:
    """Keeps three offsets and a shared form for each dump, since a log can have hundreds of thousands."""

    def __init__(
        self, source: Source, key: Hashable, parent: Hashable | None, name: str, repeat: int
    ) -> None:
        self._source = source
        self._key = key
        self._parent = parent
        self.name = name
        self._repeat = repeat
        self._offsets = array("q")
        self._forms: list[DumpForm] = []
        self._module: DumpContents | None = None
        """The latest dump of the whole module."""
        self._nested: set[str] = set()
        """The keys by which the dump of a nested module is recognised."""
        self.failed = False
        self._reruns = RerunFinder(self._dump_at)

    @property
    def last(self) -> DumpForm:
        return self._forms[-1]

    @property
    def stops_early(self) -> bool:
        """Say whether this is Triton's compilation, and neither failed nor got to the end."""
        return self._module is not None and self._module.triton and not self.failed

    def placed(self, form: DumpForm) -> DumpForm:
        """Mark the dump of a nested module as such. MLIR prints it just like the outermost one."""
        header, contents = form
        if contents.unit != "module" or not self._nested:
            return form
        outermost = self._module or DumpContents()
        if contents.module:
            module_key = container_key("module", contents.module)
            is_nested = module_key in self._nested and contents.module != outermost.module
        else:
            members = set(contents.functions)
            only_outermost = members.intersection(outermost.functions) - self._nested
            is_nested = not only_outermost and not members.isdisjoint(self._nested)
        return DumpForm(header, contents.as_member()) if is_nested else form

    def add(self, form: DumpForm, start: int, body: int, end: int) -> None:
        header, contents = form
        self._offsets.extend((start, body, end))
        if contents.scope and any(map(is_container, contents.functions)):
            self._nested.update(_keys_of_nested_modules(contents.scope))
        self._forms.append(form)
        self._reruns.see(len(self._forms) - 1, form)
        if contents.unit == "module" and header.when != "internal" and not contents.cut:
            self._module = contents
        self.failed |= contents.crashed or header.when == "failed"

    def cut_off_rerun(self) -> list[Dump]:
        """Remove and return the latest dumps if they prove to be a second run."""
        start = self._reruns.rerun_start
        if start is None:
            return []
        rerun = [self._dump_at(number) for number in range(start, len(self._forms))]
        # The offsets stay, because another thread may be making steps of the longer list.
        self._forms = self._forms[:start]
        self.failed = False  # A failure would have ended the first run by itself.
        return rerun

    def _dump_at(self, number: int) -> Dump:
        return Dump(self._source, *self._forms[number], *self._offsets[3 * number : 3 * number + 3])

    def extend_last(self, form: DumpForm, end: int) -> None:
        """Take in what was written after the last dump was added."""
        self._forms[-1] = form
        self._offsets[-1] = end
        self.failed |= form.contents.crashed

    def goes_on_with(self, header: Header, contents: DumpContents) -> bool:
        """Say whether the next dump belongs to this compilation, as far as header and landmarks show."""
        last = self.last.header
        if header.when == "failed" and not self._is_another_module(contents):
            return True
        if self.failed or header.when == "start":
            return False
        if header.language != last.language:
            return header.language == "llvm" and not self._is_another_module(contents)
        if header.when == "after" and last.when == "before" and header.name == last.name:
            return True
        if self._is_another_module(contents):
            return False
        if header.language == "mlir":
            # XLA runs passes of its own before Triton's first.
            repeats_opener = header.name in _TRITON_OPENERS and self._forms[0].header.name in _TRITON_OPENERS
            restarts = contents.triton and repeats_opener and header.when == "before"
            return not restarts and not self._is_less_lowered(contents)
        repeats_opener = header.name.startswith(_LLVM_OPENERS) and header == self._forms[0].header
        optimises_again = last.generates_code and not header.generates_code
        return not repeats_opener and not optimises_again

    def _is_another_module(self, contents: DumpContents) -> bool:
        known = self._module
        if known is None or contents.unit != "module" or contents.cut:
            return False
        # IREE's last lowering moves the module, name and all, into a new one.
        if known.module != contents.module and not (known.module and known.module in contents.names):
            return True
        if known.triton and contents.triton and known.entry != contents.entry:
            return True
        if not set(known.functions).isdisjoint(contents.functions):
            return False
        return bool(known.names and contents.names) and known.names.isdisjoint(contents.names)

    def _is_less_lowered(self, contents: DumpContents) -> bool:
        known = self._module
        if known is None or not contents.functions:
            return False
        if contents.unit != "module":
            return known.is_lowered and not contents.is_lowered
        return contents.level < known.level and (contents.triton or known.is_lowered)

    def dumps(self) -> list[Dump]:
        """Make the dumps, giving each loop or region the name of the function that it lies in."""
        dumps = []
        function: tuple[str, ...] = ()
        defined: set[str] = set()
        for number, (header, contents) in enumerate(list(self._forms)):
            defined.update(contents.functions)
            # The code generator does not say which function a loop is in, and some versions name the loop.
            target = (header.target,) if header.target in defined else ()
            # A region has no landmark, and a loop that was deleted has no IR at all.
            is_deleted_loop = header.remark == INVALIDATED and "Loop" in header.name
            unmarked = contents.unit == "other" and (header.generates_code or is_deleted_loop)
            if contents.unit == "blocks" or unmarked:
                contents = replace(contents, unit="blocks", functions=target or function)
            if target or contents.unit not in ("other", "module"):
                function = target or contents.functions[:1]
            dumps.append(Dump(self._source, header, contents, *self._offsets[3 * number : 3 * number + 3]))
        return dumps

    @cached_property
    def _source_file(self) -> str:
        """Name the file of an LLVM module with several functions, since none of them stands for it."""
        first = self._dump_at(0)
        contents = first.contents
        if first.header.language != "llvm" or contents.unit != "module" or len(contents.functions) < 2:
            return ""
        opening = decode(self._source.read(first.body, min(first.end, first.body + _MODULE_OPENING)))
        named = _SOURCE_FILE.search(opening)
        return named[1] if named else "module"

    def node(self) -> Node:
        label = self._source_file
        if self._repeat > 1:
            label = f"{label or self.name} #{self._repeat}"
        return Node(
            self._key,
            self._parent,
            self.name,
            "kernel" if self._forms[0].contents.triton else "group",
            label=label,
            marks=("failed",) if self.failed else (),
            what="compilation",
            has_failure=self.failed,
            family=f"compilation of {self.name}",
            children=self._steps,
        )

    def _steps(self) -> Iterator[Node]:
        return step_nodes(self._key, self.dumps(), self.name, labels_kernel=bool(self._source_file))
