"""The lines of HLO text, and what an instruction says by itself."""

import json
import re
from collections.abc import Iterator, Sequence
from sys import intern

from irlens_tui.dialects.hlo.metadata import split_metadata
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import STRING, closing_parenthesis, without_strings

INSTRUCTION = re.compile(
    r"\s*(?P<root>ROOT )?%?(?P<name>[\w.\-]+) = (?P<shape>[^ ]*(?: .*?)??) (?P<op>[a-z][\w\-]*)"
    r"\((?:(?P<operands>[^()\[/#]*)\))?"
)
"""`ROOT %add.3 = f32[4]{0} add(%a, %b)`. It has the operands only if they are names and nothing else."""
DEFINED_NAME = re.compile(r"\n +(?:ROOT )?%?([\w.\-]+) = ")
"""Finds the name of each instruction in a whole text."""
HEADER = re.compile(r"(ENTRY )?%?([\w.\-]+) (\(.* )?\{\s*$")
"""`ENTRY %main.5 (a: f32[4]) -> f32[] {`"""
TABLE = re.compile(r'\d+ ["{]|(?:FileNames|FunctionNames|FileLocations|StackFrames)\s*$')
"""The title or a row of a stack table: `FileNames`, `1 "m.py"`."""
INDEX_COMMENT = re.compile(r"/\*index=\d+\*/")
_OPERAND = re.compile(r"(?<![^ ,/])%?([A-Za-z_][\w.\-]*)(#[\d#]+)?(?=,|$)")
"""`%add.3`, or `%while.8#1` for an element of a tuple."""
_CALLS = r"calls|to_apply|condition|body|select|scatter|\w+_computations?"
REFERENCE = re.compile(rf"{STRING}|(?<=, )({_CALLS}|control-predecessors)=(\{{[^{{}}]*\}}|%?[\w.\-]+)")
"""`, calls=%fused.2` or `, control-predecessors={%a, %b}`"""
_NAME = re.compile(r"%?([\w.\-]+)")
_CONFIG = ", backend_config="
_DECODER = json.JSONDecoder(parse_float=lambda digits: f"\0{digits}")
COMPUTATION = "@"
"""Starts a computation's name, since an instruction may have the same one."""


class Attributes:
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
                prefix = "" if match[1] == "control-predecessors" else COMPUTATION
                names.extend(prefix + name for name in _NAME.findall(match[2]))
                return f"{match[1]}={_NAME.sub('%', match[2])}"

            key = REFERENCE.sub(blank, INDEX_COMMENT.sub("", head))
            if marker:
                tail = self._configs[config]
                key += marker + (REFERENCE.sub(blank, tail) if "=" in tail else tail)
            known = self._seen[text] = (key, names)
        return known


def _sorted_json(text: str) -> str:
    """Sort the keys of a backend's config, which come in different orders in different files."""
    try:
        value, end = _DECODER.raw_decode(text)
        return json.dumps(value, sort_keys=True) + text[end:]
    except (ValueError, RecursionError):
        return text  # MLIR-style or opaque: compared as it is


def joined_lines(lines: Sequence[str]) -> Iterator[tuple[int, str, int]]:
    """Yield each statement's first line, text and length in lines. A Pallas call's attributes hold newlines.

    The lines of an instruction that the text ends in come one by one, with a length of 0.
    """
    end = 0
    for number, line in enumerate(lines):
        if number < end:
            continue
        if line.endswith(("{", "{\r")) and INSTRUCTION.match(line):
            end = number + 1
            depth = _open_braces(line)
            while depth > 0 and end < len(lines) and not INSTRUCTION.match(lines[end]):
                depth += _open_braces(lines[end])
                end += 1
            if depth <= 0:
                yield number, line.rstrip() + "".join(map(str.strip, lines[number + 1 : end])), end - number
            else:
                yield from ((at, lines[at], int(end < len(lines))) for at in range(number, end))
        else:
            yield number, line, 1


def _open_braces(line: str) -> int:
    bare = without_strings(line)
    return bare.count("{") - bare.count("}")


def read_instruction(line: str, match: re.Match[str], attributes: Attributes) -> Statement:
    root, name, shape, op, plain = match.groups()
    if "/*" in shape:
        shape = INDEX_COMMENT.sub("", shape)
    uses: list[str] = []
    detail = ""
    end = match.end()
    if op in ("constant", "parameter") or plain == "":
        operands = "" if plain is None else f"{plain})"
    elif plain:
        uses = plain.replace("%", "").split(", ")
        operands = "%, " * (len(uses) - 1) + "%)"
    elif (closing := closing_parenthesis(line, end)) >= 0:
        uses, operands, detail = _annotated_operands(line[end:closing])
        end = closing + 1
    else:
        operands = ""
    rest, references = attributes.read(line[end:])
    key = intern(f"{root or ''}% = {shape} {op}({operands}{rest}")
    return Statement(0, line, key, intern(op), (intern(name),), (*map(intern, uses), *references), detail)


def _annotated_operands(listed: str) -> tuple[list[str], str, str]:
    """Return the names, key and detail of operands that come with comments, shapes or tuple indexes."""
    listed = INDEX_COMMENT.sub("", listed)
    names = [operand[1] for operand in _OPERAND.finditer(listed)]
    blanked = _OPERAND.sub(r"%\2", listed)
    if "[" in listed:  # each operand's shape is written before it
        return names, ", ".join(re.findall(r"%[\d#]*", blanked)) + ")", blanked
    return names, f"{blanked})", ""
