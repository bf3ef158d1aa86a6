"""Python, CUDA and C++, and JSON. Comments, blank lines and the numbers in generated names are noise."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from irlens_tui.dialects.source_code.generated_names import GENERATED_NAME, with_generated_names
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.parsed import Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# An escaped quote starts no string, or one that is cut off would be scanned again from each of them.
_QUOTED = "|".join(rf"{q}(?<!\\{q})[^{q}\\\n]*(?:\\(?s:.)[^{q}\\\n]*)*{q}" for q in "\"'")
_TRIPLE_QUOTED = r"""(?P<quotes>\"\"\"|''')(?s:[^\\]|\\.)*?(?:(?P=quotes)|\\?\Z)"""
_RAW_STRING = r'R"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=delimiter)"|\Z)'
"""`R"END(any text)END"`."""
_GROUPED_DIGITS = r"\b\d\w*(?:'\w+)+"
"""`1'000`, whose quote starts no character."""
_KEPT = "\1"
"""Guards the line ends inside a string, where blank lines and spaces are data."""


class _SourceCode(Dialect):
    comments: ClassVar[re.Pattern[str]]
    """Matches strings too, so that a marker inside one is passed over. A comment is group 1."""
    indent_matters: ClassVar[bool] = False
    names = GENERATED_NAME
    is_paired_by_runs = True
    shows_comments = True

    def parse(self, lines: Sequence[str]) -> Parsed:
        def blank(match: re.Match[str]) -> str:
            if match[1]:
                return "\n" * match[0].count("\n")
            return match[0].replace("\n", f"{_KEPT}\n{_KEPT}")

        content = "\n".join(line.removesuffix("\r") for line in lines)
        code = self.comments.sub(blank, content).split("\n")
        keys = (line.rstrip() if self.indent_matters else line.strip() for line in code)
        statements = [
            Statement(n, line, key or None) for n, (line, key) in enumerate(zip(lines, keys, strict=False))
        ]
        return with_generated_names(statements, content)

    def clean(self, text: str) -> str:
        return text.rstrip()


class Python(_SourceCode):
    name = "python"
    suffixes = (".py",)
    comments = re.compile(rf"(#[^\n]*)|{_TRIPLE_QUOTED}|{_QUOTED}")
    indent_matters = True
    elisions = (
        (
            r"\n_(?:tensor_constant|frozen_param|param_constant)\d+(?:_\w+)? = None",
            "Inductor does not print constants such as _frozen_param0, so their values are not compared",
        ),
    )

    def lexer(self) -> Lexer:
        from pygments.lexers.python import PythonLexer

        return PythonLexer()


class Cpp(_SourceCode):
    name = "cpp"
    suffixes = (".cu", ".cuh", ".cpp", ".cc", ".c", ".h")
    comments = re.compile(rf"(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))|{_RAW_STRING}|{_GROUPED_DIGITS}|{_QUOTED}")

    def lexer(self) -> Lexer:
        from pygments.lexers import get_lexer_by_name

        return get_lexer_by_name("cuda")


class Json(Dialect):
    name = "json"
    suffixes = (".json",)

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import JsonLineLexer

        return JsonLineLexer()
