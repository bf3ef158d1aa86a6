"""Loads the text of a file, or of a section of a log."""

import re

from irlens_tui.dialects.nvfuser.dialect import Nvfuser
from irlens_tui.dialects.nvfuser.drawing import NvfuserGraph
from irlens_tui.model.text import Text
from irlens_tui.model.wording import plural
from irlens_tui.readers.base import decode
from irlens_tui.readers.nvfuser.dot import parse_dot
from irlens_tui.readers.nvfuser.listing import listing
from irlens_tui.readers.nvfuser.markers import STATEMENT
from irlens_tui.readers.nvfuser.sections import LogSection
from irlens_tui.readers.program_output import LineSyntax, separate_output
from irlens_tui.storage.source import Source

GRAPH_NOTE = "A drawing has no data types and omits some attributes (?), so a sum can look like a max."

_STATEMENT = re.compile(STATEMENT)
_VALUE = r"\b(?:T\d+[_ \[]|[a-z]{1,3}\d+ = |[ibr?][A-Za-z.]+\d+\{)"
"""`T3_g_float[`, `i7 = ` or `iS2{`"""
_IR_LINES = LineSyntax(
    certain=rf"[^\n]*{_VALUE}|[ \t]*(?:(?m:{STATEMENT})|[%}}=]|[a-z]{{1,3}}\d+\b)",
    possible=r"[ \t]|[\w ]+:[ \t]*(?![^\n])|After ",
)


def graph_text(source: Source) -> Text:
    graph = parse_dot(decode(source.read_all()))
    bad = graph.bad_lines if graph.closed else []
    warnings = (
        [f"{source.path}:{min(bad)}: {plural(len(bad), 'line')} of the graph cannot be read"] if bad else []
    )
    incomplete = bool(bad) or not graph.closed or source.damaged
    return Text(listing(graph), NvfuserGraph.name, incomplete, tuple(warnings))


def cuda_file_text(source: Source) -> Text:
    """Read a CUDA file.

    The kernel follows over 10,000 lines of runtime library, so a cut file has no kernel, or an open one.
    """
    content = decode(source.read_all())
    return _cuda(content, source.damaged or content.count("{", _kernel_at(content)) == 0)


def cuda_text(log: Source, section: LogSection) -> Text:
    content = _read(log, section.start, section.end)
    is_own = f"nvfuser_{section.title}(" in content
    return _cuda(content, not section.whole or not is_own)


def _kernel_at(content: str) -> int:
    """Return where the last kernel starts, or the end of the text if there is none."""
    at = f"\n{content}".rfind("\n__global__ void ")
    return at if at >= 0 else len(content)


def _cuda(content: str, cut: bool) -> Text:
    at = _kernel_at(content)
    is_open = content.count("{", at) > content.count("}", at)
    return Text(
        content, "cpp", cut or is_open, preamble=content.count("\n", 0, at) if at < len(content) else 0
    )


def ir_text(log: Source, section: LogSection, end: int | None = None) -> Text:
    content = _read(log, section.start, end or section.end)
    if section.form in ("segments", "segment"):  # These hold headings and lists of many forms.
        return Text(content, Nvfuser.name, not section.whole)
    ir, _, warnings = separate_output(content, _IR_LINES)
    # A brace of the program's own was taken for the end of the fusion.
    ends_early = content.endswith("\n}\n") and not ir.endswith("\n}\n")
    return Text(ir, Nvfuser.name, ends_early or not section.whole, warnings)


def lowering_text(log: Source, section: LogSection, previous: LogSection | None) -> Text:
    """Read a snapshot of a lowering pass.

    It has no closing line, so it ends with its last statement, and may be cut if the log ends there.
    """
    printed = _read(log, section.start, section.end)
    content, output, warnings = separate_output(printed, _IR_LINES, _end_of_statements)
    cut = not section.whole and output.count("\n") < 2  # One last line can be the stump of a statement.
    if cut and previous is not None:
        cut = content != lowering_text(log, previous, None).content
    holds_two = "\nAfter " in content  # The next one's header is damaged.
    return Text(content, Nvfuser.name, cut or holds_two, warnings)


def _end_of_statements(ir: str) -> int:
    """Find the end of the last statement, with the indented lines that continue it."""
    end = offset = 0
    in_statement = False
    for line in ir.split("\n"):
        offset += len(line) + 1
        if line[:1].strip():
            in_statement = _STATEMENT.match(line) is not None
        if in_statement and line.strip():
            end = offset
    return end


def plain_text(log: Source, start: int, end: int) -> Text:
    return Text(decode(log.read(start, end)))


def _read(log: Source, start: int, end: int) -> str:
    content = decode(log.read(start, end)).replace("\r\n", "\n").strip("\n")
    return f"{content}\n" if content else ""
