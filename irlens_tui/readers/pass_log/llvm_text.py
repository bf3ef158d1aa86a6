"""Cuts an LLVM dump out of a log, and moves functions between dumps of different scope."""

import re
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache

from irlens_tui.dialects import named
from irlens_tui.model.text import Text
from irlens_tui.readers.pass_log.llvm_metadata import numbers_in, renumbered, without_locations
from irlens_tui.readers.pass_log.symbols import NAME
from irlens_tui.readers.program_output import LineSyntax, separate_output

_CHATTER_LINE = (
    r" *(?:Running (?:pass|analysis)|Invalidating analysis|Skipping pass|Clearing all analysis"
    r"|\*\*\* IR Pass)\b.*\n?"
)
"""`Running pass: InstCombinePass on f`"""
_CHATTER = re.compile(f"^{_CHATTER_LINE}", re.MULTILINE)
_LATER_CHATTER = re.compile(rf"\n(?! *[^ RISC*]){_CHATTER_LINE}")
"""Finds it far more quickly than a pattern that starts with `^`."""
_UNIT = re.compile(r"\A\s*\((?:loop|function|scc): .*\n")
"""` (loop: %body)` stands above a dump that is wider than what its pass ran on."""
_MACHINE_START = "# Machine code for function "
_MACHINE_END = "# End machine code"
_TOP_LEVEL = (
    r"(?:define|declare) .*@|attributes #\d|source_filename = |target \w+ = |; ModuleID"
    r'|module asm |Printing <null> Function|uselistorder|[@%$!](?:[\w$.\-\\]+|"[^"\n]*") = '
)
"""`declare void @f()`, `attributes #0 = {` or `!7 = `"""
_INSTRUCTION = (
    r"  +(?:%|#dbg_|\]|i\d+ |(?:store|br|ret|call|tail|musttail|notail|switch|invoke|resume|unreachable|fence"
    r"|indirectbr|callbr|catchret|cleanupret|to|cleanup|catch|filter|uselistorder)(?![\w:.(]))"
    r"|Printing <null> block"
)
"""`  %5 = add`, an instruction without a result, or a line that continues a `switch` or an `invoke`."""
_LABEL = r'(?:[\w$.\-]+|"[^"\n]*"):(?:[ \t]+;|[ \t\r]*(?![^\n]))'
LLVM_LINES = LineSyntax(
    certain=rf"{_INSTRUCTION}|{_TOP_LEVEL}|{_LABEL}| *; |\}}",
    possible=r"[ \t]+[^\n]*[%@!]",
)
_MACHINE_LINES = LineSyntax(
    certain=(
        r"(?:\d+B)?\t|  +(?:[^\n]*(?:[$%@]|!\d)|[A-Z][A-Z_\d]|[;}]|(?:successors|liveins):|(?:fi|cp)#)"
        r"|bb\.\d|%|; |# (?:End m|M)achine code"
        r"|(?:[A-Z][a-z]+ ){1,2}[A-Z][a-z]+:(?: [$%]|\s*(?![^\n]))"  # `Frame Objects:`
    ),
    possible=r"[ \t]+[^\s:]+(?:\s[^\n:]*)?(?![^\n])|[ \t]+[^\n]*::",
)
_TOP_LEVEL_LINE = re.compile(_TOP_LEVEL)
_INSTRUCTION_LINE = re.compile(_INSTRUCTION)
_FUNCTION_START = ("define ", _MACHINE_START)
_FUNCTION_END = ("}", _MACHINE_END)
_DUMP_START = re.compile(
    rf"^(?:(?P<function>(?:; Function Attrs: .*\n)?define |{_MACHINE_START})|; ModuleID|source_filename = )",
    re.MULTILINE,
)
_SYMBOL = re.compile(f"@({NAME})")
_NUMBERED = re.compile(r"[#!]\d+")
_ATTRIBUTES = "; Function Attrs: "
_ENTITY = re.compile(
    rf"\n(?:{_ATTRIBUTES}.*\n)?(?:{_MACHINE_START}(?P<machine>.*?)(?=: |\n)|(?P<setting>target .*?)(?= = |\n)"
    rf"|(?:(?P<defines>define )|declare |(?=@)).*?@(?P<symbol>{NAME})).*"
)
"""The first line of a function, a line like `@table = …` or `declare void @f()`, or `target triple = …`."""
_CLOSING_LINE = re.compile(rf"\n(?:\}}|{_MACHINE_END}).*")
_GROUP = re.compile(r" #\d+")


def without_chatter(content: str) -> str:
    """Remove the pass manager's progress lines, which are neither IR nor the program's output."""
    if _CHATTER.match(content) or _LATER_CHATTER.search(content):
        return _CHATTER.sub("", content)
    return content


def split(content: str) -> tuple[Text, str]:
    """Return the dump at the start of `content`, and whatever else was printed."""
    content = _UNIT.sub("", without_chatter(content))
    is_machine = _MACHINE_START in content
    ir, output, warnings = separate_output(
        content, _MACHINE_LINES if is_machine else LLVM_LINES, _end_of_dump
    )
    last_line = ir.rstrip().rpartition("\n")[2]
    is_cut_in_line = bool(ir) and not ir.endswith("\n") and not _is_finished(last_line)
    is_cut = is_cut_in_line or _ends_inside_function(ir)
    ir = ir.strip("\n")
    return Text(ir and f"{ir}\n", "llvm-machine" if is_machine else "llvm", is_cut, warnings), output


def _is_finished(line: str) -> bool:
    """Say whether a line shows its own end, as a function's last does, or a table's `!7 = !{!8}`."""
    if line.startswith(("!", "attributes #")) and line.endswith((")", "}")):
        return not named("llvm").is_cut(line)
    return line.startswith(_FUNCTION_END)


def split_before_headless(content: str, function_count: int) -> tuple[Text, str]:
    """Split a dump of so many functions from the IR that follows it without a header."""
    functions_seen = 0
    for start in _DUMP_START.finditer(content):
        if functions_seen == function_count:
            text, output = split(content[: start.start()])
            return text, output + content[start.start() :]
        functions_seen += bool(start["function"])
    return split(content)


def _end_of_dump(ir: str) -> int:
    """Find the end of the last line that can only be IR, since a dump has no end mark."""
    function_start = _last_line_starting(ir, _FUNCTION_START)
    closing = _CLOSING_LINE.search(ir, function_start) if function_start >= 0 else None
    if function_start >= 0 and closing is None:
        return len(ir)
    # A loop or region is printed as bare blocks.
    is_blocks = function_start < 0 and not _TOP_LEVEL_LINE.match(ir.lstrip("\n"))
    telling_line = _INSTRUCTION_LINE if is_blocks else _TOP_LEVEL_LINE
    end = min(closing.end() + 1, len(ir)) if closing else 0
    last = len(ir)
    for line in reversed(ir[end:].split("\n")):
        if telling_line.match(line) or line.startswith("; Exit blocks"):
            return last + 1
        last -= len(line) + 1
    return end


def _last_line_starting(ir: str, starts: tuple[str, ...]) -> int:
    """Return -1 if no line starts with any of them."""
    last = 0 if ir.startswith(starts) else -1
    for start in starts:
        if start[0] in ir:  # One character is found, or found missing, much faster.
            last = max(last, ir.rfind(f"\n{start}", max(last, 0)) + 1 or -1)
    return last


def _ends_inside_function(ir: str) -> bool:
    return _last_line_starting(ir, _FUNCTION_START) > _last_line_starting(ir, _FUNCTION_END)


def _entities(content: str) -> Iterator[tuple[str, str]]:
    """Split the text into functions, globals and settings, each with its name. The lines between get ""."""
    if not content.endswith("\n"):
        content += "\n"
    end = 0
    # The patterns start with the line end before them, since one character is quick to search for.
    searched = f"\n{content}"
    while entity := _ENTITY.search(searched, end):
        if entity.start() > end:
            yield "", content[end : entity.start()]
        end = entity.end()
        if entity["defines"] or entity["machine"] is not None:
            closing = _CLOSING_LINE.search(searched, end)
            end = closing.end() if closing else len(content)
        name = entity["machine"] or entity["setting"] or (entity["symbol"] or "").strip('"')
        yield name, content[entity.start() : end]
    if end < len(content):
        yield "", content[end:]


@lru_cache(maxsize=2)
def functions(text: Text) -> Mapping[str, str]:
    """Map each function's name to its text, as a dump of it alone would print it."""
    return {name: code for name, code in _entities(text.content) if name and code.count("\n") > 2}


def updated_module(module: Text, newer: Mapping[str, str], like: Text, is_later: bool = False) -> Text:
    """Replace some functions of `module`, and give it the attribute groups and metadata of `like`.

    The module's own are out of date: function passes renumber them, and their dumps do not print them.
    If it `is_later` than the functions, it loses what function passes have declared since.
    """
    known = {name: code for name, code in _entities(module.content) if name} | dict(newer)
    # A function pass declares what it starts to call.
    called = {name.strip('"') for code in newer.values() for name in _SYMBOL.findall(code)}
    if is_later:
        for name in _declared_since(module, newer).difference(called, dict(_entities(like.content))):
            known.pop(name, None)
    numbers = numbers_in(like.content)
    pieces = []
    last_named = 0
    for name, code in _entities(like.content):
        if name in known:
            pieces.append(_in_terms_of(known.pop(name), code, numbers))
        elif not name or name in called:
            pieces.append(code)
        if name:
            last_named = len(pieces)
    pieces[last_named:last_named] = (_in_terms_of(code, "", numbers) for code in known.values())
    return module._replace(content="".join(pieces))


def _declared_since(module: Text, earlier: Mapping[str, str]) -> set[str]:
    """Find the globals and declarations that only the later versions of these functions use."""
    used_by_these: set[str] = set()
    used_by_others = set(functions(module))
    for name, code in _entities(module.content):
        used = {symbol.strip('"') for symbol in _SYMBOL.findall(code)} - {name}
        (used_by_these if name in earlier else used_by_others).update(used)
    return used_by_these - used_by_others


def _attributes_comment(function: str) -> str:
    """Return what follows `; Function Attrs: ` above a function, or "" if it has no such line."""
    if not function.startswith(_ATTRIBUTES):
        return ""
    return function.partition("\n")[0].removeprefix(_ATTRIBUTES)


def _in_terms_of(code: str, like: str, numbers_in_module: Set[str]) -> str:
    """Rewrite a function so that its attribute group and metadata fit the module that `like` is from."""
    if code == like or _NUMBERED.sub("#", code) == _NUMBERED.sub("#", like):
        return like
    code = renumbered(without_locations(code), without_locations(like), numbers_in_module)
    attributes = _attributes_comment(code)
    if attributes == _attributes_comment(like):
        return code
    # Its group's number now stands for other attributes, so they are written out.
    definition = code.partition("\n")[2] if attributes else code
    head, newline, body = definition.partition("\n")
    return _GROUP.sub(lambda _: f" {attributes}".rstrip(), head, count=1) + newline + body
