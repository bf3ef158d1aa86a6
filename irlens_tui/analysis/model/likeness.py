"""Decides whether two modules compute the same, and finds what differs if they do not.

The test is the diff's: ops are equal if their keys are, and if they read corresponding values. Names,
source lines and the order of independent ops play no part.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from irlens_tui.diff.sequences import Aligner
from irlens_tui.ir.graph import Op
from irlens_tui.ir.module_path import ModulePath, instance_in, is_within
from irlens_tui.ir.modules.placement import Placement
from irlens_tui.ir.parsed import Statement
from irlens_tui.model.cancel import checkpoint

_MAX_CALL_DEPTH = 32


class Difference(NamedTuple):
    op: Op
    is_in_odd_module: bool
    """If not, it is an op of the usual module that the odd one lacks."""


class Likeness:
    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._flow = placement.flow
        self._graph = placement.flow.graph
        self._parsed = self._graph.parsed
        self._numbers: dict[Hashable, int] = {}
        self._functions: dict[int, int] = {}
        self._weights = {value.number: (value, weight) for value, weight in placement.weights.items()}
        self._fixed: dict[int, int] = {}
        """The values that must be the same in two equal modules: constants, and what the layers share."""
        self._forms = {op: self._form(op) for op in self._flow.ops}
        for op in self._flow.ops:
            if op in self._flow.constants:
                content = (self._forms[op], *(self._fixed.get(n, ("value", n)) for n in self._reads(op)))
                for position, number in enumerate(op.statement.values):
                    self._fixed[number] = self._number((content, position))
        for number in self._shared_values():
            self._fixed.setdefault(number, self._number(("shared", number)))
        self._returned = {value.owner for op in self._flow.outputs for value in op.operands}

    def _number(self, content: Hashable) -> int:
        """Give equal contents one number. Unlike a hash, it is never the same for two that differ."""
        return self._numbers.setdefault(content, len(self._numbers))

    def _reads(self, op: Op) -> list[int]:
        """List the values that an op reads, with the sizes in its types but without its callees."""
        numbers = [number for statement in self._statements(op) for number in statement.operands]
        if op.callees or op.children:
            owner = self._parsed.owner
            skipped = {function.index for function in op.callees}.union(self._span(op))
            return [number for number in numbers if owner[number] not in skipped]
        return numbers

    def _span(self, op: Op) -> range:
        """Return the statements of an op together with those inside it."""
        last = op
        while last.children:
            last = last.children[-1]
        return range(op.index, last.index + 1)

    def _statements(self, op: Op) -> Sequence[Statement]:
        if not op.children or op in self._flow.opened:
            return [op.statement]
        span = self._span(op)
        return self._parsed.statements[span.start : span.stop]

    def _form(self, op: Op) -> int:
        """Number what an op does, including the regions and functions that it runs."""
        if not (op.callees or op.children):
            return self._number((op.statement.key, op.statement.detail))
        return self._body(op, depth=0)

    def _body(self, op: Op, depth: int) -> int:
        if op.index in self._functions:
            return self._functions[op.index]
        span = self._span(op)
        owner = self._parsed.owner
        first_value = op.statement.first_value
        content: list[Hashable] = [statement.key for statement in op.statements[1:]]
        for index in span:
            statement = self._parsed.statements[index]
            if statement.key is None:
                continue
            operands = [n - first_value if owner[n] in span else None for n in statement.operands]
            content.append((statement.key, statement.detail, *operands))
            for function in self._graph.op_at(index).callees:
                is_recursive = depth >= _MAX_CALL_DEPTH
                content.append(function if is_recursive else self._body(function, depth + 1))
        self._functions[op.index] = self._number(tuple(content))
        return self._functions[op.index]

    def _shared_values(self) -> list[int]:
        """Find the values from before the layers that several layers read, such as an attention mask."""
        paths = self._placement.paths
        owner = self._parsed.owner
        readers: defaultdict[int, set[ModulePath]] = defaultdict(set)
        after_a_layer = set[int]()
        for op in self._flow.ops:
            layer = instance_in(paths.get(op, ()))
            if op in self._flow.constants:
                continue
            if layer or any(producer.index in after_a_layer for producer in self._flow.producers[op]):
                after_a_layer.add(op.index)
            if layer:
                for number in self._reads(op):
                    readers[number].add(layer.path)
        return [
            number
            for number, layers in readers.items()
            if len(layers) > 1 and (number in self._parsed.undeclared or owner[number] not in after_a_layer)
        ]

    def _source(self, number: int, module: ModulePath) -> Hashable:
        """Describe a value from outside a module, as far as two equal modules must agree on it."""
        if number in self._fixed:
            return self._fixed[number]
        if number in self._weights:
            value, weight = self._weights[number]
            if is_within(weight.module, module):
                return weight.module[len(module) :], weight.name, value.type, value.sharding
        return None

    def _token(self, op: Op, module: ModulePath) -> Hashable:
        return self._forms[op], self._placement.paths[op][len(module) :]

    def signature(self, module: ModulePath, ops: Sequence[Op]) -> int:
        """Number a module by all that it computes. `ops` are its own and those of the modules in it."""
        checkpoint()
        owner = self._parsed.owner
        members = {op.index: op for op in ops}
        reads = {op.index: self._reads(op) for op in ops}
        trees: dict[int, int] = {}
        for op in ops:
            operands = (trees.get(owner[n]) or self._source(n, module) for n in reads[op.index])
            trees[op.index] = self._number((self._token(op, module), *operands))
        results = [op for op in ops if self._is_result(op, members)]
        # A walk from the results meets the ops in an order that does not depend on the text's.
        todo = [
            (op.index, op.statement.first_value) for op in sorted(results, key=lambda op: trees[op.index])
        ]
        walk: list[Hashable] = [len(todo)]
        ranks: dict[int, int] = {}
        outside: dict[int, int] = {}
        while todo:
            index, number = todo.pop()
            if index not in members or number in self._parsed.undeclared:
                walk.append(self._outside(number, module, outside))
                continue
            result = number - members[index].statement.first_value
            if index in ranks:
                walk.append(("again", ranks[index], result))
            else:
                ranks[index] = len(ranks)
                walk.append((trees[index], result))
                todo += [(owner[read], read) for read in reads[index]]
        return self._number(tuple(walk))

    def _outside(self, number: int, module: ModulePath, ranks: dict[int, int]) -> Hashable:
        """Describe an input of a module. `ranks` numbers those that were met so far."""
        if number in self._fixed:
            return "fixed", self._fixed[number]
        rank = ranks.setdefault(number, len(ranks))
        value = self._graph.value(number)
        if value.producer and is_renaming(value.producer):
            value = value.producer.operands[0]
        tensor = value.type
        return "input", rank, self._source(number, module), tensor and (tensor.element, tensor.shape)

    def _is_result(self, op: Op, members: dict[int, Op]) -> bool:
        users = self._flow.users[op]
        return not users or op in self._returned or any(user.index not in members for user in users)

    def differences(
        self, usual: ModulePath, usual_ops: Sequence[Op], odd: ModulePath, odd_ops: Sequence[Op]
    ) -> Iterator[Difference]:
        """Yield the ops of each module that the other has no like of, in the order of a diff."""
        usual_tokens = self._tokens(usual, usual_ops)
        odd_tokens = self._tokens(odd, odd_ops)
        # An op that only stands elsewhere in the text is no difference.
        missing = Counter(usual_tokens) - Counter(odd_tokens)
        extra = Counter(odd_tokens) - Counter(usual_tokens)
        usual_start = 0
        odd_start = 0
        ends = [*Aligner().common(usual_tokens, odd_tokens), (len(usual_ops), len(odd_ops))]
        for usual_end, odd_end in ends:
            for position in range(usual_start, usual_end):
                if _take(missing, usual_tokens[position]):
                    yield Difference(usual_ops[position], is_in_odd_module=False)
            for position in range(odd_start, odd_end):
                if _take(extra, odd_tokens[position]):
                    yield Difference(odd_ops[position], is_in_odd_module=True)
            usual_start = usual_end + 1
            odd_start = odd_end + 1

    def _tokens(self, module: ModulePath, ops: Sequence[Op]) -> list[Hashable]:
        return [
            (self._token(op, module), *(self._source(number, module) for number in self._reads(op)))
            for op in ops
        ]


def is_renaming(op: Op) -> bool:
    """Say whether a statement only gives a value another name, as Dynamo does for each input."""
    return not op.name and len(op.operands) == 1 and len(op.results) == 1 and op.results[0].type is None


def _take(surplus: Counter[Hashable], token: Hashable) -> bool:
    """Use up one of a token's surplus. Say whether there was any left."""
    surplus[token] -= 1
    return surplus[token] >= 0
