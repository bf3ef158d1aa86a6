"""Turns a block of a log into runs of lines that share a prefix, without reading the graphs.

[start, end, prefix, first lines, marked lines, whether it has a collective]

A message is one run, unless a block's end or another writer's lines divide it.
"""

import re
from typing import Any

from irlens_tui.dialects.collectives import may_communicate
from irlens_tui.dialects.fx.comments import source_of
from irlens_tui.readers.torch.code import summary_lines
from irlens_tui.readers.torch.logs.lines import text_of
from irlens_tui.readers.torch.prefix import ARTIFACT, ARTIFACT_PREFIX, COMPILE_PREFIX
from irlens_tui.storage.source import Block

FIRST_LINES = 2

_ARTIFACT = re.compile(ARTIFACT)
_PREFIX = re.compile(ARTIFACT_PREFIX)
_RUN = re.compile(rb"(%b).*(?:\n.*?(\1).*)*" % ARTIFACT_PREFIX)
"""A line with a prefix, and all the next lines that have the very same one."""
_LIMIT = b"] torch._dynamo hit config."
_WARNING_PREFIX = re.compile(COMPILE_PREFIX)
_WARNING = re.compile(rb"(%b).*(?:\n.*?\1.*)*" % COMPILE_PREFIX)
_GRAPHS = (b"graph_code", b"aot_graphs", b"post_grad_graphs")
_LONGEST_PREFIX = 1200
_LONGEST_HEADING = 4096
_FUSION_OPENING = 40
_SEARCHED_FOR_SOURCE = 1 << 18


def index(block: Block) -> list[Any]:
    data = block.data
    entries = []
    at = 0
    while artifact := _ARTIFACT.search(data, at):
        line_start = data.rfind(b"\n", at, artifact.start()) + 1
        prefix = _PREFIX.search(data, max(at, line_start, artifact.end() - _LONGEST_PREFIX), artifact.end())
        run = prefix and _RUN.match(data, prefix.start())
        if not run:
            at = artifact.end()
            continue
        start, end = run.span()
        first = data[start:end].split(b"\n", FIRST_LINES)[:FIRST_LINES]
        marked = []
        if artifact[1] == b"output_code":
            marked = [line.encode() for line in summary_lines(data, start, end)]
        elif artifact[1] == b"graph_code":
            marked = _first_user_source(data[start : min(end, start + _SEARCHED_FOR_SOURCE)], run[1])
        elif artifact[1] == b"fusion":  # These are many, and only the start of each matters.
            first = [run[1] + text_of(first[0], run[1])[:_FUSION_OPENING]]
        entries.append(
            [
                block.offset + start,
                block.offset + end,
                run[1].decode("latin-1"),
                [_decoded(text_of(line, run[1])[:_LONGEST_HEADING]) for line in first],
                [_decoded(text_of(line, run[1])) for line in marked],
                artifact[1] in _GRAPHS and may_communicate(data[start:end]),
            ]
        )
        at = max(run.end(1), run.end(2))  # Another process may have begun to write within the last line.
    return sorted(entries + _limit_warnings(block))


def _limit_warnings(block: Block) -> list[Any]:
    """Index the warnings about the recompile limit.

    torch prints these whatever TORCH_LOGS says, so their prefix ends at the compile id.
    """
    data = block.data
    entries = []
    at = 0
    while (at := data.find(_LIMIT, at + 1)) >= 0:
        line_start = data.rfind(b"\n", 0, at) + 1
        prefix = _WARNING_PREFIX.search(data, max(line_start, at - _LONGEST_PREFIX), at + 1)
        run = prefix and _WARNING.match(data, prefix.start())
        if run:
            first = [_decoded(text_of(line, run[1])[:_LONGEST_HEADING]) for line in run[0].split(b"\n")]
            start, end = (block.offset + offset for offset in run.span())
            entries.append([start, end, run[1].decode("latin-1"), first[:FIRST_LINES], [], False])
    return entries


def _first_user_source(run: bytes, prefix: bytes) -> list[bytes]:
    for line in run.split(b"\n"):
        source = b" File: " in line and source_of(_decoded(text_of(line, prefix)))
        if source and not source.is_library and not source.file.startswith("<"):
            return [line]
    return []


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace")
