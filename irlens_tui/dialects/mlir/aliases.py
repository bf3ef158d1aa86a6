"""Writes out MLIR's aliases, such as `#blocked`, to compare a text with one that has them in place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from irlens_tui.dialects.mlir.parser import ALIAS, NAMES
from irlens_tui.ir.parsed import Parsed

_ANGLE = re.compile(r"<(?!=)|(?<!-)>(?!=)")
MAX_TYPE_DEPTH = 8
_MAX_EXPANDED = 1 << 16
"""Bounds a line whose aliases are written out, since each level of them can multiply its length."""


def alias_definitions(parsed: Parsed) -> dict[str, str]:
    """Return the definition of each alias, by its name."""
    headers = (parsed.statements[unit.start].text for unit in parsed.units)
    return {alias[1]: text[alias.end() :].strip() for text in headers if (alias := ALIAS.match(text))}


def kinds_of(definitions: Iterable[str]) -> frozenset[str]:
    """Collect how some definitions start, such as `affine_map<`."""
    return frozenset(definition.partition("<")[0] + "<" for definition in definitions if "<" in definition)


@lru_cache(maxsize=2)  # Each of two texts is reconciled with the other.
def written_in_place(parsed: Parsed, kinds: frozenset[str]) -> set[str]:
    """Find the attributes and types of these kinds that a text has in place of an alias.

    Each comes with the text's own aliases expanded, so it can be compared with a definition of another text.
    """
    aliases = alias_definitions(parsed)
    content = "\n".join([statement.text for statement in parsed.statements])
    in_place = set()
    for kind in kinds:
        for mention in re.finditer(f"{re.escape(kind)}(?=(.*))", content):
            line_start = content.rfind("\n", 0, mention.start()) + 1
            if not ALIAS.fullmatch(content, line_start, mention.start()):
                in_place.add(kind + _up_to_closing_angle(mention[1]))
    return {expand_aliases(text, aliases) for text in in_place}


def _up_to_closing_angle(text: str) -> str:
    depth = 1
    for bracket in _ANGLE.finditer(text):
        depth += 1 if bracket[0] == "<" else -1
        if not depth:
            return text[: bracket.end()]
    return text


def expand_aliases(text: str, definitions: Mapping[str, str]) -> str:
    for _ in range(MAX_TYPE_DEPTH):
        longer = NAMES.sub(lambda match: definitions.get(match[1], match[0]), text)
        if longer == text or len(longer) > _MAX_EXPANDED:
            break
        text = longer
    return text
