"""nvFuser's numbered names, which hold throughout a text, and where each counts as defined."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.model.cancel import checkpoint

VALUE = r"(?<![\w.])(?:T\d+(?![^\W_])|(?:[abcdfis]|ptr)\d+(?![\w{]))"
"""A tensor or a scalar. A scalar's letter is its type."""
TYPE_FOLLOWS = " : "
"""Stands before the types of a statement's results, which come last to keep the op on the screen."""
IN_TYPE = "~"
"""Before a name where it is part of a type, and so no data operand."""
AXIS = IN_TYPE + "#"
BLOCK = "block "

ValueSpans = Callable[[str], Iterator[tuple[int, int, str]]]

_DEFINED = "\1"
_USED = "\2"


class Claim(IntEnum):
    """A statement's reason to count as a name's definition. The strongest wins."""

    MENTIONS = 0
    ALLOCATES = 1
    ASSIGNS = 2
    DECLARES = 3


class Draft(NamedTuple):
    """A statement whose key, definitions and uses are still to be found."""

    statement: Statement
    claims: Mapping[str, Claim] | None
    """None for noise."""
    opens: str = ""
    """A name, not in the text, for the loop or branch that it opens."""
    inside: str = ""
    """That of the loop or branch around it."""


def identity(name: str) -> str:
    return name.removeprefix(IN_TYPE)


def bind(drafts: Sequence[Draft], value_spans: ValueSpans) -> Parsed:
    """Tie each name to one definition. Kernel IR assigns a name many times, but it is one value.

    A name that no statement claims stays in the key, because the text does not say what it stands for.
    """
    homes = _homes(drafts)
    parsed = Parsed([draft.statement for draft in drafts])
    values: dict[str, int] = {}
    for index, draft in enumerate(drafts):
        if not index & 1023:
            checkpoint()
        draft.statement.first_value = len(parsed.owner)
        if draft.claims is not None:
            _blank(draft, index, homes, value_spans)
        for name in draft.statement.defs:
            values[identity(name)] = len(parsed.owner)
            parsed.owner.append(index)
    for statement in parsed.statements:
        statement.operands = [values[identity(name)] for name in statement.uses]
    return parsed


def _blank(draft: Draft, index: int, homes: Mapping[str, int], value_spans: ValueSpans) -> None:
    text = draft.statement.text.strip()
    defs: dict[str, str] = {}
    uses = []
    pieces = []
    at = 0
    for start, end, name in value_spans(text):
        home = homes.get(identity(name))
        if home is None:
            continue
        pieces += [text[at:start], text[start:end].rstrip("0123456789")]
        if home == index and identity(name) not in defs:
            defs[identity(name)] = name
            pieces.append(_DEFINED)
        else:
            uses.append(name)
            pieces.append(_USED)
        at = end
    draft.statement.key = "".join(pieces) + text[at:]
    draft.statement.defs = [*defs.values(), *filter(None, [draft.opens])]
    draft.statement.uses = [*uses, *filter(None, [draft.inside])]


def _homes(drafts: Sequence[Draft]) -> dict[str, int]:
    """Choose the statement that defines each name.

    Of several assignments it is the last, since passes put allocations and initial values before that.
    """
    best: dict[str, tuple[Claim, int]] = {}
    for index, draft in enumerate(drafts):
        for name, claim in (draft.claims or {}).items():
            held = best.get(name)
            if held is None or claim > held[0] or claim == held[0] == Claim.ASSIGNS:
                best[name] = (claim, index)
    return {name: index for name, (_, index) in best.items()}


def values_in(text: str) -> Iterator[re.Match[str]]:
    return re.finditer(VALUE, text)
