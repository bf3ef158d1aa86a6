"""Follows an op of MLIR or LLVM into the function that it was outlined to, or inlined into."""

from irlens_tui.ir.parsed import Parsed


def originals(old: Parsed, new: Parsed, statement: int) -> list[int]:
    """Only an op that is the one of its kind on both sides, and whose new function or old one is on one."""
    own = new.statements[statement]
    if not (own.op and own.uses):
        return []
    before, after = (
        [n for n, each in enumerate(side.statements) if each.key == own.key] for side in (old, new)
    )
    if len(before) != 1 or len(after) != 1:
        return []
    source, target = old.unit_at(before[0]), new.unit_at(statement)
    if source is None or target is None:
        return []
    is_outlined = all(unit.name != target.name for unit in old.units)
    is_inlined = all(unit.name != source.name for unit in new.units)
    # Both at once is a function with a new name.
    return before if is_outlined != is_inlined else []
