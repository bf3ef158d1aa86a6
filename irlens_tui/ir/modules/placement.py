"""The module of each op and each weight of a graph."""

from collections.abc import Mapping
from functools import cached_property

from irlens_tui.ir.graph import Graph, Op, Role, Value
from irlens_tui.ir.module_path import ModulePath, common_path, instance_in, is_within
from irlens_tui.ir.modules.by_weights import Weight, place_by_weights
from irlens_tui.ir.modules.flow import DataFlow
from irlens_tui.ir.modules.repeats import repeated_weights

_MAX_CALL_DEPTH = 16


class Placement:
    """Gives each op the innermost module that is known to hold it, or the empty path if there is none."""

    def __init__(self, graph: Graph) -> None:
        self.flow = DataFlow(graph)
        self.weights = _named_weights(self.flow)
        self._root: ModulePath = ()
        """The scope around the whole model, such as its class. It is left out of every path."""
        scopes = self._scopes()
        in_scopes = _weights_in_scopes(self.weights, set(scopes.values()))
        self.method = "scopes"
        if any(scopes.values()) and 2 * len(in_scopes) >= len(self.weights):
            self.weights = in_scopes
            self.paths = _with_gaps_filled(self.flow, scopes)
            return
        self.method = "weights"
        if not self.weights:
            self.method = "repeats"
            self.weights = repeated_weights(self.flow)
        self.paths = place_by_weights(self.flow, self.weights)

    def _scopes(self) -> dict[Op, ModulePath]:
        scopes: dict[Op, ModulePath] = {}
        for op in self.flow.ops:
            path = self.flow.graph.reader.scope_path(op)
            if caller := self.flow.callers.get(op):  # Scopes start anew in a function.
                around = scopes[caller]
                if not is_within(path, around):
                    path = around + path
            scopes[op] = path
        roots = {path[:1] for path in scopes.values() if path}
        if len(roots) == 1 and any(len(path) > 1 for path in scopes.values()):
            root = roots.pop()
            if instance_in(root) is None:
                self._root = root
        return {op: path[len(self._root) :] for op, path in scopes.items()}

    def module_of(self, op: Op, depth: int = 0) -> ModulePath:
        """Return the module of any op of the graph, also of an input or of an op inside a fusion."""
        if op in self.paths:
            return self.paths[op]
        if op.role is Role.INPUT and op.results and op.results[0] in self.weights:
            return self.weights[op.results[0]].module
        if depth >= _MAX_CALL_DEPTH:
            return ()
        if self.method == "scopes" and is_within(op.scope_path, self._root):
            stated = op.scope_path[len(self._root) :]
            if stated in self._modules:
                return stated
        holders = op.callers or filter(None, [op.parent])
        return common_path(self.module_of(holder, depth + 1) for holder in holders)

    @property
    def has_modules(self) -> bool:
        return bool(self._modules)

    @property
    def has_layers(self) -> bool:
        return any(map(instance_in, self._modules))

    def prepare_lookups(self) -> None:
        """Do the work that the first call of `module_of` would, so that each later one is quick."""
        _ = self._modules, self.flow.graph.callers

    @cached_property
    def _modules(self) -> set[ModulePath]:
        return {path[:length] for path in set(self.paths.values()) for length in range(1, len(path) + 1)}


def _named_weights(flow: DataFlow) -> dict[Value, Weight]:
    """Pick the inputs whose names put them into a module."""
    weights = {}
    for value in flow.inputs:
        path = value.source_path
        if len(path) > 1 and not path[-1].isdecimal():  # `args[0]` is in no module.
            weights[value] = Weight(path[:-1], path[-1])
    modules = {weight.module for weight in weights.values()}
    # JAX's `p['w1']` and `p['w2']` are the weights of the model itself, and `p` is no module.
    if len(modules) == 1 and len(modules.pop()) == 1 and any(op.scope for op in flow.ops):
        return {}
    return weights


def _weights_in_scopes(weights: Mapping[Value, Weight], scopes: set[ModulePath]) -> dict[Value, Weight]:
    """Find the scope of each weight. Its name may start with more, and the scope with the model's class."""
    modules = {scope[:length] for scope in scopes for length in range(1, len(scope) + 1)}
    by_ending = {module[1:]: module for module in sorted(modules)} | {module: module for module in modules}
    placed = {}
    for value, weight in weights.items():
        layer = instance_in(weight.module)
        for start in range(len(weight.module)):
            module = by_ending.get(weight.module[start:])
            # The scope `attn` of all layers together is not that of `layers[3]['attn']`.
            if module and (layer is None or instance_in(module)):
                placed[value] = weight._replace(module=module)
                break
    return placed


def _with_gaps_filled(flow: DataFlow, scopes: dict[Op, ModulePath]) -> dict[Op, ModulePath]:
    """Place an op that a pass made without a scope in the module that holds its operands and its users."""
    paths = {op: path for op, path in scopes.items() if op not in flow.constants}
    unscoped = [op for op in paths if not op.scope]
    upstream: dict[Op, list[ModulePath]] = {}
    for op in unscoped:
        around = [path for other in flow.producers[op] for path in upstream.get(other, _known(paths, other))]
        upstream[op] = [common_path(around)] if around else []
    for op in reversed(unscoped):
        if users := flow.users[op]:
            paths[op] = common_path([*upstream[op], *(paths.get(user, ()) for user in users)])
    return paths


def _known(paths: Mapping[Op, ModulePath], op: Op) -> list[ModulePath]:
    return [paths[op]] if op in paths else []
