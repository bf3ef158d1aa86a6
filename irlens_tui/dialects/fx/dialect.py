"""The text of PyTorch FX graphs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from irlens_tui.dialects.fx.comments import Tags, says_no_source, source_of, tags_of
from irlens_tui.dialects.fx.inputs import input_path, with_shared_inputs_named
from irlens_tui.dialects.fx.sizes import IN_TYPE, SIZE_SYMBOL, blank_size_symbols
from irlens_tui.ir.builder import NOISE, Builder
from irlens_tui.ir.dialect import Dialect, Locations
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import SINGLE_QUOTED, STRING, Memo
from irlens_tui.model.stack import Frame

if TYPE_CHECKING:
    from pygments.lexer import Lexer


_CONSTANTS = "PyTorch does not print constants such as _tensor_constant0, so their values are not compared"
# A pattern that starts with a literal is searched for many times as fast as a choice between several.
UNPRINTED_CONSTANTS = (
    (r"_(?:tensor_constant|frozen_param|param_constant|torchbind_obj|opaque_obj)\d", _CONSTANTS),
    (r"c_lifted_tensor_\d(?<!\wc_lifted_tensor_\d)", _CONSTANTS),
    (r"<InputKind\.CONSTANT_TENSOR", _CONSTANTS),
    (r": CONSTANT_TENSOR ", _CONSTANTS),
    (
        r"constant_args_idx ?[=:]",
        "a graph names a Triton kernel and its constexpr arguments only by number, so these are not compared",
    ),
)
_TAGGED = "  # tagged "
"""Puts a node's tags on its own line, so that a diff can show them."""
_QUOTED = f"{STRING}|{SINGLE_QUOTED}"
_COMMENT = re.compile(rf"{_QUOTED}|#")
_SEMICOLON = re.compile(rf"{_QUOTED}|;")
_LAST_USES = re.compile(r";\s+(?:\w+ = )+None$")
"""`;  x = y = None`"""
_CLASS = re.compile(r"(\s*)class ([^\s(]+)\(")
"""`class GraphModule(torch.nn.Module):`"""
_ASSIGNMENT = re.compile(rf"(\w+(?:, \w+)*,?)(?: ?: ({STRING}|[\w.\[\], ]+?))? = ")
"""`mm: "f32[4, 8]" = ` or `a, b = `"""
_DECLARATION = re.compile(rf"\b(\w+): {STRING}(?=;|$)")
"""An input that is declared in the body: `x: "f32[4]";`"""
_PARAMETER = re.compile(rf"(\*{{0,2}})(\w+)(?: ?: ?({STRING}|(?:[\w.]|\[[^\]]*\])+))?( ?= ?[^,]+)?")
"""`x: "f32[4]"`, `*args` or `n: int = 3`"""
_NAMES = re.compile(rf"{_QUOTED}|(?<![\w.])(self\.\w+|[A-Za-z_]\w*)\b[\w.]*")
"""`add_1` or `self.weight`, outside strings. The match takes in the `.ops.aten` after a name, to be quick."""
_KEYWORD_SIGN = re.compile(r" = |=(?!=)")
"""What follows the `dim` of `dim = 1`."""
_WORD = re.compile(r"\w+")
_STRIDES = re.compile(r'(?<=\])(?:\[[^\[\]]*\])?(?:[a-z]+(?::\d+)?)?(?="$)')
"""What follows the shape in `"f32[4, 8][8, 1]cuda:0"`."""
_TYPE = re.compile(rf"(?<=%): {STRING}")
_CALL = re.compile(r"([\w.%]+)\(")
_HAND_WRITTEN = re.compile(
    r"^[ \t]*(?:(?:for|while|if|try|with)\b.*:\s*$|def (?!forward\()|class \w+\(nn\.)", re.MULTILINE
)
"""What no printed graph has: control flow, a method besides `forward`, or `nn.Module` for short."""
_OPERATORS = {"[": "getitem"} | {f" {sign} ": f"operator{sign}" for sign in ("+", "-", "*", "/", "//", "@")}
_HEADINGS = ("Graph signature:", "def ")
_FLATTENS = "tree_flatten_spec("


class _Line(NamedTuple):
    text: str
    """Without noise or indentation."""
    is_plain: bool = False
    """It is one whole node, or noise that tags no node."""
    indent: int = 0
    node: _NodeText | None = None


class Fx(Dialect):
    name = "fx"
    signature = r"class \S+\((?:torch\.)?nn\.Module\):\s*$|def forward\(self\b|ExportedProgram:\s*$"
    input_op = "placeholder"
    is_paired_by_runs = True
    elisions = UNPRINTED_CONSTANTS
    boilerplate = (
        (re.compile(r"torch\.ops\.(?:aten\.)?"), ""),
        (re.compile(r"\.default(?=\()"), ""),
        (re.compile(r'(?<=\])\[[^\[\]]*\](?=[a-z]*(?::\d+)?")'), ""),
        (re.compile(r'(?<=\])(?:cpu|cuda|meta|xpu)(?::\d+)?(?=")'), ""),
        (re.compile(r"^ {4}(?= *\S)"), ""),
    )

    def __init__(self) -> None:
        self._lines = Memo(self._read_line)
        self._nodes = Memo(lambda text: [_NodeText(part) for part in _parts(text)])

    def _read_line(self, line: str) -> _Line:
        text = self.clean(line).strip()
        if not text:
            tags = tags_of(line)
            return _Line(text, is_plain=not (tags and tags.words))
        is_node = not (_CLASS.match(line) or text.startswith(_HEADINGS) or _DECLARATION.match(text))
        if (
            is_node
            and not text.endswith(("(", "["))
            and _FLATTENS not in text
            and len(self._nodes[text]) == 1
        ):
            return _Line(text, True, len(line) - len(line.lstrip()), self._nodes[text][0])
        return _Line(text)

    def parse(self, lines: Sequence[str]) -> Parsed:
        characters = sum(map(len, lines))
        self._lines.begin_text(characters)
        self._nodes.begin_text(characters)
        builder = Builder()
        class_indents: list[int] = []
        number = body_indent = 0
        tags = Tags()
        tagged: dict[int, Tags] = {}
        listed = _listed_modules(lines)
        read = list(map(self._lines.__getitem__, lines))
        while number < len(lines):
            line = lines[number]
            text = read[number].text
            span = 1
            if body_indent and not tags.words and (end := _end_of_plain(read, number, body_indent)) > number:
                nodes = (plain.node.read(builder) if plain.node else NOISE for plain in read[number:end])
                builder.add_plain(number, lines[number:end], nodes)
                span = end - number
            elif not text:
                builder.noise(number, line)
                tags = tags_of(line) or tags
            elif number < listed:
                builder.add(Statement(number, line, text))
            elif match := _CLASS.match(line):
                _begin_class(builder, class_indents, match, number, text)
            elif text.startswith("Graph signature:"):  # Its lines name the nodes of the outermost graph.
                builder.end_unit()
                while len(class_indents) > 1:
                    class_indents.pop()
                    builder.close_scope()
                builder.add(Statement(number, line, text))
                body_indent = 0
            elif text.startswith("def "):
                span = self._add_signature(builder, lines, number)
                body_indent = 0
                tags = Tags()
            elif _DECLARATION.match(text):
                for match in _DECLARATION.finditer(text):
                    _add_input(builder, number, match[0])
            else:
                body_indent = body_indent or len(line) - len(line.lstrip())
                span = self._add_nodes(builder, lines, number, text, body_indent)
                if tags.words:
                    tagged[number] = tags
            number += span
        parsed = builder.finish()
        blank_size_symbols(parsed)
        if tagged:
            self._apply_tags(parsed, tagged)
        return parsed

    def _apply_tags(self, parsed: Parsed, tags_by_line: Mapping[int, Tags]) -> None:
        """Make each node's tags a part of its key and of its text."""
        regions = {}
        for index, node in enumerate(parsed.statements):
            tags = tags_by_line.get(node.line)
            if tags is None or node.op == "output":
                continue
            node.key = f"{node.key}{_TAGGED}{tags.words}"
            node.text = f"{self.clean(node.text)}{_TAGGED}{tags.words}"
            if tags.region:
                node.text += f" in region {tags.region}"
                regions[index] = [f"{IN_TYPE}region {tags.region}"]
        parsed.use_undeclared(regions)

    def _add_nodes(
        self, builder: Builder, lines: Sequence[str], number: int, text: str, body_indent: int
    ) -> int:
        """Add the nodes that start on a line, whose clean `text` is given. Return their length in lines."""
        line = lines[number]
        span = 1
        if text.endswith(("(", "[")):
            line, span = self._joined(lines, number)
            text = self.clean(line).strip()
        parts = self._nodes[text]
        indent = line[: len(line) - len(line.lstrip())]
        for part in parts:
            shown = indent + part.text if len(parts) > 1 else line
            statement = part.statement(builder, number, shown, span)
            if len(indent) != body_indent:
                statement.key = f"{statement.key}\0indented {len(indent) - body_indent}"
            builder.add(statement)
        return span

    def name_for(self, opening: str) -> str:
        return "python" if _HAND_WRITTEN.search(opening) else self.name

    def reconciled(self, parsed: Parsed, other: Parsed) -> Parsed:
        return with_shared_inputs_named(parsed, other)

    def _add_signature(self, builder: Builder, lines: Sequence[str], number: int) -> int:
        """Add each input as a statement, so that their layout is noise. Return how many lines they take."""
        head, _, rest = self.clean(lines[number]).partition("(")
        last = number
        while not self.clean(lines[last]).endswith(":") and last + 1 < len(lines):
            last += 1
        ending = self.clean(lines[last]).rpartition(")")[2]
        builder.add(Statement(number, f"{head}(…){ending}", head.strip() + ending))
        for at in range(number, last + 1):
            text = rest if at == number else self.clean(lines[at])
            listed = text.rpartition(")")[0] if at == last else text
            inputs = [match[0] for match in _PARAMETER.finditer(listed) if match[0] != "self"]
            if leftover := _PARAMETER.sub("", listed).strip(", "):
                builder.add(Statement(at, listed, leftover))
            elif not inputs and at != number:
                builder.noise(at, lines[at])
            for parameter in inputs:
                _add_input(builder, at, parameter, len(head) - len(head.lstrip()) + 4)
        return last + 1 - number

    def _joined(self, lines: Sequence[str], number: int) -> tuple[str, int]:
        """Join a list that is written one item to a line. Return it, and how many lines it took."""
        last = number + 1
        while last < len(lines) and not lines[last].lstrip().startswith((")", "]")):
            last += 1
        items = [item for line in lines[number + 1 : last] if (item := self.clean(line).strip())]
        opening = self.clean(lines[number])
        listed = " ".join(items)
        if len(items) > 1 or opening.endswith("["):
            listed = listed.removesuffix(",")
        closing = lines[last].strip() if last < len(lines) else ""
        return opening + listed + closing, min(last + 1, len(lines)) - number

    def is_cut(self, last_line: str) -> bool:
        endings = ("return", ")", "]", "#", "Range constraints: {")
        return super().is_cut(last_line) or not last_line.startswith(endings)

    def clean(self, text: str) -> str:
        if "#" in text:
            if _TAGGED in text:
                return text
            text = text[: next((m.start() for m in _COMMENT.finditer(text) if m[0] == "#"), None)]
        text = text.rstrip()
        at = text.rfind(";")
        return text[:at] if at >= 0 and _LAST_USES.match(text, at) else text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        if match := _CLASS.match(text):
            yield match.start(2), match.end(2), f"self.{match[2]}"
            return
        target = _ASSIGNMENT.match(text, len(text) - len(text.lstrip()))
        for match in _NAMES.finditer(text):
            if not match[1]:
                for symbol in SIZE_SYMBOL.finditer(text, *match.span()):
                    yield symbol.start(), symbol.end(), IN_TYPE + symbol[0]
            elif not _KEYWORD_SIGN.match(text, match.end(1)) or (target and match.start() < target.end()):
                yield match.start(), match.end(1), match[1]

    def spell(self, name: str, like: str) -> str:
        return name if like.startswith("self.") else name.removeprefix("self.").removeprefix(IN_TYPE)

    def is_alias(self, name: str) -> bool:
        return name.startswith(IN_TYPE)

    def untyped(self, key: str) -> str:
        return _TYPE.sub("", key)

    def locations(self, lines: Sequence[str]) -> Locations:
        frames_by_line: dict[int, tuple[Frame, ...]] = {}
        frames: tuple[Frame, ...] = ()
        for number, line in enumerate(lines):
            text = line.strip()
            if source := source_of(line):
                frames = (source,)
            elif says_no_source(line) or text.startswith(("def ", "class ", "return ")):
                frames = ()
            elif frames and text and not text.startswith("#"):
                frames_by_line[number] = frames
        return frames_by_line

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import FxLexer

        return FxLexer()


def _end_of_plain(read: Sequence[_Line], start: int, body_indent: int) -> int:
    """Find the first line from `start` on that is not plain, or is indented unlike the body."""
    for number in range(start, len(read)):
        _, is_plain, indent, node = read[number]
        if not is_plain or (node and indent != body_indent):
            return number
    return len(read)


def _begin_class(builder: Builder, indents: list[int], header: re.Match[str], number: int, text: str) -> None:
    """Open a graph's class. A subgraph stands inside its parent. `indents` are those of the open classes."""
    margin, name = header.groups()
    while indents and indents[-1] >= len(margin):
        indents.pop()
        builder.close_scope()
    indents.append(len(margin))
    builder.begin_unit(name, is_entry=len(indents) == 1)
    builder.add(Statement(number, header.string, text.replace(name, "%", 1), defs=(f"self.{name}",)), 1)


def _listed_modules(lines: Sequence[str]) -> int:
    """Count the lines that `print(gm)` spent on the submodules, above the code."""
    if not lines or not lines[0].rstrip().endswith("(") or " " in lines[0].strip():
        return 0
    return next((number for number, line in enumerate(lines) if line.startswith("def ")), 0)


def _parts(text: str) -> list[str]:
    """Split a line at its semicolons. Dynamo writes an op in place, then names it: `a += b;  iadd = a`."""
    if ";" not in text:
        return [text]
    cuts = [match.start() for match in _SEMICOLON.finditer(text) if match[0] == ";"]
    parts = (text[start + 1 : end].strip() for start, end in pairwise([-1, *cuts, len(text)]))
    return list(filter(None, parts)) or [text]


def _split_type(annotation: str | None) -> tuple[str, str]:
    """Split a type into the part for the key, and the strides and device that only some dumps print."""
    if not annotation:
        return "", ""
    at = annotation.find("]") + 1
    strides = _STRIDES.match(annotation, at) if at else None
    return (f': {annotation[:at]}"', strides[0]) if strides else (f": {annotation}", "")


def _add_input(builder: Builder, number: int, text: str, indent: int = 8) -> None:
    match = _PARAMETER.match(text)
    assert match is not None
    stars, name, annotation, default = match.groups("")
    typed, detail = _split_type(annotation)
    key = f"{stars}%{typed}{default}{input_path(name)}"
    builder.add(Statement(number, " " * indent + text, key, "placeholder", (name,), (), detail))


class _NodeText:
    """Reads the text of one node. The next graph has most of them again, so it keeps what it has read."""

    __slots__ = ("_body", "_names", "_readings", "_starts", "_target", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._target = _ASSIGNMENT.match(text)
        self._body = body = text[self._target.end() :] if self._target else text
        mentions = [
            match
            for match in _NAMES.finditer(body)
            if match[1] and not _KEYWORD_SIGN.match(body, match.end(1))
        ]
        self._names = [match[1] for match in mentions]
        self._starts = [match.start() for match in mentions]
        self._readings: dict[tuple[str, ...], Statement] = {}
        """By the names that were values at the node. Any other, such as `torch`, stays in the key."""

    def statement(self, builder: Builder, number: int, line: str, span: int) -> Statement:
        if self._only_orders_inputs(builder):
            return _NodeText(self.text.replace(" = ", " <- ", 1)).statement(builder, number, line, span)
        read = self.read(builder)
        return Statement(number, line, read.key, read.op, read.defs, read.uses, read.detail, span)

    def read(self, builder: Builder) -> Statement:
        """Read the node as the next one of a graph. The result is shared, so copy it before placing it."""
        known = builder.known_of(self._names)
        return self._readings.get(known) or self._readings.setdefault(known, self._read(known))

    def _only_orders_inputs(self, builder: Builder) -> bool:
        """Say whether the node only gives the order of inputs that were declared above."""
        if self._target is None or _FLATTENS not in self.text:
            return False
        return all(map(builder.knows, _WORD.findall(self._target[1])))

    def _read(self, known: tuple[str, ...]) -> Statement:
        body = self._body
        values = set(known)
        uses = []
        pieces = []
        end = 0
        for name, start in zip(self._names, self._starts, strict=True):
            if name in values or name.startswith("self."):
                uses.append(name)
                pieces.append(body[end:start])
                end = start + len(name)
        blanked = "%".join([*pieces, body[end:]])
        if self._target is None:
            return Statement(
                0, self.text, blanked, "output" if self.text.startswith("return") else "", (), uses
            )
        defs = _WORD.findall(self._target[1])
        typed, detail = _split_type(self._target[2])
        owner = "self." if body.startswith("self.") else ""
        key = f"{', '.join('%' * len(defs))}{typed} = {owner}{blanked}"
        return Statement(0, self.text, key, _op(blanked, body), defs, uses, detail)


def _op(blanked: str, body: str) -> str:
    if call := _CALL.match(blanked):
        if call[1] == "%":
            return "call_module"
        return target_op(call[1].removeprefix("%"))
    if body.startswith("self."):
        return "get_attr"
    return next((name for sign, name in _OPERATORS.items() if blanked.startswith(sign, 1)), "")


@lru_cache(maxsize=1024)
def target_op(target: str) -> str:
    """Shorten a target: `torch.ops.aten.add.Tensor` is `add`, and `torch.ops.demo.quant.default`
    `demo.quant`.
    """
    parts = target.split(".")
    if parts[:2] != ["torch", "ops"]:
        return target
    return parts[3] if parts[2:3] == ["aten"] and len(parts) > 3 else ".".join(parts[2:4])
