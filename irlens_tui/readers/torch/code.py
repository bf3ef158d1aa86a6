"""Finds the kernels in the code that Inductor generates."""

import re
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import NamedTuple

from irlens_tui.model.byte_search import lines_with
from irlens_tui.model.node import Node
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import LazyText, Text, split_lines
from irlens_tui.readers.torch.tracebacks import kernel_stacks

_MARKERS = (b"# AOT ID: ", b"# kernel path: ", b"async_compile.")
_MAX_MARKED_LINE = 1 << 14
_AOT_ID = re.compile(r"\s*# AOT ID: \['(\w+)'")
"""`# AOT ID: ['0_forward']`"""
_DEFINITION = re.compile(r"\s*(?:(\w+) = )?async_compile\.(\w+)\((?:'(\w+)')?")
"""`triton_poi_fused_0 = async_compile.triton('triton_poi_fused_0',`"""
_COUNTER = re.compile(r"_\d+$")
_QUOTES = "'''"


@dataclass
class CodeSummary:
    aot_id: str = ""
    kernels: dict[str, str | None] = field(default_factory=dict)
    """By name, the stem of its generated file."""


@dataclass(frozen=True)
class KernelSpan:
    """Lines, from 0, of a kernel: its comments start at `top`, and quotes open and close its code."""

    top: int
    opening: int
    closing: int
    is_triton: bool


def summary_lines(data: bytes, start: int, end: int) -> list[str]:
    """Return the few lines that `summarise_code` looks at, without splitting the rest."""
    lines_by_offset: dict[int, str] = {}
    for marker in _MARKERS:
        for line, _, line_end in lines_with(data, marker, start, end):
            if line_end - line <= _MAX_MARKED_LINE:
                lines_by_offset[line] = data[line:line_end].removesuffix(b"\n").decode(errors="replace")
    return [lines_by_offset[at] for at in sorted(lines_by_offset)]


class _Definition(NamedTuple):
    name: str
    is_triton: bool


def _defined(line: str) -> _Definition | None:
    """Return the kernel whose code opens on this line."""
    match = _DEFINITION.match(line) if _QUOTES in line else None
    if match is None:
        return None
    variable, backend, quoted_name = match.groups()
    name = variable or quoted_name
    return _Definition(name, backend == "triton") if name else None


def summarise_code(lines: Iterable[str]) -> CodeSummary:
    result = CodeSummary()
    stem = None
    for line in lines:
        if defined := _defined(line):
            # A block for autotuning at compile time defines the same kernels once more.
            result.kernels[defined.name] = stem or result.kernels.get(defined.name)
            stem = None
        elif match := _AOT_ID.match(line):
            result.aot_id = result.aot_id or match[1]
        elif "# kernel path: " in line and line.rstrip().endswith(".py"):
            stem = line.rstrip().removesuffix(".py").replace("\\", "/").rpartition("/")[2]
    return result


def kernel_spans(lines: Sequence[str]) -> dict[str, KernelSpan]:
    spans = {}
    number = 0
    while number < len(lines):
        if defined := _defined(lines[number]):
            top = opening = number
            while top and lines[top - 1].lstrip().startswith("#"):
                top -= 1
            number += 1
            while number < len(lines) and not lines[number].lstrip().startswith(_QUOTES):
                number += 1
            spans[defined.name] = KernelSpan(top, opening, number, defined.is_triton)
        number += 1
    return spans


def kernel_key(code: Hashable, name: str) -> Hashable:
    return code, "kernel", name


def kernel_nodes(
    code: Hashable,
    parent: Hashable,
    names: Iterable[str],
    text: LazyText,
    stack_traces: Callable[[], object] | None,
) -> Iterator[Node]:
    """Yield a node for each of the named kernels.

    `code` is the key of the node whose `text` defines them. `stack_traces` reads the JSON that torch logs.
    """
    read_once = cache(stack_traces) if stack_traces else None
    for name in names:
        yield Node(
            kernel_key(code, name),
            parent,
            name,
            "kernel",
            text=partial(_kernel_text, text, name),
            stem=_COUNTER.sub("", name),
            stacks=partial(kernel_stacks, read_once, name) if read_once else None,
        )


@lru_cache(maxsize=2)
def _split_into_kernels(code: LazyText) -> tuple[Text, list[str], dict[str, KernelSpan]]:
    """Find the kernels in a module's code.

    The cache holds two modules, since kernels are read one after another from each of two runs.
    """
    text = code()
    lines = split_lines(text.content)
    return text, lines, kernel_spans(lines)


def _kernel_text(code: LazyText, name: str) -> Text:
    text, lines, spans = _split_into_kernels(code)
    span = spans.get(name)
    if span is None:
        raise TraceError(f"the code of {name} lies in a damaged part of the trace")
    body = textwrap.dedent("".join(f"{line}\n" for line in lines[span.opening + 1 : span.closing]))
    comments = lines[span.top : span.opening] if span.is_triton else []
    return Text(
        "".join(f"{line.strip()}\n" for line in comments) + body,
        "python" if span.is_triton else "cpp",
        incomplete=span.closing == len(lines),
        warnings=text.warnings,
    )
