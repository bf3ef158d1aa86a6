"""MLIR as a `Dialect`: reads its text into statements, and answers the diff's questions about them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from irlens_tui.dialects.mlir.aliases import (
    MAX_TYPE_DEPTH,
    alias_definitions,
    expand_aliases,
    kinds_of,
    written_in_place,
)
from irlens_tui.dialects.mlir.lines import Line, read_line, unwrapped
from irlens_tui.dialects.mlir.locations import locations, strip_locations, strip_pretty_locations
from irlens_tui.dialects.mlir.parser import AROUND, NAMES, Parser, read_without_context
from irlens_tui.dialects.mlir.plain_ops import PlainOps
from irlens_tui.dialects.mlir.short_forms import (
    OMISSIONS,
    SHORT_FORMS,
    differ_only_in_layout,
    long_name,
    spelled_like,
)
from irlens_tui.ir.definitions import QUOTED_ON_ONE_LINE, ModuleSyntax
from irlens_tui.ir.dialect import Dialect, Locations, Setting
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import STRING, Memo, strip_comment

if TYPE_CHECKING:
    from pygments.lexer import Lexer


_DEBUG_ALIAS = re.compile(r"#\w+ += (?:loc\(|#llvm\.di_)")
_LOCATION_ALIAS = re.compile(r"#loc\d*")
_LOCATION_DEFINITION = re.compile(r"^#loc\d*", re.MULTILINE)
_NESTING = re.compile(rf"{STRING}|[(\[{{]|[)\]}}]| : ")
_ANGLED = re.compile(r"<[^<>]*>")
_ARGUMENT_TYPE = re.compile(r"(?<=%: )[!\w.]+(?:<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)?")
"""The type in `%: tensor<4x!tt.ptr<f32>>`."""
_CARRIED_TYPES = re.compile(r"(iter_args\([^()]*\)) -> ")
"""What stands before the types in `scf.for % = % to % step % iter_args(% = %) -> (tensor<4xf32>)`."""
_RESOURCE_USE = re.compile(r"dense_resource<(?!__elided__>)([^<>]{1,999})>")
_RESOURCE_DEFINITION = re.compile(r'^ *(\S+): "0x', re.MULTILINE)
"""`weight_1: "0x0400…"`, in the section of resources at the end of a file."""
_ALIAS_USE = r"(?!loc\d*\b)[A-Za-z_]\w*(?![\w.<])"
_SYMBOL = rf"(?:[\w$.]+|{QUOTED_ON_ONE_LINE})"
_MODULE_SYNTAX = ModuleSyntax(
    definition=re.compile(
        r"\n(?:([#!][A-Za-z_]\w*) = .*"
        # These ops use no value from outside. Each ends on the first line that is indented like its start.
        rf"|  (?:\w+\.(?:func|executable|module)|module) (?:\w+ )*(@{_SYMBOL}).*\{{"
        r"(?:\n(?:   |  \^).*|\n(?=\n))*\n  \}(?!.*\{\n).*)"
    ),
    outer_names=(("@", _SYMBOL), ("#", _ALIAS_USE), ("!", _ALIAS_USE)),
)
_CLOSING_LINE = re.compile(r"\n *\}")
_MISSING_RESOURCES = "constants whose dense_resource is not in the text are not compared"


class Mlir(Dialect):
    name = "mlir"
    suffixes = (".mlir", ".ttir", ".glir", ".ttgir", ".source")
    signature = (
        r"[#!]\w+ = (?:loc\(|#|affine_|!)|#loc\d* = "
        r'|"?(?:builtin\.)?module\b.*\{\s*$|"?(?:func|tt|llvm)\.func\b'
    )
    names = NAMES
    module_syntax = _MODULE_SYNTAX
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
        self._plain_ops = PlainOps(self._read_line)
        self._other_ops = Memo(read_without_context)

    def _read_line(self, text: str) -> Line:
        if _DEBUG_ALIAS.match(text):
            return Line("")
        return read_line(self.clean(text))

    def parse(self, lines: Sequence[str]) -> Parsed:
        characters = sum(map(len, lines))
        self._lines.begin_text(characters)
        self._other_ops.begin_text(characters)
        ops = self._plain_ops.read(lines, characters)
        others = [number for number, op in enumerate(ops) if op is None]
        plain = cast(list[Statement], ops)  # The others are passed over.
        parser = Parser(lines, self._other_ops)
        start = 0
        for number, line, span in unwrapped(lines, others, self._lines):
            if start < number:
                parser.builder.add_plain(start, lines[start:number], plain[start:number])
            text = lines[number]
            if span > 1:
                text = text[: len(text) - len(text.lstrip())] + line.code
            parser.add(Statement(number, text, span=span), line)
            start = number + span
        parser.builder.add_plain(start, lines[start:], plain[start:])
        return parser.builder.finish("damaged" if parser.builder.depth else "whole")

    def is_surely_intact(self, content: str) -> bool:
        """Look for one op as the printer writes it: each region ends on a line of its own, the op's last."""
        return (
            content.count("\n}") == 1
            and content.rfind("{\n") < content.rfind("\n}")
            and content.count("{\n") == len(_CLOSING_LINE.findall(content))
            and content.count("{") == content.count("}")
        )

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
        definitions = alias_definitions(parsed)
        if not definitions:
            return parsed
        expanded = {name: expand_aliases(text, definitions) for name, text in definitions.items()}
        if alias_definitions(other):
            kinds = kinds_of(expanded.values())
            in_place = written_in_place(parsed, kinds) | written_in_place(other, kinds)
            chosen = {name: definitions[name] for name, text in expanded.items() if text in in_place}
        else:  # It was printed without aliases, and may leave out the `#hal.target` of `#hal.target<…>` too.
            written = "\n".join(statement.text for statement in other.statements)
            has_any = any(text[max(0, text.find("<")) :] in written for text in expanded.values())
            chosen = definitions if has_any else {}
        if not chosen:
            return parsed
        texts = [statement.text for statement in parsed.statements]
        inlined = self.parse(
            ["" if text.partition(" ")[0] in chosen else expand_aliases(text, chosen) for text in texts]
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
        return name == AROUND

    def untyped(self, key: str) -> str:
        key = _ARGUMENT_TYPE.sub("", key)
        key = _CARRIED_TYPES.sub(r"\1 : ", key)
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


def _attributes_among_types(types: str) -> str:
    """Keep only the attributes or the region that follow an op's types."""
    types = types.replace("->", "")
    for _ in range(MAX_TYPE_DEPTH):
        types = _ANGLED.sub("", types)
    _, brace, rest = types.partition("{")
    return brace + rest
