"""How the sites of one rewrite differ, so that showing only one of them hides nothing."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.result import Diff
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.diff.rewrites.wiring import Wiring

ASPECTS = ("shapes", "constants", "attributes", "operands")
MAX_ODD_SITES = 3
_RARE = 10
"""A variant is an odd one out if the commonest has this many times its sites."""

# `%, %, %` in a key, where each name is a bare `%`.
_OPERANDS = re.compile(r"%(?:, %)+")
_TOKEN = re.compile(r"\w+|\S")
# A number that stands alone, as in `mul(%, 0.5)` or `add i32 %, 4`, but not in `dims={0}` or `axis = 1`,
# nor in HLO's `parameter(0)`, `[4,2]T(1,0)` and `dim_labels=01bf_01io->01bf`.
_LITERAL = re.compile(
    r"\{[^{}]*\}|\[[^\[\]]*\]|\b(?:T|parameter)\([\d,]*\)|(?:=|align) ?(?:->|[\w.+-])+"
    r"|(?<![\w.#])(-?\d[\w.+-]*)"
)

Details = tuple[Hashable, Hashable, Hashable]
"""A statement's shapes, constants and attributes."""


class Variation(NamedTuple):
    varies: tuple[str, ...]
    """Those of the aspects in which the sites differ."""
    example: int
    """A site of the commonest kind. One with a rewired user is preferred, since that shows the result."""
    odd: dict[int, tuple[str, ...]]
    """The sites that stand out, and in which aspects."""


class Variations:
    def __init__(self, diff: Diff) -> None:
        self._old = _DetailReader(diff.old)
        self._new = _DetailReader(diff.new)

    def among(self, sites: Sequence[Site], wirings: Sequence[Wiring]) -> Variation:
        """Find how the sites of one rewrite differ, given their wirings."""
        if len(wirings) == 1:
            return Variation((), 0, {})
        bypasses = Counter(wiring.bypass for wiring in wirings if wiring.bypass is not None)
        usual_bypass = max(bypasses, key=bypasses.__getitem__, default=None)
        kinds: dict[tuple[Hashable, ...], list[int]] = {}
        for site, wiring in enumerate(wirings):
            details = (*map(self._old.details, wiring.old), *map(self._new.details, wiring.new))
            operands = (wiring.operands, usual_bypass if wiring.bypass is None else wiring.bypass)
            kinds.setdefault((*zip(*details, strict=True), operands), []).append(site)
        varies = []
        rare = set[int]()
        odd: dict[int, tuple[str, ...]] = {}
        for position, aspect in enumerate(ASPECTS):
            variants: dict[Hashable, list[int]] = {}
            for kind, alike in kinds.items():
                variants.setdefault(kind[position], []).extend(alike)
            if len(variants) > 1:
                varies.append(aspect)
            for alike in _rare_variants(list(variants.values())):
                rare.update(alike)
                odd[alike[0]] = (*odd.get(alike[0], ()), aspect)
        usual = [alike for alike in sorted(kinds.values(), key=len, reverse=True) if rare.isdisjoint(alike)]
        candidates = [site for alike in usual for site in alike] or [0]
        example = next((site for site in candidates if sites[site].has_users), candidates[0])
        odd.pop(example, None)
        # Shapes differ for many plain reasons, so the other aspects are the greater news.
        shown = sorted(odd, key=lambda site: odd[site] == ("shapes",))[:MAX_ODD_SITES]
        return Variation(tuple(varies), example, {site: odd[site] for site in sorted(shown)})


def _rare_variants(variants: list[list[int]]) -> list[list[int]]:
    """Pick the variants that few sites have, the rarest first. Pick none where rare ones are the rule."""
    variants = sorted(variants, key=len)
    rare = [sites for sites in variants if len(sites) * _RARE <= len(variants[-1])]
    if not rare and len(variants) > 1 and len(variants[0]) == 1 < len(variants[1]):
        rare = variants[:1]
    return rare if sum(map(len, rare)) < len(variants[-1]) else []


class _DetailReader:
    def __init__(self, document: Document) -> None:
        self._statements = document.statements
        self._dialect = document.dialect
        self._known: dict[Hashable, Details] = {}

    def details(self, index: int) -> Details:
        statement = self._statements[index]
        dialect = self._dialect
        layouts = [name for name in statement.uses if dialect.is_alias(name) and not dialect.is_block(name)]
        written = (statement.key, statement.detail, *layouts)
        if written not in self._known:
            key = statement.key or ""
            untyped = dialect.untyped(key)
            body = untyped.partition(" = ")[2] or untyped
            self._known[written] = (
                (_left_out(key, untyped), *written[1:]),
                *_constants_and_attributes(statement.op, body),
            )
        return self._known[written]


def _left_out(whole: str, part: str) -> str:
    """Return the words of a key that its untyped form lacks, which are its types."""
    kept = _TOKEN.findall(part)[::-1]
    missing = []
    for token in _TOKEN.findall(whole):
        if kept and token == kept[-1]:
            kept.pop()
        else:
            missing.append(token)
    return " ".join(missing)


def _constants_and_attributes(op: str, body: str) -> tuple[Hashable, Hashable]:
    body = _OPERANDS.sub("%", body)
    if op.endswith("constant"):
        return body, ""
    rest = _LITERAL.sub(lambda match: "" if match[1] else match[0], body)
    return tuple(filter(None, _LITERAL.findall(body))), rest
