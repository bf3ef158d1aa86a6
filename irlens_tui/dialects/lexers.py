"""Pygments lexers that colour one line at a time, for languages where it has none that can."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Comment, Keyword, Name, Number, String, Text

from irlens_tui.ir.scanning import STRING

_Rules = dict[str, list[Any]]
_groups: Any = bygroups

_COMMON = [
    (STRING, String),
    (r"-?(?:0[xf][0-9a-fA-F]+|\d+\.?\d*(?:[eE][+-]?\d+)?)(?!\w)", Number),
    (r"[\w.$]+|\s+|.", Text),
]
_SCALARS = r"(?:[su]?i\d+|[suc]\d+|b?f\d+\w*|tf32|index|pred|token)"


class MlirLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [
            (r"//.*", Comment),
            (r"\bloc\(.*?\)+", Comment),
            (r"^(\s*%[^=]{1,99})(= )([a-z_][\w.]*)", _groups(Name.Variable, Text, Keyword)),
            (r"^(\s*)([a-z_]+)(?= [%@]|$| public| private)", _groups(Text, Keyword)),
            (r"[%^][\w$.\-]+", Name.Variable),
            (r"@[\w$.]+", Name.Function),
            (r"#[\w.]+|(?:slice|dot)\d(?=\()", Name.Attribute),
            (rf"(?:[\d?]+(?:x[\d?]+)* \*?|\*){_SCALARS}\b|mem(?=<)", Keyword.Type),
            (rf"![\w.]+|(?:tensor|memref|vector)\b(?!\.)|(?:[\d?]+x)+{_SCALARS}?|{_SCALARS}\b", Keyword.Type),
            (r'[\w.]+(?= = )|"[\w.\-]+"(?= = )', Text),
            (r'"\w+\.[\w.]+"(?=\()|[a-z_]\w*\.[\w.]+|(?:module|return|call)\b', Keyword),
            *_COMMON,
        ]
    }


class HloLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [
            (rf"//.*|/\*.*?\*/|metadata=\{{(?:{STRING}|[^}}\"])*\}}", Comment),
            (r"(?:HloModule|ENTRY|ROOT)\b", Name.Function),
            (rf"{_SCALARS}\[[^\]]*\](?:\{{[^{{}}]*\}})?", Keyword.Type),
            (r"[a-z][\w\-]*(?=\()", Keyword),
            (r"[\w\-]+(?==)", Name.Attribute),
            (r"%?[A-Za-z_][\w.\-]*", Name.Variable),
            *_COMMON,
        ]
    }


class FxLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [
            (r"#.*|;  .*", Comment),
            (rf"(: )({STRING})", _groups(Text, Keyword.Type)),
            (r"(?:class|def|return|import|from)\b", Name.Function),
            (r"[A-Za-z_][\w.]*(?=\()", Keyword),
            (r"(?:None|True|False)\b|torch\.[\w.]+", Name.Attribute),
            (r"'[^']*'", String),
            *_COMMON,
        ]
    }


class FxNodesLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [
            (r"%\w+", Name.Variable),
            (r"(?:graph|return)\b", Name.Function),
            (r"[A-Za-z_][\w.]*(?=\]?\(|\[target=)", Keyword),
            (r"(?:None|True|False)\b|torch\.[\w.]+", Name.Attribute),
            *_COMMON,
        ]
    }


class JaxprLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [
            (r"(?<=  )# .*", Comment),
            (r"(?:lambda|let|in)\b(?!:)", Name.Function),
            (r":\w+(?:<\w+>)?\[[^\]]*\]", Keyword.Type),
            (r"(?<= = )[\w\-]+", Keyword),
            (r"\w+(?==)", Name.Attribute),
            (r"[a-z]+\b", Name.Variable),
            *_COMMON,
        ]
    }


class LlvmLexer(RegexLexer):
    """Pygments' own takes 50 ms to compile, and gives every keyword the colour of an op."""

    tokens: ClassVar[_Rules] = {
        "root": [
            (r";.*|!dbg !\d+", Comment),
            (r"(?<== )(?:tail )?[a-z]\w*|^\s+(?:tail )?[a-z]\w*|^(?:define|declare)\b", Keyword),
            (r"%[\w$.\-]+|^[\w$.\-]+:", Name.Variable),
            (r"@[\w$.\-]+", Name.Function),
            (r"[#!][\w.]+", Name.Attribute),
            (r"(?:i\d+|half|bfloat|float|double|ptr|void|label|addrspace)\b", Keyword.Type),
            *_COMMON,
        ]
    }


class AssemblyLexer(RegexLexer):
    """SASS, which Pygments lacks, and with the same rules PTX and AMDGCN."""

    tokens: ClassVar[_Rules] = {
        "root": [
            (r"//.*|/\*.*?\*/|; .*|^[\w-]{2}(?::[\w-]){4}", Comment),
            (r"[\w.$]+:(?=\s|$)|\$L__\w+|\.L\w+", Name.Function),
            (
                r"%[\w.]+|\b(?:U?[RP](?:\d+|[ZT])|[vsa](?:\d+|\[\d+:\d+\])|vcc|exec|SR_[\w.]+)(?!\w)",
                Name.Variable,
            ),
            (r"\.\w+", Name.Attribute),
            (r"(?<=\s)(?:[a-z]\w*[._][\w.:]+|[A-Z][A-Z0-9_.]+|ret|bra|exit)(?=[\s;]|$)", Keyword),
            *_COMMON,
        ]
    }


class JsonLineLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [(rf"{STRING}(?=:)", Name.Attribute), (r"(?:true|false|null)\b", Keyword), *_COMMON]
    }


class NvfuserLexer(RegexLexer):
    tokens: ClassVar[_Rules] = {
        "root": [
            (r"//.*", Comment),
            (r"(?:FOR|IF|ELSE|Inputs|Outputs|TransformPrinter)\b|%[kK]ernel\w*|@\w+|input\b", Name.Function),
            (r"_?[gls](?:_\w+)?(?=\[)", Keyword.Type),
            (r"[a-z?](?:[A-Z]{1,3}|(?:block|thread|device)Idx\.[xyz])\d*(?=[{(])", Keyword.Type),
            (r"(?<![\w.])(?:T\d+(?![^\W_])|(?:[abcdfis]|ptr)\d+(?![\w{]))", Name.Variable),
            (r"\w+_pos\b|[a-z_]+(?= ?=)", Name.Attribute),
            (r"[A-Za-z_][\w.]*(?=\()", Keyword),
            (r"-?\d+\.?\d*(?:[eE][+-]?\d+)?|(?:true|false|inf|nan)\b", Number),
            (r"[\w.]+|\s+|.", Text),
        ]
    }
