"""A graph as the tree of its modules, each marked with the first one that computes the same."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from irlens_tui.analysis.model.likeness import Difference, Likeness, is_renaming
from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Op, Value
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.model.problem import TraceError


@dataclass(eq=False)
class Module:
    path: ModulePath
    ops: list[Op] = field(default_factory=list)
    """In the order of the text, with those of the modules inside it. Constants are left out."""
    weights: list[Value] = field(default_factory=list)
    """Without those of the modules inside it."""
    children: list["Module"] = field(default_factory=list)
    same_as: "Module | None" = None
    """The first module that computes the same, if that is another."""

    @property
    def computing_ops(self) -> list[Op]:
        return list(_computing(self.ops))

    @property
    def first_op(self) -> Op | None:
        return next(_computing(self.ops), None)

    @property
    def op_count(self) -> int:
        return len(self.computing_ops)

    def descendants(self) -> Iterator["Module"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def _computing(ops: list[Op]) -> Iterator[Op]:
    return (op for op in ops if not is_renaming(op))


class ModelOutline:
    def __init__(self, document: Document) -> None:
        """Raise TraceError if the text is no model's graph."""
        placement = document.placement
        if placement is None:
            raise TraceError("an outline needs a graph in FX, HLO or StableHLO")
        self.document = document
        self.method = placement.method
        self.root = Module(())
        self.unplaced = Module(())
        """The ops and inputs that are in no module, or whose module the text does not show."""
        self._modules = {self.root.path: self.root}
        flow = placement.flow
        self.constant_count = len(flow.constants)
        ops = [op for op in flow.ops if op not in flow.constants]
        for op in _computing(ops):  # This orders the modules by their first ops.
            self._module(placement.paths.get(op, ()))
        for op in ops:
            path = placement.paths.get(op, ())
            if not path:
                self.unplaced.ops.append(op)
            for length in range(len(path) + 1):
                self._module(path[:length]).ops.append(op)
        for value in flow.inputs:
            weight = placement.weights.get(value)
            holder = self._module(weight.module) if weight else self.unplaced
            holder.weights.append(value)
        self._likeness = Likeness(placement)
        self._mark_equal_modules()

    def _module(self, path: ModulePath) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(path)
            self._module(path[:-1]).children.append(self._modules[path])
        return self._modules[path]

    def _mark_equal_modules(self) -> None:
        firsts: dict[int, Module] = {}
        for module in self.root.descendants():
            if module.ops:
                first = firsts.setdefault(self._likeness.signature(module.path, module.ops), module)
                if first is not module:
                    module.same_as = first

    def differences(self, usual: Module, odd: Module) -> list[Difference]:
        """List the ops that only one of two modules has. There are none if just the wiring differs."""
        return list(self._likeness.differences(usual.path, usual.ops, odd.path, odd.ops))
