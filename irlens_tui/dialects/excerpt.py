"""IR as people save or paste it: amid a program's output, indented, or as a few ops on their own."""

import re
from itertools import islice
from typing import NamedTuple

from irlens_tui import dialects
from irlens_tui.model.text import NO_BREAK_SPACE, Excerpt

_START = re.compile(
    r"^([ \t]*)(?:HloModule |ENTRY |[#!]\w+ = |\"?(?:builtin\.)?module\b|\"?\w+\.func\b|source_filename = "
    r"|target \w+ = |define |\{ lambda |let \w+ = \{|class |def forward|ExportedProgram:|graph\(|\.version "
    r"|%[\w.\-]+ \().*",
    re.MULTILINE,
)
"""A line that may open a text. The dialects' signatures decide."""
_QUOTED_CODE = re.compile(
    r"^(?:#include |import \w|from \S+ import )|(?:\"\"\"|'''|R\"\w*\()\\?\s*\Z", re.MULTILINE
)
"""`import jax`, `#include <a.h>`, or a long string that opens at the end, as with `R"(`."""
_OPENING = 1 << 16
_COLUMNS_TRIED = 4096
_MOST_STARTS = 200
_AROUND_OPS = re.compile(r"^(?:```\w*|[A-Z][\w,']* [\w ,']*[.:?]?)\r?$", re.MULTILINE)
"""A Markdown fence, or a sentence. Any other line beside a few ops may be one too, so it is compared."""
_DEFINITION = r'[!#@%$](?:[\w.$\-]+|"[^"\n]*") ='
"""An alias, a global or metadata. Output starts with such characters too, but not like this."""


class _Grammar(NamedTuple):
    op: str
    """An op on a line of its own."""
    last: str
    """A line after which the IR may be over."""
    top: str
    """A line that is not indented, and yet is IR."""

    def find_ir(self, text: str, start: int, deepest: int = 0) -> re.Match[str] | None:
        """Find the first line from `start` on that is an op, or a top line indented by at most `deepest`.

        Group 1 is the indentation of a top line.
        """
        top = rf"{_DEFINITION}|(?![}}%!#@$;^/])(?:{self.top})"
        pattern = rf"(?m)^(?:([ \t]{{0,{deepest}}})(?:{top})|[ \t]*(?:{self.op}))"
        return re.compile(pattern).search(text, start)


_GRAMMARS = {
    "hlo": _Grammar(
        r"(?:ROOT )?%?[\w.\-]+ = \(*[a-z]\w*\[[\d,<=?]*\].* [a-z][\w\-]*\(",  # %n = f32[4]{0} negate(
        r"\}",
        r"[}%]|//|ENTRY\b|HloModule |[\w.\-]+ (?:\(.*)?\{",
    ),
    "mlir": _Grammar(
        r"%[\w$.:, %\-]+ = \"?[a-z_]\w*\.[\w.]+|\"?[a-z_]\w*\.[\w.]+\"?[ (]%",  # %5 = arith.mulf, tt.store %2
        r"\}|#-\}",
        r"[}^%]|//|[#!][\w.]+ =|\{-#|#-\}|\"?module\b|\"?[a-z_]\w*\.\w[\w.]*(?:[\" ]|$)",
    ),
    "llvm": _Grammar(
        r"%[\w$.\-]+ = [a-z]+ .*\b(?:i\d+|ptr|b?float|half|double)\b|(?:store|br|ret|call) .*[%@]",
        r"\}",
        r"[}%@!$;^]|(?:define|declare|attributes|target|source_filename|module asm|uselistorder\w*) ",
    ),
    "jaxpr": _Grammar(r"(?:[a-z_]+:\w+\[[\d,]*\] )+= \w|in \(.*\}", r".*\) \}", r"\{ lambda |let \w+ = "),
    "fx": _Grammar(
        r"\w+(?:: \"[^\"]*\")? = torch\.ops\.",
        r"[ \t]+return\b",
        r"class |def |#|Graph signature:|Range constraints:",
    ),
    "fx-nodes": _Grammar(r"%\w+ : .* = \w+\[target=", r"[ \t]+return\b", r"graph\("),
}
_OPS = "|".join(grammar.op for grammar in _GRAMMARS.values())
_ANY_OP = re.compile(rf"(?m)^(?:\.version \d|(?=.* = )[ \t]*(?:{_OPS}))")
"""An op of any language that defines a value, or the start of PTX."""


def find_ir(content: str) -> tuple[str, Excerpt | None] | None:
    """Return the dialect of the IR in a text, with its excerpt unless the text is that IR and no more."""
    saved = content
    content = _with_plain_spaces(content)
    start = _start(content)
    if start is None:
        return _bare_ops(content)
    name, at, margin = start
    body = _unindented(content[at:], margin)
    end = _end(body, name)
    if _ANY_OP.search(content, 0, at) or _ANY_OP.search(body, end):
        return dialects.PLAIN.name, None  # It holds two languages, as when a script prints two stages.
    if body[:end] == saved:
        return name, None
    before = content.count("\n", 0, at)
    after = body.count("\n", end)
    return name, Excerpt("\n" * before + body[:end] + "\n" * after)


def _with_plain_spaces(content: str) -> str:
    """Undo the no-break spaces of a web page or a chat. Inside a string, one may be meant."""
    if NO_BREAK_SPACE not in content:
        return content
    return re.sub(rf'("[^"\n]*")|{NO_BREAK_SPACE}', lambda match: match[1] or " ", content)


def _start(content: str) -> tuple[str, int, str] | None:
    """Return the dialect, where its text starts, and how it is indented."""
    if dialect := dialects.by_content(content[:_OPENING]):
        return dialect.name, 0, ""
    for line in islice(_START.finditer(content), _MOST_STARTS):
        at = line.start()
        margin = line[1]
        dialect = dialects.by_content(_unindented(content[at : at + _OPENING], margin))
        if dialect is None:
            continue
        before = content[:at]
        if _QUOTED_CODE.search(before) or (dialect.name == "fx" and "torch.ops." not in content[at:]):
            return None
        # What stands before may be IR that no signature covers, such as the op that holds this module.
        grammar = _GRAMMARS.get(dialect.name)
        if grammar and (earlier := grammar.find_ir(before, 0, len(margin))):
            at = earlier.start()
            if earlier[1] is not None:
                margin = earlier[1]
        return dialect.name, at, margin
    return None


def _unindented(text: str, margin: str) -> str:
    return re.sub(f"(?m)^{margin}", "", text) if margin else text


def _end(body: str, name: str) -> int:
    """Find where other output starts, after which there is no more IR."""
    grammar = _GRAMMARS.get(name)
    if grammar is None:
        return len(body)
    at = 0
    while last := re.compile(rf"\n(?:{grammar.last}).*").search(body, at):
        output = re.compile(rf"(?m)\n(?!{grammar.top})\S").search(body, last.end())
        if output is None:
            break
        if body.count("{\n", last.end(), output.end()) > body.count("\n}", last.end(), output.end()):
            at = output.end()  # It stands inside the next function, as the label `entry:` does.
            continue
        more = grammar.find_ir(body, output.start() + 1)
        if more is None:
            return output.start() + 1
        at = max(more.start() - 1, output.end())
    return len(body)


def _bare_ops(content: str) -> tuple[str, Excerpt] | None:
    opening = _AROUND_OPS.sub("", content[:_OPENING])
    lines = [line.strip() for line in opening.split("\n") if re.search(r"\w", line)]
    for name, grammar in _GRAMMARS.items():
        ops = sum(re.match(grammar.op, line[:_COLUMNS_TRIED]) is not None for line in lines)
        if 2 * ops > len(lines) and not _QUOTED_CODE.search(content):
            return name, Excerpt(_AROUND_OPS.sub("", content), is_fragment=True)
    return None
