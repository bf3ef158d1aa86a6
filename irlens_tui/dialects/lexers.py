"""Lexers that colour one line at a time, for languages where Pygments has none that can."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pygments.token import Comment, Keyword, Name, Number, String, Text, _TokenType

from irlens_tui.ir.scanning import STRING

if TYPE_CHECKING:
    from pygments.lexer import Lexer
else:  # Nothing of it is used, and it is slow to import.
    Lexer = object


class _LineLexer(Lexer):
    """Tries all its rules in one pattern, which is twice as fast as Pygments' loop over them."""

    rules: tuple[tuple[str, _TokenType], ...]
    """The first that matches wins. They have no groups. As in Perl, what stands before `\\K` is skipped."""

    def __init__(self) -> None:
        halves = (pattern.rpartition(r"\K") for pattern, _ in self.rules)
        choices = [f"{skipped}({word})" for skipped, _, word in halves]
        self._pattern = re.compile("|".join(choices), re.MULTILINE)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _TokenType, str]]:
        for match in self._pattern.finditer(text):
            rule = match.lastindex or 0
            yield match.start(rule), self.rules[rule - 1][1], match[rule]


_COMMON = [
    (STRING, String),
    (r"-?(?:0[xf][0-9a-fA-F]+|\d+\.?\d*(?:[eE][+-]?\d+)?)(?!\w)", Number),
    (r"[\w.$]+|\s+|.", Text),
]
_SCALARS = r"(?:[su]?i\d+|[suc]\d+|b?f\d+\w*|tf32|index|pred|token)"


class MlirLexer(_LineLexer):
    rules = (
        (r"//.*", Comment),
        (r"\bloc\(.*?\)+", Comment),
        (r"^\s*%[^=]{1,99}= \K[a-z_][\w.]*", Keyword),
        (r"^\s*\K[a-z_]+(?= [%@]|$| public| private)", Keyword),
        (r"[%^][\w$.\-]+", Name.Variable),
        (r"@[\w$.]+", Name.Function),
        (r"#[\w.]+|(?:slice|dot)\d(?=\()", Name.Attribute),
        (rf"(?:[\d?]+(?:x[\d?]+)* \*?|\*){_SCALARS}\b|mem(?=<)", Keyword.Type),
        (rf"![\w.]+|(?:tensor|memref|vector)\b(?!\.)|(?:[\d?]+x)+{_SCALARS}?|{_SCALARS}\b", Keyword.Type),
        (r'[\w.]+(?= = )|"[\w.\-]+"(?= = )', Text),
        (r'"\w+\.[\w.]+"(?=\()|[a-z_]\w*\.[\w.]+|(?:module|return|call)\b', Keyword),
        *_COMMON,
    )


class HloLexer(_LineLexer):
    rules = (
        (rf"//.*|/\*.*?\*/|metadata=\{{(?:{STRING}|[^}}\"])*\}}", Comment),
        (r"(?:HloModule|ENTRY|ROOT)\b", Name.Function),
        (rf"{_SCALARS}\[[^\]]*\](?:\{{[^{{}}]*\}})?", Keyword.Type),
        (r"[a-z][\w\-]*(?=\()", Keyword),
        (r"[\w\-]+(?==)", Name.Attribute),
        (r"%?[A-Za-z_][\w.\-]*", Name.Variable),
        *_COMMON,
    )


class FxLexer(_LineLexer):
    rules = (
        (r"#.*|;  .*", Comment),
        (rf": \K{STRING}", Keyword.Type),
        (r"(?:class|def|return|import|from)\b", Name.Function),
        (r"[A-Za-z_][\w.]*(?=\()", Keyword),
        (r"(?:None|True|False)\b|torch\.[\w.]+", Name.Attribute),
        (r"'[^']*'", String),
        *_COMMON,
    )


class FxNodesLexer(_LineLexer):
    rules = (
        (r"%\w+", Name.Variable),
        (r"(?:graph|return)\b", Name.Function),
        (r"[A-Za-z_][\w.]*(?=\]?\(|\[target=)", Keyword),
        (r"(?:None|True|False)\b|torch\.[\w.]+", Name.Attribute),
        *_COMMON,
    )


class JaxprLexer(_LineLexer):
    rules = (
        (r"(?<=  )# .*", Comment),
        (r"(?:lambda|let|in)\b(?!:)", Name.Function),
        (r":\w+(?:<\w+>)?\[[^\]]*\]", Keyword.Type),
        (r"(?<= = )[\w\-]+", Keyword),
        (r"\w+(?==)", Name.Attribute),
        (r"[a-z]+\b", Name.Variable),
        *_COMMON,
    )


class LlvmLexer(_LineLexer):
    """Pygments' own takes 50 ms to compile, and gives every keyword the colour of an op."""

    rules = (
        (r";.*|!dbg !\d+", Comment),
        (r"(?<== )(?:tail )?[a-z]\w*|^\s+(?:tail )?[a-z]\w*|^(?:define|declare)\b", Keyword),
        (r"%[\w$.\-]+|^[\w$.\-]+:", Name.Variable),
        (r"@[\w$.\-]+", Name.Function),
        (r"[#!][\w.]+", Name.Attribute),
        (r"(?:i\d+|half|bfloat|float|double|ptr|void|label|addrspace)\b", Keyword.Type),
        *_COMMON,
    )


class AssemblyLexer(_LineLexer):
    """SASS, which Pygments lacks, and with the same rules PTX and AMDGCN."""

    rules = (
        (r"//.*|/\*.*?\*/|; .*|^[\w-]{2}(?::[\w-]){4}", Comment),
        (r"[\w.$]+:(?=\s|$)|\$L__\w+|\.L\w+", Name.Function),
        (
            r"%[\w.]+|\b(?:U?[RP](?:\d+|[ZT])|[vsa](?:\d+|\[\d+:\d+\])|vcc|exec|SR_[\w.]+)(?!\w)",
            Name.Variable,
        ),
        (r"\.\w+", Name.Attribute),
        (r"(?<=\s)(?:[a-z]\w*[._][\w.:]+|[A-Z][A-Z0-9_.]+|ret|bra|exit)(?=[\s;]|$)", Keyword),
        *_COMMON,
    )


class JsonLineLexer(_LineLexer):
    rules = ((rf"{STRING}(?=:)", Name.Attribute), (r"(?:true|false|null)\b", Keyword), *_COMMON)


class NvfuserLexer(_LineLexer):
    rules = (
        (r"//.*", Comment),
        (r"(?:FOR|IF|ELSE|Inputs|Outputs|TransformPrinter)\b|%[kK]ernel\w*|@\w+|input\b", Name.Function),
        (r"_?[gls](?:_\w+)?(?=\[)", Keyword.Type),
        (r"[a-z?](?:[A-Z]{1,3}|(?:block|thread|device)Idx\.[xyz])\d*(?=[{(])", Keyword.Type),
        (r"(?<![\w.])(?:T\d+(?![^\W_])|(?:[abcdfis]|ptr)\d+(?![\w{]))", Name.Variable),
        (r"\w+_pos\b|[a-z_]+(?= ?=)", Name.Attribute),
        (r"[A-Za-z_][\w.]*(?=\()", Keyword),
        (r"-?\d+\.?\d*(?:[eE][+-]?\d+)?|(?:true|false|inf|nan)\b", Number),
        (r"[\w.]+|\s+|.", Text),
    )
