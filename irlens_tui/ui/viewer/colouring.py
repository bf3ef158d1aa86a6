"""Syntax colours for one line at a time, worked out only for the lines on screen."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from pygments.token import Comment, Keyword, Name, Number, String, _TokenType

from irlens_tui.ir.dialect import Dialect

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MAX_COLOURED_COLUMNS = 1000

_ROLES = (
    (Keyword.Type, "type"),
    (Keyword, "op"),
    (Name.Builtin, "type"),
    (Name.Attribute, "attribute"),
    (Name.Decorator, "attribute"),
    (Name.Function, "function"),
    (Number, "number"),
    (String, "string"),
    (Comment.Preproc, "attribute"),
    (Comment, "comment"),
)


@cache
def lexer_for(dialect: Dialect) -> "Lexer | None":
    return dialect.lexer()


@cache
def _role(token: _TokenType) -> str:
    return next((role for kind, role in _ROLES if token[: len(kind)] == kind), "")


@lru_cache(maxsize=2048)
def _colour(dialect: Dialect, text: str) -> list[tuple[int, int, str]]:
    lexer = lexer_for(dialect)
    tokens = lexer.get_tokens_unprocessed(text + "\n") if lexer else ()
    return [(at, at + len(word), role) for at, token, word in tokens if (role := _role(token))]


def syntax_spans(dialect: Dialect, text: str) -> list[tuple[int, int, str]]:
    return _colour(dialect, text[:MAX_COLOURED_COLUMNS])
