"""IR as people save or paste it: amid a program's output, indented, or as a few ops on their own."""

import re
from typing import NamedTuple

from irlens_tui import dialects
from irlens_tui.model.text import Excerpt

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
_MOST_STARTS = 200


class _Grammar(NamedTuple):
    op: str
    """An op on a line of its own."""
    last: str
    """A line after which the IR may be over."""
    top: str
    """A line that is not indented, and yet is IR."""


_GRAMMARS = {
    "hlo": _Grammar(
        r"(?:ROOT )?%?[\w.\-]+ = \(*[a-z]\w*\[[\d,<=?]*\].* [a-z][\w\-]*\(",  # %n = f32[4]{0} negate(
        r"\}",
        r"[}%]|//|ENTRY\b|HloModule |[\w.\-]+ (?:\(.*)?\{",
    ),
    "mlir": _Grammar(
        r"%[\w$.:, %\-]+ = \"?[a-z_]\w*\.[\w.]+|\"?[a-z_]\w*\.[\w.]+\"?[ (]%",  # %5 = arith.mulf, tt.store %2
        r"\}|#-\}",
        r"[}^%]|//|[#!][\w.]+ =|\{-#|#-\}|\"?module\b|\"?[a-z_]\w*\.[\w.]+[\" ].*[@{(]",
    ),
    "llvm": _Grammar(
        r"%[\w$.\-]+ = [a-z]+ .*\b(?:i\d+|ptr|b?float|half|double)\b|(?:store|br|ret|call) .*[%@]",
        r"\}",
        r"[}%@!$;^]|(?:define|declare|attributes|target|source_filename|module asm|uselistorder\w*) ",
    ),
    "jaxpr": _Grammar(r"(?:[a-z_]+:\w+\[[\d,]*\] )+= \w", r".*\bin \(.*\}|.*\) \}", r"\{ lambda |let \w+ = "),
    "fx": _Grammar(
        r"\w+(?:: \"[^\"]*\")? = torch\.ops\.",
        r"\s+return\b",
        r"class |def |#|Graph signature:|Range constraints:",
    ),
    "fx-nodes": _Grammar(r"%\w+ : .* = \w+\[target=", r"\s+return\b", r"graph\("),
}


def find_ir(content: str) -> tuple[str, Excerpt | None] | None:
    """The dialect, if the text holds IR. With it the excerpt, unless the text is that IR and nothing else."""
    start = _start(content)
    if start is None:
        return _bare_ops(content)
    name, at, margin = start
    # What is indented like the IR is taken with it; what is not has to be other output, or damage.
    body = re.sub(f"(?m)^{margin}", "", content[at:]) if margin else content[at:]
    end = _end(body, name)
    if not at and not margin and end == len(body):
        return name, None
    before, after = content.count("\n", 0, at), body.count("\n", end)
    return name, Excerpt("\n" * before + body[:end] + "\n" * after)


def _start(content: str) -> tuple[str, int, str] | None:
    """The dialect, where its text starts, and how it is indented."""
    if dialect := dialects.by_content(content[: 1 << 16]):
        return dialect.name, 0, ""
    for _, line in zip(range(_MOST_STARTS), _START.finditer(content), strict=False):
        at, margin = line.start(), line[1]
        dialect = dialects.by_content(re.sub(f"(?m)^{margin}", "", content[at : at + (1 << 14)]))
        if dialect is None:
            continue
        before = content[:at]
        if _QUOTED_CODE.search(before) or (dialect.name == "fx" and "torch.ops." not in content[at:]):
            return None
        # What stands before may be IR too, of a kind that no signature covers. It must not be passed over.
        grammar = _GRAMMARS.get(dialect.name)
        if grammar and re.search(
            rf"(?m)^[ \t]*(?:{grammar.op})|^{margin}(?![\s}}]|//|;)(?:{grammar.top})", before
        ):
            first = re.search(rf"(?m)^{margin}(?:{grammar.top})|^[ \t]*(?:{grammar.op})", before)
            at = first.start() if first else 0
        return dialect.name, at, margin
    return None


def _end(body: str, name: str) -> int:
    """Where other output starts, after which there is no more IR."""
    grammar = _GRAMMARS.get(name)
    if grammar is None:
        return len(body)
    closed = max(body.rfind("\n}"), body.rfind("\n#-}"), 0) if grammar.last.startswith(r"\}") else 0
    other = rf"(?m)^(?!{grammar.top})\S"
    for last in re.compile(rf"(?m)^(?:{grammar.last}).*\n").finditer(body, closed):
        output = re.compile(other).search(body, last.end())
        if output is None:
            break
        if not re.compile(rf"(?m)^[ \t]*(?:{grammar.op})|^(?![\s}}%!#@;])(?:{grammar.top})").search(
            body, output.start()
        ):
            return output.start()
    return len(body)


def _bare_ops(content: str) -> tuple[str, Excerpt] | None:
    lines = [line.strip() for line in content[: 1 << 16].split("\n") if re.search(r"\w", line)]
    for name, grammar in _GRAMMARS.items():
        ops = sum(re.match(grammar.op, line[:4096]) is not None for line in lines)
        if 2 * ops > len(lines) and not _QUOTED_CODE.search(content):
            return name, Excerpt(content, is_fragment=True)
    return None
