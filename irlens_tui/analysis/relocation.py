"""Finds a statement again in another print of the same IR: a module, one of its functions, or a loop."""

import re

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.ir.parsed import Statement

_FUNCTION = re.compile(r'\s*(?:define [^@]*|[\w.]*func [\w ]*)@"?([^("]+)|\s*\w+\.initializer\b')
"""`define i32 @f(`, `func.func private @f(` or `util.initializer`. It may lie deep inside a unit."""
# The digits of `%12`, `!7` and `#0`.
_NUMBER = re.compile(r"(?<=[%!#])\d+")


def _function_at(document: Document, statement: int) -> tuple[str, int] | None:
    """The name and first statement of the nearest function above."""
    for index in range(statement, -1, -1):
        if match := _FUNCTION.match(document.statements[index].text):
            return match[1] or "", index
    return None


def function_name(document: Document, statement: int) -> str:
    function = _function_at(document, statement)
    return function[0] if function else ""


def same_statement(document: Document, statement: int, into: Document) -> int:
    """Its number in a text that has it unchanged, in a function of the same name; else NONE."""
    own = document.statements[statement]
    if document.text.content == into.text.content:  # One of them may be read raw.
        return statement if document.dialect is into.dialect else into.parsed.at_line(own.line)
    function = _function_at(document, statement)
    same_text = []
    name, start = None, NONE
    for index, other in enumerate(into.statements):
        if match := _FUNCTION.match(other.text):
            name, start = match[1] or "", index
        if function and name is not None and name != function[0]:
            continue
        # A function printed alone spells its aliases out, so there the place says more than the text.
        is_level = function and name and index - start == statement - function[1]
        if is_level and _opening(other) == _opening(own):
            return index
        if other.text.strip() == own.text.strip():
            same_text.append(index)
    return same_text[0] if len(same_text) == 1 else NONE


def _opening(statement: Statement) -> tuple[object, ...]:
    return statement.op, statement.defs, statement.text.split()[:3]


def unnumbered(line: str) -> str:
    return _NUMBER.sub("", line).strip()


def renumbered_statement(document: Document, statement: int, into: Document) -> int:
    """As `same_statement`, or else its like in a text whose values have other numbers, if that is plain."""
    if (found := same_statement(document, statement, into)) != NONE:
        return found
    wanted, function = unnumbered(document.statements[statement].text), function_name(document, statement)

    def alike(text: Document) -> list[int]:
        equal = (n for n, each in enumerate(text.statements) if unnumbered(each.text) == wanted)
        # A loop that is printed alone has no function.
        return [n for n in equal if not function or function_name(text, n) in (function, "")]

    own, others = alike(document), alike(into)
    return others[own.index(statement)] if len(own) == len(others) else NONE


def like_statement(document: Document, statement: int, into: Document) -> int:
    """As `same_statement`, but failing that, its partner in a diff of the two texts."""
    if (found := same_statement(document, statement, into)) != NONE:
        return found
    diff = compare_texts(lambda: document.text, lambda: into.text).diff
    found = diff.old_partner[same_statement(document, statement, diff.old)] if diff else NONE
    return renumbered_statement(document, statement, into) if found == NONE else found
