"""Cuts an MLIR dump out of a log, and moves functions between dumps of different scope."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.text import Text
from irlens_tui.readers.pass_log.symbols import SYMBOL_OP, Path, symbol_of
from irlens_tui.readers.program_output import LineSyntax, separate_output

_ALIASES = re.compile(r"(?:[ \t\r]*\n|[#!][\w.$\-]+ = .*(?:\n|\Z))*")
"""Any lines like `#map = affine_map<(d0) -> (d0)>`, and empty ones."""
_TRAILING_ALIASES = re.compile(r"(?:#(?:loc|di_)\w* = .*(?:\n|\Z))*")
"""Any lines like `#loc3 = loc(unknown)`, which follow the op."""
_RESOURCES = re.compile(r"\s*\{-#\s+dialect_resources:.*?\n#-\}\n?", re.DOTALL)
"""The block from `{-#` to `#-}` that holds large constants."""
_OP_LINE = r'(?:"?(?:\w+\.\w|module\b)[^\n]*\{|\w+\.[\w.]+ [\w ]*@[^\n]*)[ \t\r]*'
_OP = re.compile(f"^{_OP_LINE}$", re.MULTILINE)
"""The first line of an op that is not indented: `module {` or `func.func private @f()`."""
_CLOSING = re.compile(r"\n\}(?![^\n]*\{[ \t\r]*\n)[^\n]*\n?")
"""A line that starts with `}`, unless it opens another region as `} else {` does."""
_LINES = LineSyntax(
    certain=(
        r" +%| *[}^]"  # a result, a closing brace or a label
        r'| +(?:"[\w.]+"\(|\w+\.[\w.]+(?:\s|\(%|\Z)|(?:return|call|module|at)\b)'  # an op without results
        r"|[#!][\w.$\-]+ = |\{-#|#-\}|" + _OP_LINE + r"(?![^\n])"
    ),
    # An op's custom form may run over several lines. Prose has none of these characters.
    possible=r'[ \t]+(?:[^\n]*[%^@#!(){}<>\[\]"=,]|[:/]|\S+[ \t\r]*(?![^\n]))',
)
_LONG_ATTRIBUTE = re.compile(r"\[\n((?: {4}.*,\n)+)\]>")
"""IREE's `#util.composite<8xi8, [`, a line for each part, then `]>`. It is not indented with its op."""
_SYMBOL = re.compile(rf"^( {{0,200}}){SYMBOL_OP}.*\{{[ \t\r]*$", re.MULTILINE)
_DEFINITION = re.compile(r"\n([#!](?!loc\d* )[\w$]+) = ((?:.*\S)?)[ \t\r]*(?=\n)")
"""A line like `#blocked = #ttg.blocked<…>`, but no location. With `^`, the search would be slow."""
_LOCATION = re.compile(r"\n(#loc\d*) = loc\((.*)\)[ \t\r]*$", re.MULTILINE)
"""A line like `#loc3 = loc("m.py":14:3)`."""
_USE = re.compile(r"([#!][\w$]+)(?![\w$.<])")
"""A use of an attribute's alias, such as `#map`, or of a type's, such as `!vector`."""
_ATTRIBUTE_USE = re.compile(r"(#[\w$]+)(?![\w$.<])")
"""Only the first kind."""
_ATTRIBUTE = re.compile(r"\((?<=\w\()([#!][\w.]+)?<")
"""`target(#hal.executable.target<`. An op that fixes the kind prints just `target(<`, or else an alias."""
_LAST_WORD = re.compile(r"\b\w+\Z")
_OP_NAME = re.compile(r"\b\w+\.[\w.]+")
_BUILTIN = "builtin."
"""A module is printed with this inside an op of another dialect, and without it on its own."""
_OPENING_LENGTH = 8
_LONGEST_EXPANSION = 1 << 16
"""Aliases can be defined by each other so that their length doubles with each line."""


def split(content: str) -> tuple[Text, str]:
    """Return the dump at the start of `content`, and whatever else was printed."""
    if "\n]>" in content:
        content = _LONG_ATTRIBUTE.sub(_on_one_line, content)
    ir, output, warnings = separate_output(content, _LINES, _end_of_dump)
    op = _OP.search(ir)
    if op is None:
        return Text(ir, "mlir", incomplete=True), output
    aliases = "".join(line for line in ir[: op.start()].splitlines(True) if line.startswith(("#", "!")))
    is_cut = _end_of_op(op) is None
    ending = "" if is_cut or ir.endswith("\n") else "\n"
    return Text(aliases + ir[op.start() :] + ending, "mlir", is_cut, warnings), output


def _end_of_dump(ir: str) -> int:
    """Find the end by the IR's own structure, since a blank line is not certain to end a dump."""
    op = _OP.search(ir)
    if op is None:
        return _skip(_ALIASES, ir, 0)
    end = _end_of_op(op)
    if end is None:
        return len(ir)
    return _skip(_RESOURCES, ir, _skip(_TRAILING_ALIASES, ir, end))


def _end_of_op(op: re.Match[str]) -> int | None:
    """Return None if the op has a body that is never closed."""
    if not op[0].rstrip().endswith("{"):
        return min(op.end() + 1, len(op.string))
    closing = _CLOSING.search(op.string, op.end())
    return closing.end() if closing else None


def _on_one_line(attribute: re.Match[str]) -> str:
    parts = " ".join(line.strip() for line in attribute[1].split("\n"))
    return f"[{parts.removesuffix(', ')}]>"


def _skip(pattern: re.Pattern[str], content: str, start: int) -> int:
    match = pattern.match(content, start)
    return match.end() if match else start


def _end_of_member(opening: re.Match[str]) -> int:
    pattern = re.compile(rf"\n{opening[1]}\}}(?![^\n]*\{{\n)[^\n]*\n?")
    closing = pattern.search(opening.string, opening.end())
    return closing.end() if closing else len(opening.string)


def _members(code: str) -> Iterator[tuple[tuple[str, int], re.Match[str], int]]:
    """Yield the ops just inside the first one: each one's step in a path, its first line, and its end."""
    seen: dict[str, int] = {}
    offset = outer.end() if (outer := _OP.search(code)) else len(code)
    while opening := _SYMBOL.search(code, offset):
        checkpoint()
        offset = _end_of_member(opening)
        if symbol := symbol_of(opening[0]):
            number = seen[symbol.key] = seen.get(symbol.key, -1) + 1
            yield (symbol.key, number), opening, offset


def _indented(code: str, depth: int) -> str:
    margin = " " * depth
    return margin + code.rstrip("\n").replace("\n", f"\n{margin}") + "\n"


def _dedented(code: str, depth: int) -> str:
    return code[depth:].replace("\n" + " " * depth, "\n")


def without_aliases(text: Text) -> str:
    definitions = _definitions(text.content)
    if not definitions:
        return text.content
    return _spell_out(_DEFINITION.sub("", f"\n{text.content}")[1:], definitions)


def member(text: Text, path: Path) -> str | None:
    """Cut out an op at any depth, as a dump of it alone would print it."""
    if not path:
        return without_aliases(text)
    code = text.content
    for wanted in path:
        match = next(((opening, end) for step, opening, end in _members(code) if step == wanted), None)
        if match is None:
            return None
        opening, end = match
        code = _dedented(code[opening.start() : end], len(opening[1]))
    if "#loc" in code:  # Their table stays behind with the module.
        code = _spell_out(code, _definitions(text.content, _LOCATION))
    return _spell_out(code.removeprefix(_BUILTIN), _definitions(text.content))


def abbreviated(code: str, like: Text) -> str:
    """Leave out the attributes' names in `code` where `like` does. Its aliases must be spelt out."""

    def place(attribute: re.Match[str]) -> tuple[str, str]:
        line_start = attribute.string.rfind("\n", 0, attribute.start()) + 1
        op = _OP_NAME.search(attribute.string, line_start, attribute.start())
        word = _LAST_WORD.search(attribute.string, line_start, attribute.start())
        return op[0] if op else "", word[0] if word else ""

    if "(<" not in like.content:
        return code
    short = {place(attribute) for attribute in _ATTRIBUTE.finditer(like.content) if not attribute[1]}
    return _ATTRIBUTE.sub(lambda match: "(<" if match[1] and place(match) in short else match[0], code)


def with_members(code: str, newer: Mapping[Path, Text]) -> str:
    """Replace ops inside `code` with newer dumps of them. Where one holds another, the inner one is newer."""
    inside: dict[tuple[str, int], dict[Path, Text]] = {}
    for path, text in newer.items():
        inside.setdefault(path[0], {})[path[1:]] = text
    pieces: list[str] = []
    offset = 0
    for step, opening, end in _members(code) if inside else ():
        if (replacements := inside.get(step)) is None:
            continue
        depth = len(opening[1])
        replacement = replacements.pop((), None)
        old = _dedented(code[opening.start() : end], depth)
        new = with_members(without_aliases(replacement) if replacement else old, replacements)
        if old.startswith(_BUILTIN):
            new = _BUILTIN + new.removeprefix(_BUILTIN)
        pieces += (code[offset : opening.start()], _indented(new, depth))
        offset = end
    return "".join([*pieces, code[offset:]])


@lru_cache(maxsize=4)  # Many functions are cut from one module.
def _definitions(content: str, line: re.Pattern[str] = _DEFINITION) -> Mapping[str, str]:
    """Spell out each alias in full, as the dump of a single function writes it."""
    definitions: dict[str, str] = {}
    for name, value in line.findall(f"\n{content}"):
        if len(spelt := _spell_out(value, definitions, _USE)) < _LONGEST_EXPANSION:
            definitions[name] = spelt
    return definitions


def _uses_of(aliases: Iterable[str]) -> re.Pattern[str]:
    """Choose the pattern for some aliases. One that starts with a literal is twenty times as fast."""
    return _USE if any(name[0] == "!" for name in aliases) else _ATTRIBUTE_USE


def _spell_out(content: str, definitions: Mapping[str, str], uses: re.Pattern[str] | None = None) -> str:
    if not definitions:
        return content
    pieces = (uses or _uses_of(definitions)).split(content)  # The names are at the odd places.
    pieces[1::2] = map(definitions.get, pieces[1::2], pieces[1::2])
    return "".join(pieces)


def with_aliases(content: str, like: Text) -> str:
    """Rewrite a module whose aliases are spelt out to use those of `like`, which it is compared with."""
    if not (names := {value: name for name, value in _definitions(like.content).items()}):
        return content
    for value, name in list(names.items()):
        short = "(<" + value.partition("<")[2]
        if "<" in value and short not in like.content:
            names[short] = f"({name}"
    content = _replaced(content, names)
    used = set(_uses_of(_definitions(like.content)).findall(content))
    lines = []
    for definition in reversed(list(_DEFINITION.finditer(f"\n{like.content}"))):
        if definition[1] in used:
            used.update(_USE.findall(definition[2]))
            lines.append(f"{definition[0][1:]}\n")
    return "".join(reversed(lines)) + content


def _replaced(content: str, replacements: Mapping[str, str]) -> str:
    """Replace the longest of some texts wherever one starts. A pattern of them all is slow to compile."""
    openings = {text[:_OPENING_LENGTH] for text in replacements if text}
    starts = [match.start() for opening in openings for match in re.finditer(re.escape(opening), content)]
    lengths = sorted({len(text) for text in replacements if text}, reverse=True)
    pieces: list[str] = []
    copied = 0
    for start in sorted(starts):
        if start < copied:  # It lies inside the text that was just replaced.
            continue
        for length in lengths:
            if (text := content[start : start + length]) in replacements:
                pieces += (content[copied:start], replacements[text])
                copied = start + len(text)
                break
    return "".join([*pieces, content[copied:]])
