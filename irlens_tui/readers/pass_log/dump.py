"""One dump of a log, read only when it is looked at."""

import re
from dataclasses import dataclass

from irlens_tui.model.text import NO_BREAK_SPACE, Text, has_hole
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
_DIAGNOSTICS_SHOWN = 2
_LONGEST_DIAGNOSTIC = 400
_SEARCHED_FOR_DIAGNOSTICS = 16 << 20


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

    def split(self) -> tuple[Text, str]:
        """The IR, and whatever else was printed before the next header."""
        content = decode(self.source.read(self.body, self.end))
        text, rest = mlir_text.split(content) if self.header.language == "mlir" else llvm_text.split(content)
        if has_hole(content) and not has_hole(text.content):
            text = text._replace(incomplete=True, warnings=(*text.warnings, _HOLE))
        if NO_BREAK_SPACE in content:
            text = text._replace(incomplete=True, warnings=(*text.warnings, _NO_BREAK))
        return text, rest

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
        """The MLIR op that it prints, unless that is the whole module. Only those inside tell some apart."""
        scope = self.contents.scope
        if self.header.language != "mlir" or self.contents.unit == "module" or scope is None:
            return None
        return tuple(scope.all_keys())

    @property
    def partial_functions(self) -> tuple[str, ...]:
        """The functions that it prints, if it is not the whole module."""
        if self.contents.unit == "module":
            return ()
        if names := tuple(name for key in self.contents.functions if (name := name_in(key))):
            return names
        # An op without a name goes by the first one inside it.
        inside = self.contents.scope.all_keys() if self.contents.scope else []
        return tuple(name for key in inside if (name := name_in(key)))[:1]


def diagnostic(source: Source, start: int, end: int) -> str:
    """The first errors that are reported in a range of the log, on one line."""
    size = min(end - start, _SEARCHED_FOR_DIAGNOSTICS, source.options.max_record_bytes)
    lines = [line for line in decode(source.read(end - size, end)).split("\n") if not line.startswith("  ")]
    errors = [
        line for line in lines if _DIAGNOSTIC.search(line) and "Failures have been detected" not in line
    ]
    shown = errors or [line for line in lines if _ALSO_TELLING.search(line)]
    return " | ".join(line.strip()[:_LONGEST_DIAGNOSTIC] for line in shown[:_DIAGNOSTICS_SHOWN])
