"""LLVM IR."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import count
from sys import intern
from typing import TYPE_CHECKING

from irlens_tui.dialects.llvm.metadata import DEBUG_NODE, METADATA, without_debug_metadata
from irlens_tui.ir.builder import NOISE, Builder
from irlens_tui.ir.definitions import QUOTED_ON_ONE_LINE, ModuleSyntax
from irlens_tui.ir.dialect import MAX_INLINE_DEPTH, Dialect, Locations
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import STRING, Memo, strip_comment
from irlens_tui.model.conditions import Conditions
from irlens_tui.model.stack import Frame

if TYPE_CHECKING:
    from pygments.lexer import Lexer


_COMPILER = re.compile(r'= !\{!"[\w ]{0,40}?(clang|flang|rustc) version (\d[\w.]*)')
"""`!8 = !{!"Debian clang version 14.0.6"}`"""
_TRIPLE = re.compile(r'target triple = "([^"\n]+)"')
_CPU = re.compile(r'"target-cpu"="([^"\n]+)"')
_NAMES = re.compile(rf"([%@][\w$.\-]+|[%@]{STRING}|[#!]\d+)|{STRING}")
"""`%5`, `@f`, an attribute group `#0` or metadata `!7`, outside strings."""
_UNQUOTED_NAMES = re.compile(r"([%@#!](?:(?<=[%@])[A-Za-z0-9_$.\-]+|[0-9]+))")
"""The same names in ASCII. A pattern that starts with one set of characters is found twice as fast."""
_INDENTED_TOP_LEVEL = (" define ", " attributes #", " !")
_DEBUG_ATTACHMENT = re.compile(r",? !dbg (!\d+)")
_SOURCE_ATTACHMENT = re.compile(r", !(?:dbg|srcloc|DIAssignID) !\d+")
_FUNCTION_ATTACHMENT = re.compile(r" !dbg !\d+")
_DEBUG_LINE = re.compile(
    r"\s*(?:#dbg_|(?:(?:tail )?call|declare) void @llvm\.dbg\.|!llvm\.dbg\.cu |source_filename = )"
)
"""`#dbg_value(i32 %0, !12)` or `call void @llvm.dbg.value(`"""
_LABEL = re.compile(rf"([\w$.\-]+|{STRING}):")
_LABEL_KEY = "%:"
_RESULT = re.compile(rf"(?:attributes )?([%@][\w$.\-]+|[%@]{STRING}|[#!]\d+) = ")
"""`%5 = `, `!7 = ` or `attributes #0 = `"""
_OP = re.compile(r"(?:(?:must|no)?tail )?([a-z]\w*)")
"""`load`, or `tail call` without its first word."""
SYMBOL = re.compile(rf"@[\w$.\-]+|@{STRING}")
_LOCAL_LINKAGE = re.compile(r"(?:private|internal) ")
_NUMBERED_TYPE = re.compile(
    rf"{STRING}|(?:\b(?:alloca|load|atomic|volatile|getelementptr|inbounds|nuw|nusw|x|to) \(?"
    r"|\b(?:sret|byval|byref|elementtype|inalloca|preallocated)\()%(\d+)\b"
    r"|%(\d+)\b(?=\*| (?!to |unwind |[=\]}])\S)"
)
"""A type such as the `%0` of `alloca %0`, `%0* %p` or `store %0 %1`. Values have the same numbers."""
_PREDECESSOR = re.compile(r", (%[\w$.\-]+) \]")
_ATTRIBUTES = "; Function Attrs: "
_MACHINE_PREFIX = re.compile(r"(?:\d*B?\t)?(?: *DBG_[A-Z_]+ .*)?")
"""A slot index such as `2464B`, and a debug record such as `DBG_VALUE $edi, $noreg, !"sum"`."""
_MACHINE_LOCATION = re.compile(r" debug-(?:location !|instr-number )\d+")
_METADATA_NUMBER = re.compile(r" !\d+\b")
_MACHINE_OP = re.compile(r"(?:^| )([A-Z]\w+)")
_TYPE = re.compile(r"\b(?:i\d+|half|bfloat|float|double|ptr(?: addrspace\(\d+\))?)(?![\w.])|<\d+ x (?=\w)")
"""`i32`, `ptr addrspace(1)`, or the start of `<4 x float>`."""
_NAME = rf"(?:[\w$.\-]+|{QUOTED_ON_ONE_LINE})"
_DEFINITIONS = (
    rf"(?:{_ATTRIBUTES}.*\n)?define [^@\n]*(@{_NAME}).*(?:\n(?!\}}|define ).*)*\n\}}",
    rf"(?:{_ATTRIBUTES}.*\n)?declare [^@\n]*(@{_NAME})",
    rf"([@!]{_NAME}) = ",
    rf"(%{_NAME}) = type ",
    r"attributes (#\d+) = ",
)
_MODULE_SYNTAX = ModuleSyntax(
    # Debug information counts only up to its `!DI`. Any other definition takes the blank lines after it.
    definition=re.compile(rf"\n(?:(!\d+) = (?:distinct )?!DI|(?:{'|'.join(_DEFINITIONS)}).*(?:\n(?=\n))*)"),
    outer_names=(("@", _NAME), ("%", rf"(?!\d){_NAME}"), ("#", r"\d+"), ("!", r"(?<!!dbg !)\d+")),
)
_FIELD = re.compile(rf"\b(\w+): ({STRING}|!?\d{{1,9}})")


class Llvm(Dialect):
    name = "llvm"
    suffixes = (".ll", ".llir")
    signature = r"source_filename = |target (?:datalayout|triple) = |define .*@.*\{\s*$"
    names = _NAMES
    module_syntax = _MODULE_SYNTAX
    is_paired_by_runs = True
    boilerplate = ((re.compile(r"\btail (?=call)"), ""),)

    def __init__(self) -> None:
        self._lines = Memo(self._read_line)
        self._readings = Memo(self._read_code)
        self._ops = Memo(_op_of)
        self._globals = Memo(self._read_global)

    def conditions(self, content: str) -> Conditions:
        versions = dict(_COMPILER.findall(content)[:1])
        settings = {}
        if triple := _TRIPLE.search(content):
            settings["target triple"] = triple[1]
        if cpu := _CPU.search(content):  # A dump of one function has no attributes, and so says nothing.
            settings["target-cpu"] = cpu[1]
            settings["unsafe-fp-math"] = str('"unsafe-fp-math"="true"' in content).lower()
        return Conditions(self.name, None, versions, settings)

    def _read_line(self, line: str) -> Statement:
        if line.startswith("!") and (node := DEBUG_NODE.match(line)):
            return Statement(0, node[0])
        code = "" if _DEBUG_LINE.match(line) else self.clean(line).strip()
        return self._readings[f" {code}" if line.startswith(" ") else code]

    def _read_code(self, code: str) -> Statement:
        """Read a clean line that has one space for any indentation. The result has that line as its text.

        An instruction or a label reads the same anywhere. Any other line is left without a key.
        """
        text = code.lstrip()
        if not text:
            return NOISE
        if text[-1] == ":" and (label := _LABEL.fullmatch(text)):
            return Statement(0, code, _LABEL_KEY, defs=(f"%{label[1]}",))
        if code[0] != " " or text == "}" or code.startswith(_INDENTED_TOP_LEVEL):
            return Statement(0, code)
        if '"' in text or not text.isascii():
            result = _RESULT.match(text)
            statement = Statement(0, code, defs=(result[1],) if result else ())
            self._blank_names(statement, text)
            statement.op = _op_of(statement.key or "")
            return statement
        pieces = _UNQUOTED_NAMES.split(text)  # That is much quicker than a replacement that calls back.
        names = tuple(map(intern, pieces[1::2]))  # They are looked up for each text that has this line.
        key = intern("%".join(pieces[::2]))
        results = key.startswith("% = ")
        return Statement(0, code, key, self._ops[key], names[:results], names[results:])

    def parse(self, lines: Sequence[str]) -> Parsed:
        characters = sum(map(len, lines))
        for memo in (self._lines, self._readings, self._ops, self._globals):
            memo.begin_text(characters)
        read = list(map(self._lines.__getitem__, lines))
        others = {number: line.text for number, line in enumerate(read) if line.key is None and line.text}
        # The dump of one function or loop uses attribute groups and metadata, but does not define them.
        is_excerpt = not any(code.lstrip().startswith(("attributes #", "!")) for code in others.values())
        if not is_excerpt:
            for number, code in without_debug_metadata(read, others).items():
                read[number] = self._readings[code]
            others = {number: read[number].text for number in others if read[number].text}
        if any(code.lstrip().startswith("%0 = type ") for code in others.values()):
            read = [self._readings[_with_types_named(line.text)] for line in read]
        builder = Builder(undeclared=("#", "!") if is_excerpt else ())
        start = 0
        for number in others:
            builder.add_plain(start, lines[start:number], read[start:number])
            start = number + 1
            line = lines[number]
            text = read[number].text.lstrip()
            if line.startswith(_ATTRIBUTES) and is_excerpt:
                builder.add(Statement(number, line, text))  # It is all that shows them.
            elif line.startswith(_ATTRIBUTES):
                builder.noise(number, line)
            elif text.startswith("define "):
                _add_function(builder, number, line, text, _take_entry_label(read, number))
            else:
                self._add_other(builder, number, line, text)
        builder.add_plain(start, lines[start:], read[start:])
        return builder.finish("damaged" if builder.depth else "whole")

    def _add_other(self, builder: Builder, number: int, line: str, text: str) -> None:
        """Add a global, a function's end, or a line that is indented in an unusual way."""
        result = _RESULT.match(text)
        if not line[0].isspace() and not builder.depth and (result or text.startswith("declare ")):
            name, read = self._globals[text]
            builder.begin_unit(name)
            builder.add_plain(number, [line], [read])
            builder.end_unit()
        else:
            word = _OP.match(text, result.end() if result else 0) if line[0].isspace() else None
            statement = Statement(
                number, line, op=word[1] if word else "", defs=[result[1]] if result else ()
            )
            self._add_named(builder, statement, text)
            if text == "}":
                builder.close_scope()
                builder.end_unit()

    def is_surely_intact(self, content: str) -> bool:
        last = content.rfind("define ")
        return last < 0 or content.find("\n}\n", last) >= 0

    def _read_global(self, text: str) -> tuple[str, Statement]:
        """Read a declaration, or a line like `@table = …` or `!7 = …`. Return its name too."""
        statement = Statement(0, text)
        if result := _RESULT.match(text):
            name = result[1]
            if name[0] != "@" or _LOCAL_LINKAGE.match(text, len(f"{name} = ")):
                statement.defs = (name,)
        else:
            symbol = SYMBOL.search(text)
            name = symbol[0] if symbol else ""
        self._blank_names(statement, text)
        return name, statement

    def clean(self, text: str) -> str:
        if text.startswith(_ATTRIBUTES):
            return text.rstrip()
        text = strip_comment(text, ";")
        if " !" in text:
            text = _SOURCE_ATTACHMENT.sub("", text)
        if " !dbg " in text:
            text = _FUNCTION_ATTACHMENT.sub("", text)
        return text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        if label := _LABEL.fullmatch(text):
            return iter([(0, label.end(1), f"%{label[1]}")])
        return super().value_spans(text)

    def spell(self, name: str, like: str) -> str:
        return name if like[0] in "%@#!" else name[1:]

    def untyped(self, key: str) -> str:
        return _TYPE.sub("", key)

    def locations(self, lines: Sequence[str]) -> Locations:
        nodes = {m[1]: dict(_FIELD.findall(line)) for line in lines if (m := METADATA.match(line)) and m[2]}
        stacks: dict[str, tuple[Frame, ...]] = {}
        located = {}
        for number, line in enumerate(lines):
            if attached := _DEBUG_ATTACHMENT.search(line):
                if attached[1] not in stacks:
                    stacks[attached[1]] = _frames(nodes, attached[1])
                if stacks[attached[1]]:
                    located[number] = stacks[attached[1]]
        return located

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import LlvmLexer

        return LlvmLexer()


class LlvmMachine(Dialect):
    """The code generator's form. Slot indexes are noise: they are printed only while an analysis is kept."""

    name = "llvm-machine"
    is_paired_by_runs = True

    def __init__(self) -> None:
        self._lines = Memo(self._read_line)

    def _read_line(self, line: str) -> tuple[str | None, str]:
        """Return a line's key and its op."""
        text = self.clean(line).strip()
        if not text:
            return None, ""
        op = _MACHINE_OP.search(text)
        return intern(text), op[1] if op and text[0] != "#" else ""

    def parse(self, lines: Sequence[str]) -> Parsed:
        self._lines.begin_text(sum(map(len, lines)))
        read = zip(count(), lines, map(self._lines.__getitem__, lines))
        return Parsed([Statement(number, line, key, op) for number, line, (key, op) in read])

    def is_surely_intact(self, content: str) -> bool:
        return True

    def clean(self, text: str) -> str:
        text = _MACHINE_PREFIX.sub("", strip_comment(text, ";"), count=1)
        if " debug-" in text:
            *before, rest = _MACHINE_LOCATION.split(text)
            text = "".join([part.removesuffix(",") for part in before]) + rest
        return _METADATA_NUMBER.sub(" !", text) if " !" in text else text


def _with_types_named(text: str) -> str:
    """Give each numbered type a name that no value has: `alloca %0` becomes `alloca %.type0`."""
    if " = type " in text:  # Its definition has no values.
        return re.sub(r"%(?=\d)", "%.type", text)
    return _NUMBERED_TYPE.sub(
        lambda match: match[0].replace("%", "%.type") if match.lastindex else match[0], text
    )


def _op_of(key: str) -> str:
    word = _OP.match(key.removeprefix("% = "))
    return word[1] if word else ""


def _take_entry_label(read: list[Statement], header: int) -> str:
    """Find the name of a function's entry block, and make its label noise, since the header defines it.

    An unnamed one has no label line, yet a phi can name it. Its name is one that nothing else defines.
    """
    defined: set[str] = set()
    phis = []
    is_first = True
    for number in range(header + 1, len(read)):
        line = read[number]
        if line.key == _LABEL_KEY and is_first:
            read[number] = NOISE
            return line.defs[0]
        defined.update(line.defs)
        if line.op == "phi" or (line.key is None and " phi " in line.text):
            phis.append(line.text)
        elif line.key is None and line.text.lstrip().startswith(("}", "define ")):
            break
        is_first = is_first and line is NOISE
    named = (name for phi in phis for name in _PREDECESSOR.findall(phi))
    return next((name for name in named if name not in defined), "")


def _add_function(builder: Builder, number: int, line: str, text: str, entry: str) -> None:
    symbol = SYMBOL.search(text)
    own_name = [symbol[0]] if symbol and _LOCAL_LINKAGE.match(text, len("define ")) else []
    arguments: list[str] = []
    uses: list[str] = []

    def blank(match: re.Match[str]) -> str:
        if not match[1] or (symbol and match.start() == symbol.start()):
            return "@" if own_name and match[1] else match[0]
        is_type = text[match.start() - 1] == "(" or text.startswith(", ", match.start() - 2)
        is_argument = match[1][0] == "%" and not is_type and text.startswith((",", ")"), match.end())
        (arguments if is_argument else uses).append(match[1])
        return "%"

    key = _NAMES.sub(blank, text)
    if entry in arguments:
        entry = ""
    builder.close_scope()
    builder.begin_unit(symbol[0] if symbol else "")
    builder.add(Statement(number, line, key, "", [*own_name, *arguments, entry], uses), len(own_name))


def _frames(nodes: dict[str, dict[str, str]], name: str) -> tuple[Frame, ...]:
    frames = []
    for _ in range(MAX_INLINE_DEPTH):
        node = nodes.get(name)
        if node is None:
            break
        scope = node
        for _ in range(MAX_INLINE_DEPTH):
            if "file" in scope:
                break
            scope = nodes.get(scope.get("scope", ""), {})
        file = nodes.get(scope.get("file", ""), {})
        path = posixpath.join(file.get("directory", "")[1:-1], file.get("filename", "")[1:-1])
        line = node.get("line", "")
        column = node.get("column", "")
        if line.isdecimal() and int(line):
            frames.append(Frame(path, int(line), column=int(column) if column.isdecimal() else None))
        name = node.get("inlinedAt", "")
    return tuple(reversed(frames))
