"""Cuts an LLVM dump out of a log, and moves functions between dumps of different scope."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from irlens_tui.model.text import Text
from irlens_tui.readers.pass_log.mlir_text import MIXED_OUTPUT
from irlens_tui.readers.pass_log.symbols import NAME

_CHATTER = re.compile(
    r"^ *(?:Running (?:pass|analysis)|Invalidating analysis|Skipping pass|Clearing all analysis"
    r"|\*\*\* IR Pass)\b.*\n?",
    re.MULTILINE,
)
"""`Running pass: InstCombinePass on f`"""
_UNIT = re.compile(r"\A\s*\((?:loop|function|scc): .*\n")
"""` (loop: %body)` stands above a dump that is wider than what its pass ran on."""
_TOP_LEVEL = (
    r"[ \t\r]*$|; |(?:define|declare) .*@|attributes #\d|source_filename = |target \w+ = "
    r'|module asm |Printing <null> Function|uselistorder|[@%$!](?:[\w$.\-\\]+|"[^"]*") = '
)
"""`declare void @f()`, `attributes #0 = {`, `!7 = `, a comment or an empty line."""
_IN_FUNCTION = r'[ \t]|(?:[\w$.\-]+|"[^"]*"):(?:\s+;.*|\s*)$|\}'
"""An indented line, a label such as `for.body:`, or the closing brace."""
_IN_LOOP = r"  +(?:%|[a-z]+\b|#dbg_|\])|Printing <null> block"
"""`  %5 = add` or `  br label`. A loop's dump has no braces, so indentation alone is not enough."""
_OUTSIDE = re.compile(_TOP_LEVEL)
_INSIDE = re.compile(f"{_TOP_LEVEL}|{_IN_FUNCTION}")
_LOOP = re.compile(rf"[ \t\r]*$|; |{_IN_LOOP}|(?![ \t}}])(?:{_IN_FUNCTION})")
_MACHINE_START, _MACHINE_END = "# Machine code for function ", "# End machine code"
_SYMBOL = re.compile(f"@({NAME})")
_NUMBERS = re.compile(r"(?<=[#!])\d+")
_ATTRIBUTES = "; Function Attrs: "
_GROUP = re.compile(r" #\d+")


def without_chatter(content: str) -> str:
    """The pass manager's progress lines are neither IR nor the program's."""
    return _CHATTER.sub("", content)


@lru_cache(maxsize=4)  # A dump is read as a step, as a base, and for each function that is taken from it.
def split(content: str) -> tuple[Text, str]:
    """A dump has no end mark, so it ends at the first line that cannot be IR."""
    lines = _UNIT.sub("", without_chatter(content)).split("\n")
    first = next((line for line in lines if line.strip()), "")
    is_machine = first.startswith(_MACHINE_START)
    is_loop = first.startswith(("; Preheader", "; Loop")) or bool(
        _LOOP.match(first) and not _OUTSIDE.match(first)
    )
    kept: list[str] = []
    rest: list[str] = []
    inside = mixed = False
    for number, line in enumerate(lines):
        if is_machine:
            fits = inside or not line.strip() or line.startswith(_MACHINE_START)
        elif is_loop:
            fits = _LOOP.match(line) is not None
        else:
            fits = (_INSIDE if inside else _OUTSIDE).match(line) is not None
        if not fits and not inside:
            rest += lines[number:]
            break
        (kept if fits else rest).append(line)
        mixed |= not fits
        if line.startswith(("define ", _MACHINE_START, "}", _MACHINE_END)):
            inside = line.startswith(("define ", _MACHINE_START))
    ir = "\n".join(kept).strip("\n")
    cut_in_line = bool(lines[-1]) and not lines[-1].startswith(("}", _MACHINE_END)) and not rest
    text = Text(
        ir and f"{ir}\n",
        "llvm-machine" if is_machine else "llvm",
        incomplete=inside or cut_in_line,
        warnings=(MIXED_OUTPUT,) if mixed else (),
    )
    return text, "\n".join(rest)


def _entities(content: str) -> Iterator[tuple[str, str]]:
    """The text in pieces: a function or global under its name, a setting under its own, the rest under ""."""
    held: list[str] = []
    name, inside = "", False
    for line in content.removesuffix("\n").split("\n"):
        held.append(line)
        if inside:
            inside = not line.startswith(("}", _MACHINE_END))
        elif line.startswith(_MACHINE_START):
            name, inside = line.removeprefix(_MACHINE_START).partition(": ")[0], True
        elif line.startswith(("define ", "declare ", "@")) and (symbol := _SYMBOL.search(line)):
            name, inside = symbol[1].strip('"'), line.startswith("define ")
        elif line.startswith("target "):
            name = line.partition(" = ")[0]
        if not inside and not line.startswith(_ATTRIBUTES):
            yield name, "\n".join(held) + "\n"
            held, name = [], ""
    if held:
        yield name, "\n".join(held) + "\n"


@lru_cache(maxsize=2)
def functions(text: Text) -> Mapping[str, str]:
    """Each function as a dump of it alone would print it."""
    return {name: code for name, code in _entities(text.content) if name and code.count("\n") > 2}


def updated_module(module: Text, newer: Mapping[str, str], like: Text, is_later: bool = False) -> Text:
    """`module` with some functions replaced, and with the attribute groups and metadata of `like`.

    Its own are out of date: function passes renumber them, and their dumps do not print them.
    If it `is_later` than the functions, it loses what function passes have declared since.
    """
    known = {name: code for name, code in _entities(module.content) if name} | dict(newer)
    # A function pass declares what it starts to call.
    called = {name.strip('"') for code in newer.values() for name in _SYMBOL.findall(code)}
    if is_later:
        for name in _declared_since(module, newer).difference(called, dict(_entities(like.content))):
            known.pop(name, None)
    pieces, last_named = [], 0
    for name, code in _entities(like.content):
        if name in known:
            pieces.append(_in_terms_of(known.pop(name), code))
        elif not name or name in called:
            pieces.append(code)
        last_named = len(pieces) if name else last_named
    pieces[last_named:last_named] = (_in_terms_of(code, "") for code in known.values())
    return module._replace(content="".join(pieces))


def _declared_since(module: Text, earlier: Mapping[str, str]) -> set[str]:
    """The globals and declarations that only the later versions of these functions use."""
    own: set[str] = set()
    others = set(functions(module))
    for name, code in _entities(module.content):
        used = {symbol.strip('"') for symbol in _SYMBOL.findall(code)} - {name}
        (own if name in earlier else others).update(used)
    return own - others


def _in_terms_of(code: str, like: str) -> str:
    if _NUMBERS.sub("", code) == _NUMBERS.sub("", like):
        return like
    attributes, other = (
        text.partition("\n")[0].removeprefix(_ATTRIBUTES) if text.startswith(_ATTRIBUTES) else ""
        for text in (code, like)
    )
    if attributes == other:
        return code
    # Its group's number now stands for other attributes, so they are written out.
    definition = code.partition("\n")[2] if attributes else code
    head, newline, body = definition.partition("\n")
    return _GROUP.sub(lambda _: f" {attributes}".rstrip(), head, count=1) + newline + body
