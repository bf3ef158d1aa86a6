"""The dumps of one compilation, and the signs that the next one has begun. A log has no separator."""

from array import array
from collections.abc import Hashable, Iterator
from dataclasses import replace

from irlens_tui.model.node import Node
from irlens_tui.readers.pass_log.dump import Dump
from irlens_tui.readers.pass_log.former_ids import TRITON_OPENERS, with_former_ids
from irlens_tui.readers.pass_log.header import INVALIDATED, Header
from irlens_tui.readers.pass_log.outline import Outline
from irlens_tui.readers.pass_log.steps import step_nodes
from irlens_tui.readers.pass_log.symbols import NAMELESS_MODULE, Scope, container_key, is_container, name_in
from irlens_tui.storage.source import Source

Form = tuple[Header, Outline]

_LLVM_OPENERS = ("MemProfRemoveInfo", "Annotation2MetadataPass", "Pre-ISel Intrinsic Lowering")


def name_of(header: Header, outline: Outline) -> str:
    """From the first dump, since the id must not change. One function of an MLIR module does not name it."""
    if header.language == "mlir" and outline.unit != "module":
        return "module"
    named = (key.partition(" ")[2] if is_container(key) else key for key in outline.functions if name_in(key))
    return outline.module or outline.entry or next(named, "module")


def _in_nested_modules(scope: Scope) -> Iterator[str]:
    """The keys that give away a nested module: its own, or if it has no name, those of its members."""
    for member in scope.members:
        if member.key == NAMELESS_MODULE:
            yield from (inner.key for inner in member.members)
        elif member.key == container_key("module", name_in(member.key)):
            yield member.key
        yield from _in_nested_modules(member)


class Compilation:
    """Compact, since a big log has hundreds of thousands of dumps: three offsets and a shared form each."""

    def __init__(
        self, source: Source, key: Hashable, parent: Hashable | None, name: str, repeat: int
    ) -> None:
        self._source, self._key, self._parent = source, key, parent
        self.name, self._repeat = name, repeat
        self._offsets = array("q")
        self._forms: list[Form] = []
        self._module: Outline | None = None
        """The latest dump of the whole module."""
        self._nested: set[str] = set()
        """See `_in_nested_modules`."""
        self.failed = False
        self._former_starts: dict[int, str] = {}
        """See `with_former_ids`."""

    @property
    def last(self) -> Form:
        return self._forms[-1]

    @property
    def stops_early(self) -> bool:
        """Whether it is Triton's, and neither failed nor got to the end."""
        return self._module is not None and self._module.triton and not self.failed

    def placed(self, form: Form) -> Form:
        """A pass on a nested module prints it just as it would the outermost one."""
        header, outline = form
        if outline.unit != "module" or not self._nested:
            return form
        outermost = self._module or Outline()
        if outline.module:
            own = container_key("module", outline.module)
            inside = own in self._nested and outline.module != outermost.module
        else:
            members = set(outline.functions)
            only_outermost = members.intersection(outermost.functions) - self._nested
            inside = not only_outermost and not members.isdisjoint(self._nested)
        return (header, outline.as_member()) if inside else form

    def add(self, form: Form, start: int, body: int, end: int) -> None:
        header, outline = form
        self._offsets.extend((start, body, end))
        if outline.scope and any(map(is_container, outline.functions)):
            self._nested.update(_in_nested_modules(outline.scope))
        self._forms.append(form)
        if outline.unit == "module" and header.when != "internal" and not outline.cut:
            self._module = outline
        self.failed |= outline.crashed or header.when == "failed"

    def note_former_place(self, slug: str) -> None:
        """Of the dump that was added last."""
        if slug != next(reversed(self._former_starts.values()), None):
            self._former_starts[len(self._forms) - 1] = slug

    def extend_last(self, form: Form, end: int) -> None:
        """More was written after the last dump."""
        self._forms[-1], self._offsets[-1] = form, end
        self.failed |= form[1].crashed

    def goes_on_with(self, header: Header, outline: Outline) -> bool:
        last = self.last[0]
        if header.when == "failed" and not self._is_foreign(outline):
            return True
        if self.failed or header.when == "start":
            return False
        if header.language != last.language:
            return header.language == "llvm" and not self._is_foreign(outline)
        if header.when == "after" and last.when == "before" and header.name == last.name:
            return True
        if self._is_foreign(outline):
            return False
        if header.language == "mlir":
            # XLA runs passes of its own before Triton's first.
            repeats_opener = header.name in TRITON_OPENERS and self._forms[0][0].name in TRITON_OPENERS
            restarts = outline.triton and repeats_opener and header.when == "before"
            return not restarts and not self._is_less_lowered(outline)
        repeats_opener = header.name.startswith(_LLVM_OPENERS) and header == self._forms[0][0]
        optimises_again = last.generates_code and not header.generates_code
        return not repeats_opener and not optimises_again

    def _is_foreign(self, outline: Outline) -> bool:
        known = self._module
        if known is None or outline.unit != "module" or outline.cut:
            return False
        # IREE's last lowering moves the module, name and all, into a new one.
        if known.module != outline.module and not (known.module and known.module in outline.names):
            return True
        if known.triton and outline.triton and known.entry != outline.entry:
            return True
        if not set(known.functions).isdisjoint(outline.functions):
            return False
        return bool(known.names and outline.names) and known.names.isdisjoint(outline.names)

    def _is_less_lowered(self, outline: Outline) -> bool:
        known = self._module
        if known is None or not outline.functions:
            return False
        if outline.unit != "module":
            return known.is_lowered and not outline.is_lowered
        return outline.level < known.level and (outline.triton or known.is_lowered)

    def dumps(self) -> list[Dump]:
        dumps = []
        function: tuple[str, ...] = ()
        defined: set[str] = set()
        for number, (header, outline) in enumerate(list(self._forms)):
            defined.update(outline.functions)
            # The code generator does not say which function a loop is in, and some versions name the loop.
            target = (header.target,) if header.target in defined else ()
            # A region has no landmark, and a loop that was deleted has no IR at all.
            is_deleted_loop = header.remark == INVALIDATED and "Loop" in header.name
            unmarked = outline.unit == "other" and (header.generates_code or is_deleted_loop)
            if outline.unit == "blocks" or unmarked:
                outline = replace(outline, unit="blocks", functions=target or function)
            if target or outline.unit not in ("other", "module"):
                function = target or outline.functions[:1]
            dumps.append(Dump(self._source, header, outline, *self._offsets[3 * number : 3 * number + 3]))
        return dumps

    def node(self) -> Node:
        return Node(
            self._key,
            self._parent,
            self.name,
            "kernel" if self._forms[0][1].triton else "group",
            label=f"{self.name} #{self._repeat}" if self._repeat > 1 else "",
            marks=("failed",) if self.failed else (),
            what="compilation",
            culprit=self.failed,
            family=f"compilation of {self.name}",
            children=self._steps,
        )

    def _steps(self) -> Iterator[Node]:
        dumps = self.dumps()
        nodes = step_nodes(self._key, dumps, self.name)
        if len(self._former_starts) > 1 and all(dump.header.language == "mlir" for dump in dumps):
            return with_former_ids(nodes, dumps, self._former_starts)
        return nodes
