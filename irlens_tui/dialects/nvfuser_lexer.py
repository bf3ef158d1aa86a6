"""Colours for nvFuser's IR and its graph listing, one line at a time."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, Text

from irlens_tui.dialects.nvfuser.names import VALUE


class NvfuserLexer(RegexLexer):
    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"//.*", Comment),
            (r"(?:FOR|IF|ELSE|Inputs|Outputs|TransformPrinter)\b|%[kK]ernel\w*|@\w+|input\b", Name.Function),
            (r"_?[gls](?:_\w+)?(?=\[)", Keyword.Type),
            (r"[a-z?](?:[A-Z]{1,3}|(?:block|thread|device)Idx\.[xyz])\d*(?=[{(])", Keyword.Type),
            (VALUE, Name.Variable),
            (r"\w+_pos\b|[a-z_]+(?= ?=)", Name.Attribute),
            (r"[A-Za-z_][\w.]*(?=\()", Keyword),
            (r"-?\d+\.?\d*(?:[eE][+-]?\d+)?|(?:true|false|inf|nan)\b", Number),
            (r"[\w.]+|\s+|.", Text),
        ]
    }
