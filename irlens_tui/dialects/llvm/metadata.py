"""Which of an LLVM module's metadata is noise."""

import re
from collections.abc import Sequence

from irlens_tui.ir.scanning import STRING

METADATA = re.compile(r"(!\d+) = (?:distinct )?(!DI)?")
_NAME = re.compile(r"!\d+")
_MENTION = re.compile(rf"{STRING}|(?:, (?:![\w.]+ )?)?(!\d+)")
"""`, !7` in a list, or `, !llvm.loop !7` after an instruction."""
_DEBUG_FLAG = re.compile(r'!\{i32 \d, !"(?:Dwarf Version|Debug Info Version|debug-info-assignment-tracking)"')
_COUNTER_FLAG = re.compile(r'(?<=!"xla_dylib_index", i64 )\d+')
_GROUP = re.compile(r"(?<= )#\d+")


def without_debug_metadata(texts: Sequence[str]) -> list[str]:
    """Clear the lines that only debug information needs, and drop every mention of them."""
    debug = _debug_nodes(texts)
    groups = {
        group for text in texts if "#" in text and not text.startswith("attributes ")
        for group in _GROUP.findall(text)
    }  # fmt: skip
    kept = []
    for text in texts:
        node = METADATA.match(text)
        is_unused_group = text.startswith("attributes ") and text.split()[1] not in groups
        if is_unused_group or (node and node[1] in debug):
            text = ""
        elif "!" in text:
            text = _MENTION.sub(lambda mention: "" if mention[1] in debug else mention[0], text)
            text = _COUNTER_FLAG.sub("", text.replace("!{, !", "!{!"))
        kept.append(text)
    return kept


def _debug_nodes(texts: Sequence[str]) -> set[str]:
    """Find the metadata that is debug information, or that only debug information leads to."""
    plain: dict[str, str] = {}
    nodes: set[str] = set()
    wanted: list[str] = []
    for text in texts:
        if node := METADATA.match(text):
            nodes.add(node[1])
            if not node[2] and not _DEBUG_FLAG.match(text, node.end()):
                plain[node[1]] = text[node.end() :]
        elif "!" in text:
            wanted += _NAME.findall(text)
    information = nodes - plain.keys()
    while wanted:
        name = wanted.pop()
        if name in plain and not _only_locates_loop(name, body := plain.pop(name), information):
            nodes.discard(name)
            wanted += _NAME.findall(body)
    return nodes


def _only_locates_loop(name: str, body: str, information: set[str]) -> bool:
    """Say so of `!7 = distinct !{!7, !8, !9}`, where the last two are a loop's first and last source line."""
    first, *rest = body.removeprefix("!{").removesuffix("}").split(", ")
    return first == name and bool(rest) and information.issuperset(rest)
