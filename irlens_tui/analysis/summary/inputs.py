"""The inputs of a program whose shapes or types differ between two runs."""

from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.result import Diff
from irlens_tui.diff.sequences import pair_by_key
from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.ir.types import Type

ABSENT = "absent"
_ALIGNMENT = "tt.divisibility"


class InputChange(NamedTuple):
    name: str
    old: str
    new: str
    line: int | None
    """From 0, in the new text."""
    pattern: Hashable
    """It is equal for the inputs that changed alike, such as all the weights that doubled in width."""


def changed_inputs(diff: Diff, with_layouts: bool) -> list[InputChange]:
    """Compare the inputs of a first step. In a later one, the layouts are the compiler's choice."""
    old = _inputs(diff.old)
    new = _inputs(diff.new)
    pairing = pair_by_key(old, new, lambda value: value.source_name or None)
    pairs = pairing.pairs
    # Nameless inputs go by position, which means nothing once one came or went.
    if len(old) == len(new) and not (_any_named(pairing.old_only) and _any_named(pairing.new_only)):
        pairs += zip(pairing.old_only, pairing.new_only, strict=True)
    changes = [change for before, after in pairs if (change := _change(before, after, with_layouts))]
    if len(old) != len(new):
        changes += [_lone(value, on_new=True) for value in pairing.new_only if value.source_name]
        changes += [_lone(value, on_new=False) for value in pairing.old_only if value.source_name]
    return changes


def _lone(value: Value, on_new: bool) -> InputChange:
    present = spelt(value.type) if value.type else "present"
    if on_new:
        return InputChange(value.source_name, ABSENT, present, value.owner.line, "added")
    return InputChange(value.source_name, present, ABSENT, None, "removed")


def _any_named(values: list[Value]) -> bool:
    return any(value.source_name for value in values)


def _inputs(document: Document) -> list[Value]:
    """List what the caller passes in. Without names, a function's arguments may be the user's source."""
    graph = document.graph
    main: Op | None = graph.entry or next(iter(graph.functions), None)
    if main is None or (graph.entry is None and document.parsed.ending == "partial"):
        return []
    if declared := [op.results[0] for op in main.children if op.role is Role.INPUT and op.results]:
        return declared
    is_called_with_tensors = any(
        value.type and (value.type.pointee or value.type.shape) for value in main.arguments
    )
    return main.arguments if is_called_with_tensors else []


def _change(old: Value, new: Value, with_layouts: bool) -> InputChange | None:
    if old.type is None or new.type is None:
        return None
    before = spelt(old.type)
    after = spelt(new.type)
    pattern = _pattern(old.type, new.type)
    if pattern is None and with_layouts and _alignment(old) != _alignment(new):
        before += _alignment(old)
        after += _alignment(new)
        pattern = _alignment(old), _alignment(new)
    elif pattern is None and with_layouts and _has_other_layout(old.type, new.type):
        before = spelt(old.type, with_layout=True)
        after = spelt(new.type, with_layout=True)
        pattern = "layout"
    if pattern is None:
        return None
    name = new.source_name or old.source_name or new.name.lstrip("%")
    return InputChange(name, before, after, new.owner.line, pattern)


def _has_other_layout(old: Type, new: Type) -> bool:
    return bool(old.fixed_shape and old.layout and new.layout and old.layout != new.layout)


def _alignment(value: Value) -> str:
    if divisibility := value.attributes.get(_ALIGNMENT):
        return f" divisible by {divisibility.partition(' ')[0]}"
    return ""


def spelt(tensor: Type, with_layout: bool = False) -> str:
    """Spell a type alike in all languages, as in `f32[8, 32]`."""
    if with_layout:
        space = f"in memory space {tensor.memory_space}" if tensor.memory_space else ""
        return " ".join(filter(None, (spelt(tensor), tensor.layout, space)))
    if tensor.pointee:
        return f"*{tensor.pointee}"
    if tensor.shape:
        return f"{tensor.element}[{', '.join(map(str, tensor.shape))}]"
    return tensor.element


def _pattern(old: Type, new: Type) -> Hashable:
    """Give a type's two elements, or the factors by which its sizes grew. Return None for no change."""
    elements = old.pointee or old.element, new.pointee or new.element
    if elements[0] != elements[1]:
        return elements
    if len(old.shape) != len(new.shape):
        return len(old.shape), len(new.shape)
    factors: set[Hashable] = set()
    for before, after in zip(old.shape, new.shape, strict=True):
        if isinstance(before, str) and isinstance(after, str):
            continue  # The names of symbolic sizes mean nothing.
        if isinstance(before, int) and isinstance(after, int) and before:
            factors.add(Fraction(after, before))
        elif before != after:
            factors.add((before, after))
    return frozenset(factors - {1}) or None
