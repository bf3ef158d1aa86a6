"""XLA's HLO text, with or without `%`."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from sys import intern
from typing import TYPE_CHECKING

from irlens_tui.dialects.base import STRING, Dialect, Locations, closing_parenthesis, strip_comment
from irlens_tui.dialects.hlo_metadata import FrameTables, LazyLocations, op_name, split_metadata
from irlens_tui.dialects.hlo_outline import Outliner, units_of_lines
from irlens_tui.dialects.memo import Memo
from irlens_tui.dialects.outline import Outline
from irlens_tui.dialects.parsed import Builder, Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_INSTRUCTION = re.compile(r"\s*(ROOT )?%?([\w.\-]+) = ([^ ]*(?: .*?)??) ([a-z][\w\-]*)\((?:([^()\[/#]*)\))?")
"""The last group is the operands, in the usual case that they are names and nothing else."""
_HEADER = re.compile(r"(ENTRY )?%?([\w.\-]+) (\(.* )?\{\s*$")
_MODULE_NUMBER = re.compile(r"^(HloModule [^ ,]{1,999}?)(?:\.\d+)+(?=,|$)")
_TABLE = re.compile(r'\d+ ["{]|(?:FileNames|FunctionNames|FileLocations|StackFrames)\s*$')
_INDEX_COMMENT = re.compile(r"/\*index=\d+\*/")
_PARAMETER_NAME = re.compile(r"(?<![\w.\-])[\w.\-]+: ")
_OPERAND = re.compile(r"(?<![^ ,/])%?([A-Za-z_][\w.\-]*)(#[\d#]+)?(?=,|$)")
_CALLS = r"calls|to_apply|condition|body|select|scatter|\w+_computations?"
_REFERENCE = re.compile(rf"{STRING}|(?<=, )({_CALLS}|control-predecessors)=(\{{[^{{}}]*\}}|%?[\w.\-]+)")
_STRING = re.compile(STRING)
_NAME = re.compile(r"%?([\w.\-]+)")
_TOKEN = re.compile(rf"{STRING}|(?<![\w.\-])%?([A-Za-z_][\w.\-]*)(?![\w.\-(\[=])")
_SHAPE = re.compile(r"\b[a-z]\w*\[[^\[\]]*\](?:\{[^{}]*\})?")
_ENTRY_SIGNATURE = re.compile(r"entry_computation_layout=\{([^>]*->.*?)\}(?:, \w+=|\s*$)")
_LAYOUT = re.compile(r"\{[^{}]*\}|/\*index=\d+\*/")
_ATTRIBUTE_OR_BRACKET = re.compile(
    rf"{STRING}|(?P<opening>[(\[{{])|(?P<closing>[)\]}}])|, (?!device_ids=)(?P<name>[\w\-]+)="
)
"""`, sharding=`. But `device_ids` is a part of `replica_groups`."""
_ENDING_COLUMNS = 16
_CONFIG = ", backend_config="
_DECODER = json.JSONDecoder(parse_float=lambda digits: f"\0{digits}")
_COMPUTATION = "@"
"""Starts a computation's name, since an instruction may have the same one."""


class Hlo(Dialect):
    name = "hlo"
    suffixes = (".hlo",)
    signature = r"HloModule |(?:ENTRY )?%[\w.\-]+ \(.*\{\s*$|ENTRY [\w.\-]+ \{"
    elisions = (
        ("{...}", "constants printed as {...} are not compared; record with --xla_dump_large_constants"),
        ("<mosaic_body>", "kernels whose body is written as <mosaic_body> are not compared"),
    )
    boilerplate = (
        (re.compile(r", backend_config=\{.*"), ""),
        # Only the default order: any other layout, or a memory space, is worth seeing.
        (re.compile(r"(?<=\])\{(?:(?:(?:(?:(?:4,)?3,)?2,)?1,)?0)?(?::T[\d(),]*)?\}"), ""),
    )

    def __init__(self) -> None:
        self._attributes = _Attributes()
        self._lines = Memo(self._read_line)
        self._outliner = Outliner(self._lines.__getitem__)

    def _begin_text(self, characters: int) -> None:
        self._lines.begin_text(characters)
        self._attributes = _Attributes()

    def _read_line(self, line: str) -> Statement:
        """All that a line says by itself. The result is shared, so it is copied before it is placed."""
        if match := _INSTRUCTION.match(line):
            return _instruction(line, match, self._attributes)
        if not line.strip() or _TABLE.match(line) or line.lstrip().startswith("//"):
            return Statement(0, line)
        if match := _HEADER.match(line):
            entry, name, signature = match.groups("")
            echo = _PARAMETER_NAME.sub("", _INDEX_COMMENT.sub("", signature))
            return Statement(0, line, f"{entry}% {{", defs=(_COMPUTATION + name,), echo=echo)
        return Statement(0, line, _MODULE_NUMBER.sub(r"\1", self.clean(line).strip()))

    def outline(self, content: str) -> Outline | None:
        self._begin_text(len(content))
        return self._outliner.outline(content)

    def units_of_lines(self, content: str, lines: Iterable[str]) -> list[str] | None:
        return units_of_lines(content, lines) if self.is_surely_intact(content) else None

    def is_surely_intact(self, content: str) -> bool:
        ending = content[-_ENDING_COLUMNS:].rstrip("\n")
        if not ending.endswith("\n}"):
            return False
        end = content.rfind("\n}")
        last = content[content.rfind("\n", 0, end) + 1 : end]
        return _INSTRUCTION.match(last) is not None and not last.endswith(("{", "{\r"))

    def parse(self, lines: Sequence[str]) -> Parsed:
        self._begin_text(sum(map(len, lines)))
        builder, known = Builder(), self._lines
        has_entry = False
        for number, line, span in _joined(lines):
            read = known[line]
            if not span or read.key is None:
                builder.noise(number, line)
                continue
            statement = Statement(number, read.text, read.key, read.op, read.defs, read.uses, read.echo, span)
            if read.op:
                builder.add(statement)
            elif read.defs:
                is_entry = read.key.startswith("ENTRY ")
                has_entry |= is_entry
                builder.close_scope()
                builder.begin_unit(read.defs[0].removeprefix(_COMPUTATION), is_entry)
                builder.add(statement, 1)
            else:
                builder.add(statement)
                if line.startswith("}"):
                    builder.close_scope()
                    builder.end_unit()
        is_open = builder.depth > 0
        parsed = builder.finish()
        if has_entry and not is_open:
            return parsed
        if not any(statement.op for statement in parsed.statements) or _ends_in_mid_line(parsed.statements):
            parsed.ending = "damaged"
        elif is_open or not _ends_in_unmarked_entry(parsed):
            parsed.ending = "partial"
        else:
            parsed.units[-1] = parsed.units[-1]._replace(is_entry=True)
            parsed.statements[parsed.units[-1].start].key = "ENTRY % {"
        return parsed

    def is_cut(self, last_line: str) -> bool:
        """HLO may be cut at a line end and still be compared, so any doubt about the line is damage."""
        return not last_line.startswith(("}", "//")) and not last_line.endswith("}")

    def clean(self, text: str) -> str:
        text = _INDEX_COMMENT.sub("", split_metadata(text)[0]).rstrip()
        if text.startswith("}"):
            return strip_comment(text, "//")
        return _PARAMETER_NAME.sub("", text) if _HEADER.match(text) else text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        callees = [m.span(2) for m in _REFERENCE.finditer(text) if m[1] and m[1] != "control-predecessors"]
        is_header = _HEADER.match(text) is not None
        for match in _TOKEN.finditer(text):
            if match[1]:
                called = is_header or any(start <= match.start() < end for start, end in callees)
                yield match.start(), match.end(), _COMPUTATION + match[1] if called else match[1]

    def spell(self, name: str, like: str) -> str:
        sigil = "%" if like.startswith("%") else ""
        return sigil + name.removeprefix(_COMPUTATION)

    def untyped(self, key: str) -> str:
        return _SHAPE.sub("", key)

    def attributes(self, key: str) -> Mapping[str, str]:
        found, name, start, depth = {}, "", 0, 0
        for token in _ATTRIBUTE_OR_BRACKET.finditer(key):
            if token["opening"]:
                depth += 1
            elif token["closing"]:
                depth -= 1
            elif token["name"] and not depth:
                found[name] = key[start : token.start()]
                name, start = token["name"], token.end()
        return found | {name: key[start:]}

    def locations(self, lines: Sequence[str]) -> Locations:
        statements = [""] * len(lines)
        for number, line, _ in _joined(lines):
            known = self._lines.get(line)
            statements[number] = known.text if known else line  # So that this holds no second copy.
        return LazyLocations(FrameTables(lines), statements)

    def remarks(self, text: str) -> Mapping[str, str]:
        name = op_name(split_metadata(text)[1])
        return {} if name is None else {"op_name": name}

    def originals(self, old: Parsed, new: Parsed, statement: int) -> list[int]:
        from irlens_tui.dialects.hlo_fusions import originals

        return originals(old, new, statement)

    def heritage(self, statement: Statement) -> Hashable | None:
        metadata = split_metadata(statement.text)[1]
        return (statement.op.removesuffix("-start"), metadata) if metadata else None

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import HloLexer

        return HloLexer()


class _Attributes:
    """What follows the operands, as a key and the names it refers to. Most instructions repeat them."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[str, list[str]]] = {}
        self._as_written: dict[str, tuple[str, list[str]]] = {}
        self._configs: dict[str, str] = {}

    def read(self, written: str) -> tuple[str, list[str]]:
        known = self._as_written.get(written)
        if known is None:
            known = self._as_written[written] = self._read_bare(split_metadata(written)[0].rstrip())
        return known

    def _read_bare(self, text: str) -> tuple[str, list[str]]:
        known = self._seen.get(text)
        if known is None:
            head, marker, config = text.partition(_CONFIG)
            if marker and config not in self._configs:
                self._configs[config] = _sorted_json(config)
            names: list[str] = []

            def blank(match: re.Match[str]) -> str:
                if not match[1]:
                    return match[0]
                prefix = "" if match[1] == "control-predecessors" else _COMPUTATION
                names.extend(prefix + name for name in _NAME.findall(match[2]))
                return f"{match[1]}={_NAME.sub('%', match[2])}"

            key = _REFERENCE.sub(blank, _INDEX_COMMENT.sub("", head))
            if marker:
                tail = self._configs[config]
                key += marker + (_REFERENCE.sub(blank, tail) if "=" in tail else tail)
            known = self._seen[text] = (key, names)
        return known


def _sorted_json(text: str) -> str:
    """The same keys come in different orders in different files."""
    try:
        value, end = _DECODER.raw_decode(text)
        return json.dumps(value, sort_keys=True) + text[end:]
    except (ValueError, RecursionError):
        return text  # MLIR-style or opaque: compared as it is


def _joined(lines: Sequence[str]) -> Iterator[tuple[int, str, int]]:
    """Each statement's first line, text and length in lines: a Pallas call's attributes hold newlines.

    The lines of an instruction that the text ends in come one by one, with a length of 0.
    """
    end = 0
    for number, line in enumerate(lines):
        if number < end:
            continue
        if line.endswith(("{", "{\r")) and _INSTRUCTION.match(line):
            end, depth = number + 1, _open_braces(line)
            while depth > 0 and end < len(lines) and not _INSTRUCTION.match(lines[end]):
                end, depth = end + 1, depth + _open_braces(lines[end])
            if depth <= 0:
                yield number, line.rstrip() + "".join(map(str.strip, lines[number + 1 : end])), end - number
            else:
                yield from ((at, lines[at], int(end < len(lines))) for at in range(number, end))
        else:
            yield number, line, 1


def _open_braces(line: str) -> int:
    bare = _STRING.sub("", line)
    return bare.count("{") - bare.count("}")


def _instruction(line: str, match: re.Match[str], attributes: _Attributes) -> Statement:
    root, name, shape, op, plain = match.groups()
    if "/*" in shape:
        shape = _INDEX_COMMENT.sub("", shape)
    uses: list[str] = []
    echo, end = "", match.end()
    if op in ("constant", "parameter") or plain == "":
        operands = "" if plain is None else f"{plain})"
    elif plain:
        uses = plain.replace("%", "").split(", ")
        operands = "%, " * (len(uses) - 1) + "%)"
    elif (closing := closing_parenthesis(line, end)) >= 0:
        uses, operands, echo = _annotated_operands(line[end:closing])
        end = closing + 1
    else:
        operands = ""
    rest, references = attributes.read(line[end:])
    key = intern(f"{root or ''}% = {shape} {op}({operands}{rest}")
    return Statement(0, line, key, intern(op), (intern(name),), (*map(intern, uses), *references), echo)


def _annotated_operands(listed: str) -> tuple[list[str], str, str]:
    """Names, key and echo of operands that come with comments, shapes or tuple indexes."""
    listed = _INDEX_COMMENT.sub("", listed)
    names, blanked = [found[1] for found in _OPERAND.finditer(listed)], _OPERAND.sub(r"%\2", listed)
    if "[" in listed:  # each operand's shape is written before it
        return names, ", ".join(re.findall(r"%[\d#]*", blanked)) + ")", blanked
    return names, f"{blanked})", ""


def _ends_in_unmarked_entry(parsed: Parsed) -> bool:
    """Without `ENTRY`, XLA takes the last computation. If the header promises another one, it is cut."""
    if not parsed.units:
        return False
    promised = _ENTRY_SIGNATURE.search(next(s.text for s in parsed.statements if s.key is not None))
    if promised is None:
        return True
    last = parsed.units[-1]
    instructions = [m for s in parsed.statements[last.start : last.end] if (m := _INSTRUCTION.match(s.text))]
    if not instructions:
        return False
    root = next((match for match in instructions if match[1]), instructions[-1])
    parameters = [match for match in instructions if match[4] == "parameter"]
    parameters.sort(key=lambda match: (match[5] or "").zfill(9))
    signature = f"({', '.join(match[3] for match in parameters)})->{root[3]}"
    return _LAYOUT.sub("", signature) == _LAYOUT.sub("", promised[1])


def _ends_in_mid_line(statements: Sequence[Statement]) -> bool:
    """As far as the text itself shows it. A file's missing final newline is judged by its reader."""
    final = next((s for s in reversed(statements) if s.text.strip()), Statement(0, ""))
    last = final.text
    if _HEADER.match(last) or last.startswith("}"):
        return False
    bare = _STRING.sub("", last)
    if final.key is None and not _TABLE.match(last) and last.strip():  # a comment, or part of an instruction
        return '"' in bare
    unbalanced = '"' in bare or any(bare.count(a) != bare.count(b) for a, b in ("()", "[]", "{}"))
    return unbalanced or not (_INSTRUCTION.match(last) or _TABLE.match(last) or last.startswith("HloModule"))
