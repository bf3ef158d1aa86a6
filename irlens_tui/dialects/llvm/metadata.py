"""Which of an LLVM module's metadata is noise."""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import STRING

METADATA = re.compile(r"(!\d+) = (?:distinct )?(!DI)?")
DEBUG_NODE = re.compile(r"!\d+ = (?:distinct )?!DI")
"""All that matters of a line of debug information."""
_NAME = re.compile(r"!\d+")
_MENTION = re.compile(rf"{STRING}|(?:, (?:![\w.]+ )?)?(!\d+)")
"""`, !7` in a list, or `, !llvm.loop !7` after an instruction."""
_DEBUG_FLAG = re.compile(r'!\{i32 \d, !"(?:Dwarf Version|Debug Info Version|debug-info-assignment-tracking)"')
_COUNTER_FLAG = re.compile(r'(?<=!"xla_dylib_index", i64 )\d+')
_GROUP = re.compile(r"(?<= )#\d+")


class _PlainNode(NamedTuple):
    """Metadata that is not debug information itself, such as `!7 = !{!8, i64 4}`."""

    line: int
    body: str


def without_debug_metadata(read: Sequence[Statement], others: Mapping[int, str]) -> dict[int, str]:
    """Clear the lines that only debug information needs, and drop every mention of them.

    Take what was read from each line, and the text of those that are no instruction or label. Return the
    new text of each line that changes.
    """
    mentioned = set(chain.from_iterable([line.uses for line in read]))
    information = {}
    plain = {}
    rest = {}
    for number, text in others.items():
        node = METADATA.match(text.lstrip())
        if node is None:
            rest[number] = text
            if not text.lstrip().startswith("attributes "):
                mentioned.update(_NAME.findall(text), _GROUP.findall(text))
        elif node[2] or _DEBUG_FLAG.match(node.string, node.end()):
            information[node[1]] = number
        else:
            plain[node[1]] = _PlainNode(number, node.string[node.end() :])
    needed = _needed_nodes(plain, information.keys(), mentioned)
    debug = information | {name: node.line for name, node in plain.items() if name not in needed}
    changed = dict.fromkeys(debug.values(), "")
    rest.update((plain[name].line, others[plain[name].line]) for name in needed)
    if dropped := mentioned.intersection(debug):
        rest.update(
            (number, line.text) for number, line in enumerate(read) if not dropped.isdisjoint(line.uses)
        )
    for number, text in rest.items():
        if text.lstrip().startswith("attributes ") and text.split()[1] not in mentioned:
            changed[number] = ""
        elif "!" in text:
            text = _MENTION.sub(lambda mention: "" if mention[1] in debug else mention[0], text)
            changed[number] = _COUNTER_FLAG.sub("", text.replace("!{, !", "!{!"))
    return changed


def _needed_nodes(plain: Mapping[str, _PlainNode], information: Set[str], mentioned: Set[str]) -> set[str]:
    """Find the metadata that the code leads to, other than through debug information."""
    needed: set[str] = set()
    wanted = [name for name in mentioned if name in plain]
    while wanted:
        name = wanted.pop()
        if name in needed or name not in plain or _only_locates_loop(name, plain[name].body, information):
            continue
        needed.add(name)
        wanted += _NAME.findall(plain[name].body)
    return needed


def _only_locates_loop(name: str, body: str, information: Set[str]) -> bool:
    """Say so of `!7 = distinct !{!7, !8, !9}`, where the last two are a loop's first and last source line."""
    first, *rest = body.removeprefix("!{").removesuffix("}").split(", ")
    return first == name and bool(rest) and all(other in information for other in rest)
