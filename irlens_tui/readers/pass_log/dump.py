"""Reads one dump of a log when it is looked at, and describes the IR next to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from irlens_tui.model.text import NO_BREAK_SPACE, LazyText, Text, has_hole
from irlens_tui.readers.base import decode
from irlens_tui.readers.pass_log import llvm_text, mlir_text
from irlens_tui.readers.pass_log.contents import DumpContents
from irlens_tui.readers.pass_log.header import Header
from irlens_tui.readers.pass_log.symbols import name_in
from irlens_tui.storage.source import Source

_DIAGNOSTIC = re.compile(r"error: |LLVM ERROR|Assertion |UNREACHABLE|Fatal Python error|Segmentation fault")
_ALSO_TELLING = re.compile(r"Running pass ['\"]|Error: ")
_HOLE = "a run of NUL bytes stands in this dump or just after it, so a part of the log is lost"
_NO_BREAK = "no-break spaces stand in this dump or just after it; replace them with plain spaces"
_LARGE_DUMP = 1 << 18
_DIAGNOSTICS_SHOWN = 2
_LONGEST_DIAGNOSTIC = 400
_SEARCHED_FOR_DIAGNOSTICS = 16 << 20


class DumpForm(NamedTuple):
    """All that the index knows of a dump but its place. Many dumps share one."""

    header: Header
    contents: DumpContents


@dataclass(frozen=True, slots=True, eq=False)
class Dump:
    source: Source
    header: Header
    contents: DumpContents
    start: int
    """Where its header starts."""
    body: int
    end: int
    """Where the next header starts, so the program's own output may come before it."""

    @property
    def size(self) -> int:
        return self.end - self.body

    def split(self) -> tuple[Text, str]:
        """Return the IR, and whatever else was printed before the next header."""
        return _read_small(self) if self.size < _LARGE_DUMP else _read(self)

    @property
    def has_ir(self) -> bool:
        if self.header.remark:
            return self.contents.unit == "module"  # An older LLVM prints that once a loop is gone.
        return self.header.language == "mlir" or self.contents.unit not in ("none", "other")

    def text(self) -> Text:
        return self.split()[0]

    def output(self) -> Text:
        return Text(self.split()[1])

    def details(self) -> dict[str, object]:
        return {
            "pass": self.header.title,
            "ran on": self.header.target or ", ".join(self.partial_functions) or "the module",
            "header": decode(self.source.read(self.start, self.body)).strip(),
            "file": self.source.path,
        }

    @property
    def track(self) -> tuple[str, ...] | None:
        """Identify the MLIR op that the dump prints by the keys inside it. The whole module has none."""
        scope = self.contents.scope
        if self.header.language != "mlir" or self.contents.unit == "module" or scope is None:
            return None
        return tuple(scope.all_keys())

    @property
    def partial_functions(self) -> tuple[str, ...]:
        """Name the functions that the dump prints, unless it is the whole module."""
        if self.contents.unit == "module":
            return ()
        if names := tuple(name for key in self.contents.functions if (name := name_in(key))):
            return names
        # An op without a name goes by the first one inside it.
        inside = self.contents.scope.all_keys() if self.contents.scope else []
        return tuple(name for key in inside if (name := name_in(key)))[:1]


def _read(dump: Dump) -> tuple[Text, str]:
    data = dump.source.read(dump.body, dump.end)
    functions = len(dump.contents.functions) if dump.contents.headless else None
    split = _split_small if len(data) < _LARGE_DUMP else _split_large
    return split(data, dump.header.language, functions)


def _split(data: bytes, language: str, functions_before_headless: int | None) -> tuple[Text, str]:
    content = decode(data)
    if language == "mlir":
        text, output = mlir_text.split(content)
    elif functions_before_headless is not None:
        text, output = llvm_text.split_before_headless(content, functions_before_headless)
    else:
        text, output = llvm_text.split(content)
    if has_hole(content) and not has_hole(text.content):
        text = text._replace(incomplete=True, warnings=(*text.warnings, _HOLE))
    if NO_BREAK_SPACE in content:
        text = text._replace(incomplete=True, warnings=(*text.warnings, _NO_BREAK))
    return text, output


# A dump is read as a step, as a base, and for each function that is taken from it. And most equal the last.
_read_small = lru_cache(maxsize=32)(_read)
_split_small = lru_cache(maxsize=32)(_split)
_split_large = lru_cache(maxsize=3)(_split)


@dataclass(frozen=True, slots=True)
class Neighbour:
    """The IR just before a dump or just after it, in that dump's own scope.

    Each pass prints only what it ran on: the module, a function or a loop. So the other side of its diff
    often has to be cut from a wider dump, or pieced together from narrower ones. `mlir_neighbours` and
    `llvm_neighbours` do that. Given dumps in order they find what precedes each; in reverse, what follows.
    """

    dump: Dump
    """The nearest of the dumps that the text comes from."""
    text: LazyText
    caveat: str = ""
    lacks_passes: bool = False
    """A pass between the two dumps left no IR that could be used."""


class DumpPart(NamedTuple):
    function: str
    """The one function that the dump prints all or some of, or "" if it prints more."""
    dump: Dump


@dataclass(frozen=True, slots=True)
class Neighbours:
    of: dict[Dump, Neighbour] = field(default_factory=dict)
    parts: dict[Dump, list[DumpPart]] = field(default_factory=dict)
    """The dumps that a neighbour is pieced together from, nearest first, even if they leave gaps."""


def pieced_text(content: str, parts: Sequence[Text]) -> Text:
    """Make a text that is as damaged as the dumps that it is pieced together from."""
    return Text(
        content,
        parts[0].dialect,
        incomplete=any(part.incomplete for part in parts),
        warnings=tuple(dict.fromkeys(warning for part in parts for warning in part.warnings)),
        is_outdated=any(part.is_outdated for part in parts),
    )


def diagnostic(source: Source, start: int, end: int) -> str:
    """Return the first errors that are reported in a range of the log, on one line."""
    size = min(end - start, _SEARCHED_FOR_DIAGNOSTICS, source.options.max_record_bytes)
    lines = [line for line in decode(source.read(end - size, end)).split("\n") if not line.startswith("  ")]
    errors = [
        line for line in lines if _DIAGNOSTIC.search(line) and "Failures have been detected" not in line
    ]
    shown = errors or [line for line in lines if _ALSO_TELLING.search(line)]
    return " | ".join(line.strip()[:_LONGEST_DIAGNOSTIC] for line in shown[:_DIAGNOSTICS_SHOWN])
