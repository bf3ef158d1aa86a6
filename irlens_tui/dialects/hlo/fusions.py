"""Follows HLO instructions into fusions and calls, and out of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from irlens_tui.dialects.hlo.metadata import op_name, split_metadata
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.model.cancel import checkpoint

_CALLERS = ("fusion", "call")
_CLONE = ".clone"
_WRAPPERS = frozenset(("fusion", "async-start"))
_CONTROL_FLOW = frozenset(("while", "conditional", "call"))
_NO_WORK = frozenset(("parameter", "constant", "tuple", "get-tuple-element", "bitcast"))
_NUMBER = re.compile(r" parameter\((\d+)\)|, index=(\d+)")
"""` parameter(2)` or `, index=1`"""


class _Flattened:
    """A module as if its fusions and calls were inlined. Fusing then changes no instruction's fingerprint."""

    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        calls = [
            (parsed.owner[own.operands[-1]], index)
            for index, own in enumerate(parsed.statements)
            if own.op in _CALLERS and own.operands
        ]
        self._calls = Counter(header for header, _ in calls)
        self._caller = dict(calls)
        self._roots = {
            self.header(index): index
            for index, own in enumerate(parsed.statements)
            if (own.key or "").startswith("ROOT ")
        }
        self._fingerprints: dict[int, int] = {}

    def header(self, statement: int) -> int:
        unit = self.parsed.unit_at(statement)
        return unit.start if unit else -1

    def is_called(self, statement: int) -> bool:
        return self.header(statement) in self._caller

    def _operands(self, statement: int) -> list[int]:
        return [self.parsed.owner[value] for value in self.parsed.statements[statement].operands]

    def _stands_for(self, statement: int) -> int | None:
        """The instruction whose value this one only passes into or out of a fusion."""
        own = self.parsed.statements[statement]
        operands = self._operands(statement)
        if own.op in _CALLERS and operands:
            return self._roots.get(operands[-1])
        if own.op == "parameter" and self._calls[header := self.header(statement)] == 1:
            return self._operand(self._caller[header], own)
        if own.op == "get-tuple-element" and operands:
            # An inlined call leaves its tuple behind.
            is_call = self.parsed.statements[operands[0]].op in _CALLERS
            root = self._stands_for(operands[0]) if is_call else operands[0]
            if root is not None and self.parsed.statements[root].op == "tuple":
                return self._operand(root, own)
        return None

    def _operand(self, statement: int, numbered: Statement) -> int | None:
        operands = self._operands(statement)
        match = _NUMBER.search(numbered.key or "")
        number = int(match[1] or match[2]) if match else len(operands)
        return operands[number] if number < len(operands) else None

    def fingerprint(self, wanted: int) -> int:
        """A hash of all that goes into its value. A model's chains are too long for recursion."""
        known = self._fingerprints
        todo = [wanted]
        begun = set()
        while todo:
            checkpoint()
            statement = todo[-1]
            source = self._stands_for(statement)
            inputs = self._operands(statement) if source is None else [source]
            if statement not in begun:
                begun.add(statement)
                todo += (other for other in inputs if other not in known and other not in begun)
                continue
            hashes = tuple(known.get(other, 0) for other in inputs)
            own = _plain_key(self.parsed.statements[statement])
            known[todo.pop()] = hash((own, hashes)) if source is None else hashes[0]
        return known[wanted]


def _plain_key(statement: Statement) -> str:
    return (statement.key or "").removeprefix("ROOT ")


def _op_name(statement: Statement) -> str:
    return op_name(split_metadata(statement.text)[1]) or ""


def originals(old: Parsed, new: Parsed, statement: int) -> list[int]:
    """See `Dialect.originals`."""
    own = new.statements[statement]
    if cloned := _cloned_from(old, new, statement):
        return cloned
    if not own.op or own.op in ("fusion", "parameter"):
        return []
    before = _Flattened(old)
    after = _Flattened(new)
    key = _plain_key(own)
    name = _op_name(own)
    alike = [
        index
        for index, other in enumerate(old.statements)
        if other.op == own.op
        and (after.is_called(statement) or before.is_called(index))
        and _plain_key(other) == key
        # Inlining puts the call's name in front: `tanh` becomes `jit(f)/while/body/tanh`.
        and (f"/{name}".endswith(f"/{_op_name(other)}") or not _op_name(other))
    ]
    if equal := [index for index in alike if before.fingerprint(index) == after.fingerprint(statement)]:
        return equal
    # The pass also changed what goes into it, so only the name that the framework gave it is left.
    named = [index for index in alike if _op_name(old.statements[index])]
    return named if len(named) == 1 else []


def _cloned_from(old: Parsed, new: Parsed, statement: int) -> list[int]:
    """A new `relu.1.clone.3` is `relu.1` again, so that each caller has its own."""
    unit = new.unit_at(statement)
    if unit is None or _CLONE not in unit.name or any(other.name == unit.name for other in old.units):
        return []
    stem = unit.name.partition(_CLONE)[0]
    key = new.statements[statement].key
    places = [
        other.start + statement - unit.start
        for other in sorted(old.units, key=lambda other: len(other.name))
        if other.name.partition(_CLONE)[0] == stem and other.end - other.start == unit.end - unit.start
    ]
    return [place for place in places if old.statements[place].key == key][:1]


def holders(parsed: Parsed, statements: Iterable[int]) -> list[int]:
    """What runs these instructions: their fusions first, then those that run alone, such as a library call.

    An instruction of a reducer or comparator has none, since unrelated ops may share that.
    """
    headers = {unit.start for unit in parsed.units}
    callers: defaultdict[int, list[int]] = defaultdict(list)
    for index, own in enumerate(parsed.statements):
        for header in headers.intersection([parsed.owner[value] for value in own.operands]):
            callers[header].append(index)
    found = []
    todo = list(statements)
    seen = set(todo)
    for index in todo:
        op = parsed.statements[index].op
        unit = parsed.unit_at(index)
        if unit is None or not op:
            continue
        ways_in = {parsed.statements[caller].op for caller in callers[unit.start]}
        if ways_in & _WRAPPERS:
            todo += [caller for caller in callers[unit.start] if caller not in seen]
            seen.update(callers[unit.start])
        elif (unit.is_entry or ways_in & _CONTROL_FLOW) and op not in _NO_WORK and not op.endswith("-done"):
            found.append(index)
    return sorted(found, key=lambda index: (parsed.statements[index].op != "fusion", index))
