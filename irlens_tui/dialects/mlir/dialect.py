"""Reads MLIR's text into statements."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from sys import intern
from typing import TYPE_CHECKING

from irlens_tui.dialects.mlir.lines import Line, other_than_plain_ops, read_line
from irlens_tui.dialects.mlir.locations import locations, strip_locations, strip_pretty_locations
from irlens_tui.dialects.mlir.short_forms import (
    OMISSIONS,
    SHORT_FORMS,
    differ_only_in_layout,
    long_name,
    spelled_like,
)
from irlens_tui.dialects.mlir.symbols import Symbol, as_reference, symbol_at
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.dialect import Dialect, Locations, Setting
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import STRING, Memo, strip_comment

if TYPE_CHECKING:
    from pygments.lexer import Lexer


RESULTS = re.compile(r"(?:%[\w$.\-]+(?::\d+)?(?:, )?)+ = ")
"""`%a, %b:2 = `"""
ALIAS = re.compile(r"([#!][A-Za-z_]\w*) = ")
"""`#blocked = `"""

_NAMES = re.compile(rf"([%^][\w$.\-]+|[#!][A-Za-z_]\w*(?![\w.<])|@[\w$.]+|@{STRING})|{STRING}")
"""A value `%5`, a block `^bb1`, an alias `#blocked` or a symbol `@f`, outside strings."""
_UNQUOTED_NAMES = re.compile(r"([%^][\w$.\-]+|[#!][A-Za-z_]\w*(?![\w.<])|@[\w$.]+)")
_DEBUG_ALIAS = re.compile(r"#\w+ += (?:loc\(|#llvm\.di_)")
_LOCATION_ALIAS = re.compile(r"#loc\d*")
_LOCATION_DEFINITION = re.compile(r"^#loc\d*", re.MULTILINE)
_OP = re.compile(r'"?([a-z_][\w.]*)')
_MNEMONIC = re.compile(r"(?<=\w\()#\w+\.[\w.]+(?=<)")
"""Where an op knows its attribute's kind, `target(#hal.target<…>)` is also printed as `target(<…>)`."""
_BINDS = re.compile(r": | = ")
_INDUCTION_LIST = re.compile(r"\((?:%[\w$.\-]+(?:, )?)+\) (?:=|in) \(")
"""`scf.parallel (%i, %j) = (` or `scf.forall (%i) in (`"""
_NOT_OPS = frozenset(("cond", "reducer", "default", "do", "else"))
_NESTING = re.compile(rf"{STRING}|[(\[{{]|[)\]}}]| : ")
_ANGLE = re.compile(r"<(?!=)|(?<!-)>(?!=)")
_ANGLED = re.compile(r"<[^<>]*>")
_ARGUMENT_TYPE = re.compile(r"(?<=%: )[!\w.]+(?:<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)?")
"""The type in `%: tensor<4x!tt.ptr<f32>>`."""
_RESOURCE_USE = re.compile(r"dense_resource<(?!__elided__>)([^<>]{1,999})>")
_RESOURCE_DEFINITION = re.compile(r'^ *(\S+): "0x', re.MULTILINE)
"""`weight_1: "0x0400…"`, in the section of resources at the end of a file."""
_MISSING_RESOURCES = "constants whose dense_resource is not in the text are not compared"
_MAX_TYPE_DEPTH = 8
_MAX_EXPANDED = 1 << 16
"""Bounds a line whose aliases are written out, since each level of them can multiply its length."""
_NO_SCOPES = Builder()
_AROUND = "{around}"
"""What a function uses of its module, and a block of its op. Without it, they could trade places unseen."""


class Mlir(Dialect):
    name = "mlir"
    suffixes = (".mlir", ".ttir", ".glir", ".ttgir", ".source")
    signature = (
        r"[#!]\w+ = (?:loc\(|#|affine_|!)|#loc\d* = "
        r'|"?(?:builtin\.)?module\b.*\{\s*$|"?(?:func|tt|llvm)\.func\b'
    )
    names = _NAMES
    is_paired_by_runs = True
    elisions = (
        (
            r'__elided__|opaque<"(?:elided_large_const|_)", "0xDEADBEEF">',
            "elided constants are not compared; record without --mlir-elide-elementsattrs-if-larger",
        ),
    )
    setting_pattern = r'NAME"? = "?([^\s",}]+)'
    boilerplate = ((re.compile(r"\barith\."), ""),)
    short_forms = SHORT_FORMS
    omissions = OMISSIONS

    def __init__(self) -> None:
        self._lines = Memo(self._read_line)
        self._plain_ops = Memo(lambda code: _read_alone(code)[0])
        self._other_ops = Memo(_read_alone)

    def _read_line(self, text: str) -> Line:
        if _DEBUG_ALIAS.match(text):
            return Line("")
        return read_line(self.clean(text))

    def parse(self, lines: Sequence[str]) -> Parsed:
        characters = sum(map(len, lines))
        self._lines.begin_text(characters)
        self._plain_ops.begin_text(characters)
        self._other_ops.begin_text(characters)
        read = list(map(self._lines.__getitem__, lines))
        parser = _Parser(lines, self._other_ops)
        start = 0
        for number, line, span in other_than_plain_ops(read):
            self._add_plain(parser, lines, read, slice(start, number))
            text = lines[number]
            if span > 1:
                text = text[: len(text) - len(text.lstrip())] + line.code
            parser.add(Statement(number, text, span=span), line)
            start = number + span
        self._add_plain(parser, lines, read, slice(start, len(lines)))
        return parser.builder.finish("damaged" if parser.builder.depth else "whole")

    def _add_plain(self, parser: _Parser, lines: Sequence[str], read: Sequence[Line], part: slice) -> None:
        if part.start < part.stop:
            ops = [self._plain_ops[line.code] if line.code else None for line in read[part]]
            parser.builder.add_plain(part.start, lines[part], ops)

    def is_surely_intact(self, content: str) -> bool:
        self._lines.begin_text(len(content))
        depth = 0
        for text in content.removeprefix("\ufeff").split("\n"):
            if "{" in text or "}" in text:
                line = self._lines[text]
                depth = max(0, depth - line.closes) + line.opens
        return not depth

    def has_last_part(self, content: str) -> bool:
        """Look for the locations. They are defined last, so a text cut among them closes every brace."""
        return set(_LOCATION_DEFINITION.findall(content)).issuperset(_LOCATION_ALIAS.findall(content))

    def setting(self, content: str, name: str) -> Setting | None:
        """Find an attribute of the module, also under the name that Triton 3.1 gave its dialect."""
        return super().setting(content, name) or super().setting(content, name.replace("ttg.", "triton_gpu."))

    def gpu_target(self, content: str) -> str | None:
        target = self.setting(content, "ttg.target")  # `cuda:90` or `hip:gfx942`
        if target is None:
            return None
        return target.value.replace("cuda:", "sm_").removeprefix("hip:")

    def left_out(self, content: str) -> list[str]:
        warnings = super().left_out(content)
        resources = set(_RESOURCE_USE.findall(content))
        if resources and not resources.issubset(_RESOURCE_DEFINITION.findall(content)):
            warnings.append(_MISSING_RESOURCES)
        return warnings

    def reconciled(self, parsed: Parsed, other: Parsed) -> Parsed:
        """Replace an alias by its definition, if either text has that definition written out in place."""
        definitions = _aliases(parsed)
        if not definitions:
            return parsed
        expanded = {name: _expand(text, definitions) for name, text in definitions.items()}
        if _aliases(other):
            in_place = _written_in_place(parsed, expanded.values()) | _written_in_place(
                other, expanded.values()
            )
            chosen = {name: definitions[name] for name, text in expanded.items() if text in in_place}
        else:  # It was printed without aliases, and may leave out the `#hal.target` of `#hal.target<…>` too.
            written = "\n".join(statement.text for statement in other.statements)
            has_any = any(text[max(0, text.find("<")) :] in written for text in expanded.values())
            chosen = definitions if has_any else {}
        if not chosen:
            return parsed
        texts = [statement.text for statement in parsed.statements]
        inlined = self.parse(
            ["" if text.partition(" ")[0] in chosen else _expand(text, chosen) for text in texts]
        )
        for statement, original in zip(inlined.statements, parsed.statements, strict=True):
            statement.line = original.line
            statement.span = original.span
            statement.text = original.text
        return inlined

    def clean(self, text: str) -> str:
        text = strip_pretty_locations(strip_comment(strip_locations(text), "//"))
        if "triton_" in text:
            text = text.replace("triton_gpu.", "ttg.").replace("triton_nvidia_gpu.", "ttng.")
        return text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield each name, and for one that the screen has shortened, the name that it stands for too."""
        for start, end, name in super().value_spans(text):
            yield start, end, name
            if long_name(name) != name:
                yield start, end, long_name(name)

    def spell(self, name: str, like: str) -> str:
        return spelled_like(name, like)

    def is_alias(self, name: str) -> bool:
        return name[0] in "#!{"

    def is_block(self, name: str) -> bool:
        return name == _AROUND

    def untyped(self, key: str) -> str:
        key = _ARGUMENT_TYPE.sub("", key)
        depth = 0
        for match in _NESTING.finditer(key):
            if match[0] == " : " and depth <= 0:
                return key[: match.start()] + _attributes_among_types(key[match.end() :])
            if match[0] in "([{":
                depth += 1
            elif match[0] in ")]}":
                depth -= 1
        return key

    def differ_only_in_layout(self, old_key: str, new_key: str) -> bool:
        return differ_only_in_layout(old_key, new_key)

    def locations(self, lines: Sequence[str]) -> Locations:
        return locations(lines)

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import MlirLexer

        return MlirLexer()


class _Parser:
    """Adds the statements whose reading depends on their place: headers, labels, aliases and braces."""

    def __init__(self, lines: Sequence[str], read_alone: Memo[tuple[Statement, int]]) -> None:
        self.builder = Builder()
        self._read_alone = read_alone
        self._lines = lines
        self._unit_depth = 0
        self._has_outermost_module = False
        self._latest_symbol: Symbol | None = None

    def add(self, statement: Statement, line: Line) -> None:
        builder = self.builder
        code = line.code
        # A brace that follows an op on its line, as in `return %x }`, closes only after that op.
        closes_first = code[0] == "}" or line.opens > 0
        if closes_first:
            self._close(line.closes)
        symbol = None
        if not builder.in_unit:
            symbol = symbol_at(self._lines, statement.line, code)
        latest = self._latest_symbol = symbol or self._latest_symbol
        if latest and latest.is_private and statement.line == latest.named_at:
            code = as_reference(code)
        results = self._fill_in(statement, code, symbol)
        self._tie_to_enclosing_op(statement, code, symbol)
        if symbol or (not builder.depth and ALIAS.match(code)):
            builder.begin_unit(symbol.name if symbol else statement.defs[0])
            self._unit_depth = builder.depth
        builder.add(statement, results if line.opens else None)
        for _ in range(line.opens - 1):
            builder.open_scope()
        if not closes_first:
            self._close(line.closes)
        if builder.in_unit and builder.depth <= self._unit_depth:
            builder.end_unit()

    def _fill_in(self, statement: Statement, code: str, symbol: Symbol | None) -> int:
        """Do what `_blank_names` does, from memory unless the statement's place changes its meaning."""
        if symbol is None:
            read, results = self._read_alone[code]
            if not any(map(self.builder.sees, read.defs[results:])):
                statement.key = read.key
                statement.op = read.op
                statement.defs = read.defs
                statement.uses = read.uses
                statement.detail = read.detail
                return results
        return _blank_names(self.builder, statement, code, symbol)

    def _close(self, braces: int) -> None:
        for _ in range(braces):
            self.builder.close_scope()

    def _tie_to_enclosing_op(self, statement: Statement, code: str, symbol: Symbol | None) -> None:
        """Make a function or a label use `_AROUND`, and a module or a generic op's region define it."""
        builder = self.builder
        if (symbol or code[0] == "^") and builder.knows(_AROUND):
            statement.uses = [*statement.uses, _AROUND]
        elif code[-1] == "{" and not symbol and (code.endswith("({") or not builder.in_unit):
            # The outermost module is left out, so that a function is the same with and without it.
            if self._has_outermost_module or builder.in_unit:
                statement.defs = [*statement.defs, _AROUND]
            self._has_outermost_module = True


def _read_alone(code: str) -> tuple[Statement, int]:
    """Read an op without its context, and count its results. It is shared, so copy it before placing it."""
    statement = Statement(0, code)
    results = _blank_names(_NO_SCOPES, statement, code, None)
    statement.key = intern(statement.key or "")
    return statement, results


def _blank_names(builder: Builder, statement: Statement, code: str, symbol: Symbol | None) -> int:
    """Fill in a statement's key, op, definitions and uses.

    Return how many of the definitions are results. The others are arguments of its region.
    """
    head = RESULTS.match(code) or ALIAS.match(code)
    body_start = head.end() if head else 0
    opens_region = code[-1] == "{"
    inductions = [match.span() for match in _INDUCTION_LIST.finditer(code)] if opens_region else []
    always_binds = code[0] == "^" or ".while(" in code or symbol is not None
    binds = always_binds or opens_region
    results: list[str] = []
    arguments: list[str] = []
    uses: list[str] = []
    if symbol and symbol.is_private:
        results.append(symbol.name)

    def is_argument(match: re.Match[str]) -> bool:
        if _BINDS.match(code, match.end()):
            # A value that is in sight cannot be defined again: `num_gangs(%n: i64) {` reads it.
            return always_binds or not builder.sees(match[1])
        return any(first < match.start() < last for first, last in inductions)

    def blank(match: re.Match[str]) -> str:
        name = match[1]
        if not name:
            return match[0]
        if symbol and name == symbol.name:
            return "@" if symbol.is_private else name
        start = match.start()
        if start < body_start or (not start and name[0] == "^"):
            results.append(name)
        elif binds and name[0] == "%" and is_argument(match):
            arguments.append(name)
        else:
            uses.append(name)
        return name[0]

    if binds or '"' in code:
        key = _NAMES.sub(blank, code)
    else:  # Splitting is much quicker than a replacement that calls back, and this is most lines.
        pieces = _UNQUOTED_NAMES.split(code)
        names = pieces[1::2]
        pieces[1::2] = [name[0] for name in names]
        key = "".join(pieces)
        defined = len(_UNQUOTED_NAMES.findall(code, 0, body_start)) if head else 0
        results = names[:defined]
        uses = names[defined:]
    if "%#0" in key and '"' not in key:
        key = key.replace("%#0", "%")  # An op that gains results does not change the users of its first.
    if "(#" in key:
        statement.detail = " ".join(_MNEMONIC.findall(key))
        key = _MNEMONIC.sub("", key)
    word = _OP.match(code, body_start)
    if word and code[0] not in "#!" and word[1] not in _NOT_OPS:
        statement.op = word[1]
    statement.key = key
    statement.defs = results + arguments
    statement.uses = uses
    return len(results)


def _aliases(parsed: Parsed) -> dict[str, str]:
    """Return the definition of each alias, by its name."""
    headers = (parsed.statements[unit.start].text for unit in parsed.units)
    return {alias[1]: text[alias.end() :].strip() for text in headers if (alias := ALIAS.match(text))}


def _written_in_place(parsed: Parsed, definitions: Iterable[str]) -> set[str]:
    """Find the attributes and types of these definitions' kinds that a text has in place of an alias.

    Each comes with the text's own aliases expanded, so it can be compared with a definition of another text.
    """
    kinds = {definition.partition("<")[0] + "<" for definition in definitions if "<" in definition}
    aliases = _aliases(parsed)
    texts = (statement.text for statement in parsed.statements)
    content = "\n".join(texts)
    in_place = set()
    for kind in kinds:
        for mention in re.finditer(f"{re.escape(kind)}(?=(.*))", content):
            line_start = content.rfind("\n", 0, mention.start()) + 1
            if not ALIAS.fullmatch(content, line_start, mention.start()):
                in_place.add(kind + _up_to_closing_angle(mention[1]))
    return {_expand(text, aliases) for text in in_place}


def _up_to_closing_angle(text: str) -> str:
    depth = 1
    for bracket in _ANGLE.finditer(text):
        depth += 1 if bracket[0] == "<" else -1
        if not depth:
            return text[: bracket.end()]
    return text


def _expand(text: str, definitions: Mapping[str, str]) -> str:
    for _ in range(_MAX_TYPE_DEPTH):
        longer = _NAMES.sub(lambda match: definitions.get(match[1], match[0]), text)
        if longer == text or len(longer) > _MAX_EXPANDED:
            break
        text = longer
    return text


def _attributes_among_types(types: str) -> str:
    """Keep only the attributes or the region that follow an op's types."""
    types = types.replace("->", "")
    for _ in range(_MAX_TYPE_DEPTH):
        types = _ANGLED.sub("", types)
    _, brace, rest = types.partition("{")
    return brace + rest
