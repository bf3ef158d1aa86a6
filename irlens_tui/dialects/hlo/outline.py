"""Splits HLO into its computations, at the empty lines that XLA prints between them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from irlens_tui.dialects.hlo.instructions import COMPUTATION, DEFINED_NAME, HEADER
from irlens_tui.dialects.kernel_names import has_counter
from irlens_tui.dialects.mlir.bytecode import has_bytecode
from irlens_tui.ir.outline import ENTRY, Body, NotPlain, Outline, OutlineBlock
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import Memo
from irlens_tui.model.cancel import checkpoint

_MAX_KEYS = 20_000
_NO_CALLEES: frozenset[str] = frozenset()
_SIGNS_OF_MORE = (
    "calls=",
    "to_apply=",
    "body=",
    "condition=",
    "select=",
    "scatter=",
    "computation=",
    "computations=",
    "\r",
)
_OPENER = "{\n"


class Outliner:
    def __init__(self, read_line: Callable[[str], Statement]) -> None:
        self._read_line = read_line
        self._blocks = Memo(self._block)
        self._plain_keys: set[str | None] = set()

    def outline(self, content: str) -> Outline | None:
        self._blocks.begin_text(0)  # Blocks are large, so only the last text's are kept.
        if len(self._plain_keys) > _MAX_KEYS:
            self._plain_keys = set()
        end = len(content)
        while content.endswith("\n", 0, end):
            end -= 1
        read_blocks = [
            self._block(text) if text.startswith("ENTRY ") else self._blocks[text]
            for text in _split_at_empty_lines(content, end)
        ]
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
        if COMPUTATION + units[ENTRY].name in units or not callees <= units.keys():
            return None
        return Outline(blocks, units, heading, len(content) - end)

    def _block(self, text: str) -> OutlineBlock | None:
        checkpoint()
        start = len(text) - len(text.lstrip("\n"))
        size = text.count("\n", start) + 1
        header = HEADER.match(text, start, max(0, text.find("\n", start)))
        if header is None:
            lines = self._read_lines(text)
            if any(line.defs for line in lines) or not self._are_plain(lines):
                return None
            return OutlineBlock(text, start, size, "", None, _NO_CALLEES, Body(lines, {}))
        is_entry, name, _ = header.groups()
        label = ENTRY if is_entry else COMPUTATION + name
        if not is_entry and _can_stay_unread(text, size):
            return OutlineBlock(text, start, size, name, label, _NO_CALLEES, partial(self._leaf_body, text))
        try:
            body, callees = self._body_and_callees(text)
        except NotPlain:
            return None
        return OutlineBlock(
            None if is_entry else text, start, size, name, label, callees or _NO_CALLEES, body
        )

    def _read_lines(self, text: str) -> list[Statement]:
        return list(map(self._read_line, text.lstrip("\n").split("\n")))

    def _body_and_callees(self, text: str) -> tuple[Body, frozenset[str]]:
        lines = self._read_lines(text)
        instructions = lines[1:-1]
        offsets = {line.defs[0]: offset for offset, line in enumerate(instructions, 1) if line.op}
        callees = frozenset(chain.from_iterable([line.uses for line in instructions])).difference(offsets)
        is_whole = lines[0].defs and len(offsets) == len(instructions) and lines[-1].text.startswith("}")
        if not (is_whole and self._are_plain(lines) and all(name[0] == COMPUTATION for name in callees)):
            raise NotPlain
        return Body(lines, offsets), callees

    def _leaf_body(self, text: str) -> Body:
        body, callees = self._body_and_callees(text)
        if callees:
            raise NotPlain
        return body

    def _are_plain(self, lines: list[Statement]) -> bool:
        unseen = {line.key for line in lines} - self._plain_keys
        if any(key and _needs_context(key) for key in unseen):
            return False
        self._plain_keys |= unseen
        return True


def _can_stay_unread(computation: str, size: int) -> bool:
    """Say whether a quick look shows one instruction on each line, none of which calls a computation."""
    if any(word in computation for word in _SIGNS_OF_MORE) or computation.count(_OPENER) > 1:
        return False
    if not computation.endswith("\n}") or len(DEFINED_NAME.findall(computation)) != size - 2:
        return False
    return not (has_counter(computation) or has_bytecode(computation))


def _split_at_empty_lines(content: str, end: int) -> Iterator[str]:
    """Yield the blocks one by one. Most are known already, so a list would be a needless copy of the text."""
    start = 0
    while (gap := content.find("\n\n", start, end)) >= 0:
        yield content[start:gap]
        start = gap + 2
    yield content[start:end]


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
