"""Splits HLO into its computations, at the empty lines that XLA prints between them."""

from collections.abc import Callable, Iterable
from itertools import chain

from irlens_tui.dialects.kernel_names import has_counter
from irlens_tui.dialects.mlir.bytecode import has_bytecode
from irlens_tui.ir.outline import ENTRY, Outline, OutlineBlock
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import Memo
from irlens_tui.model.cancel import checkpoint

_MAX_KEYS = 20_000
_OPENER = "{\n"


class Outliner:
    def __init__(self, read_line: Callable[[str], Statement]) -> None:
        self._read_line = read_line
        self._blocks = Memo(self._block)
        self._plain_keys: set[str | None] = set()

    def outline(self, content: str) -> Outline | None:
        self._blocks.begin_text(len(content))
        if len(self._plain_keys) > _MAX_KEYS:
            self._plain_keys = set()
        trimmed = content.rstrip("\n")
        read_blocks = list(map(self._blocks.__getitem__, trimmed.split("\n\n")))
        blocks = [block for block in read_blocks if block]
        units = {block.label: block for block in blocks if block.label is not None}
        outside = [block for block in blocks if block.label is None]
        if len(units) + len(set(outside)) < len(read_blocks) or ENTRY not in units:
            return None
        heading = blocks[0].lines[0]
        significant = [line for block in outside for line in block.lines if line.key is not None]
        if content.startswith(("\n", "\ufeff")):
            return None
        if len(significant) != 1 or significant[0] is not heading:
            return None
        callees = set(chain.from_iterable([block.callees for block in blocks]))
        entry_name = units[ENTRY].lines[0].defs[0]
        if entry_name in units or not callees <= units.keys():
            return None
        return Outline(blocks, units, heading, len(content) - len(trimmed))

    def _block(self, text: str) -> OutlineBlock | None:
        checkpoint()
        lines = list(map(self._read_line, text.lstrip("\n").split("\n")))
        if not self._are_plain({line.key for line in lines}):
            return None
        header = lines[0]
        body = lines[1:-1]
        closer = lines[-1]
        if header.op or not header.defs:
            is_outside = not any(line.defs for line in lines)
            return OutlineBlock(text, lines, "", None, {}, frozenset()) if is_outside else None
        offsets = {line.defs[0]: offset for offset, line in enumerate(body, 1) if line.op}
        if len(offsets) < len(body) or not closer.text.startswith("}"):
            return None
        callees = frozenset(chain.from_iterable([line.uses for line in body])).difference(offsets)
        label = ENTRY if (header.key or "").startswith("ENTRY ") else header.defs[0]
        if any(not name.startswith("@") for name in callees):
            return None
        return OutlineBlock(text, lines, header.defs[0].removeprefix("@"), label, offsets, callees)

    def _are_plain(self, keys: set[str | None]) -> bool:
        unseen = keys - self._plain_keys
        if any(key and _needs_context(key) for key in unseen):
            return False
        self._plain_keys |= unseen
        return True


def units_of_lines(content: str, lines: Iterable[str]) -> list[str] | None:
    """Return the first word of the header above each line: a computation's name, or `ENTRY`."""
    if content.rfind("\nENTRY ") < 0 or _OPENER not in content:
        return None
    units = []
    unit = ""
    at = 0
    next_opener = -1
    for line in lines:
        position = content.find(f"{line}\n", at)
        if position < 0 or (line.endswith("{") and " = " in line):  # An instruction of several lines.
            return None
        at = position + len(line) + 1
        if next_opener < at:
            opener = max(0, content.rfind(_OPENER, 0, at))
            unit = content[content.rfind("\n", 0, opener) + 1 : opener].partition(" ")[0]
            following = content.find(_OPENER, at)
            next_opener = len(content) if following < 0 else following
        units.append(unit)
    return units


def _needs_context(key: str) -> bool:
    """Say whether a line starts an instruction of several, or has noise that only a whole parse drops."""
    return (key.endswith("{") and " = " in key) or has_counter(key) or has_bytecode(key)
