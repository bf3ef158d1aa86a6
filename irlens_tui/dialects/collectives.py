"""The ops of an HLO module or an FX graph that move data between devices."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.dialects.hlo.metadata import op_name, split_metadata
from irlens_tui.ir.scanning import closing_parenthesis
from irlens_tui.model.text import Text

DIALECTS = ("hlo", "fx")

_HLO_OP = (
    r" (all-(?:reduce|gather|to-all)|reduce-scatter|collective-(?:permute|broadcast)|ragged-all-to-all"
    r"|send|recv)(-start)?\("
)
"""` all-gather-start(`"""
_HLO_RESULT = r"\s*(?:ROOT )?%?([\w.\-]+) = ([^\"=]*(?:/\*index=\d+\*/[^\"=]*)*)$"
"""All that stands before the op: `  %all-reduce.3 = (f32[64,32]{1,0}, f32[8]{0})`."""
_HLO_GROUPS = r", (?:replica_groups|source_target_pairs)=(.*?)(?:, (?!device_ids=)[a-z_\-]+=|\s*$)"
"""`{{0,1},{2,3}}`, `[2,2]<=[4]` or `mesh['x'=2], device_ids=(1,0) {'x'}`, up to the next attribute."""
_FX_OP = (
    r"torch\.ops\.(?:_?c10d(?:_functional)?(?:_autograd)?|_dtensor|symm_mem|vllm)\."
    r"(\w*(?:all_?(?:reduce|gather|to_?all)|reduce_scatter|broadcast|send|recv)\w*)(?:\.\w+)?\("
)
"""`torch.ops._c10d_functional.all_reduce.default(`"""
_FX_RESULT = r'\s*(\w+)(?:: "([^"]*)")? = $'
"""All that stands before the op: `  all_reduce: "f32[8, 4][4, 1]cpu" = `."""
_FX_GROUP = r"'([^']*)'\)(?:;|\s*$)"
"""The name of the process group is the last argument: `all_reduce(x, 'sum', '0');  x = None`."""
_ARRAY = r"\b([a-z]\w*)\[([^\]]*)\]"
"""`bf16[8,128]`"""
_SIGNS = (b"torch.ops._c10d_functional.", b"torch.ops.vllm.all_", b", num_partitions=", b", replica_count=")


class Collective(NamedTuple):
    line: int
    """From 0."""
    op: str
    """The same for its asynchronous and in-place forms."""
    name: str
    bytes: int | None
    """Of its result, on one device."""
    groups: str | None
    channel: str | None
    cause: str | None
    """What in the user's program it serves, as the text has it. Passes keep this when they rename an op."""


def may_communicate(opening: bytes) -> bool:
    """A quick look: an FX graph with a collective, or the header of a module for several devices."""
    return any(sign in opening for sign in _SIGNS)


def collectives_in(text: Text) -> list[Collective]:
    if text.dialect == "hlo":
        return list(_in_hlo(text.content))
    return list(_in_fx(text.content)) if text.dialect == "fx" else []


def _around(pattern: str, content: str) -> Iterator[tuple[int, str, re.Match[str], str]]:
    """Each match, with the number of its line and what that line has before and after it."""
    line = counted = 0
    for match in re.finditer(pattern, content):
        line += content.count("\n", counted, match.start())
        counted = match.start()
        start, end = content.rfind("\n", 0, counted) + 1, content.find("\n", counted)
        yield line, content[start:counted], match, content[match.end() : end if end >= 0 else None]


def _in_hlo(content: str) -> Iterator[Collective]:
    for line, before, op, after in _around(_HLO_OP, content):
        result = re.match(_HLO_RESULT, before)
        if result is None or "is_host_transfer=true" in after:
            continue
        attributes, metadata = split_metadata(after[closing_parenthesis(after, 0) + 1 :])
        shape = result[2]
        if op[1] in ("send", "recv"):  # (data, context, token)
            shape = _tuple_element(shape, 0)
        elif op[2] and op[1] != "all-reduce":  # (operands, results, contexts…)
            shape = _tuple_element(shape, 1)
        groups, channel = re.search(_HLO_GROUPS, attributes), re.search(r"channel_id=(\d+)", attributes)
        yield Collective(
            line,
            op[1],
            result[1],
            _bytes(re.findall(_ARRAY, shape)),
            groups[1] if groups else None,
            channel[1] if channel else None,
            op_name(metadata),
        )


def _tuple_element(shape: str, index: int) -> str:
    elements, depth, start = [], 0, 1
    for mark in re.finditer(r"[(\[{]|[)\]}]|,", shape):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] != ",":
            depth -= 1
        if depth == 0 or (depth == 1 and mark[0] == ","):
            elements.append(shape[start : mark.start()])
            start = mark.end()
    return elements[index] if index < len(elements) else ""


def _in_fx(content: str) -> Iterator[Collective]:
    for line, before, op, after in _around(_FX_OP, content):
        result = re.match(_FX_RESULT, before)
        if result is None:
            continue
        group = re.search(_FX_GROUP, after)
        comment = content.rfind(" File: ", 0, op.start())
        yield Collective(
            line,
            op[1].removesuffix("_").removesuffix("_out"),
            result[1],
            _bytes(re.findall(_ARRAY, result[2] or "")[:1]),
            group[1] if group else None,
            None,
            content[comment : content.find("\n", comment)] if comment >= 0 else None,
        )


def _bytes(arrays: list[tuple[str, str]]) -> int | None:
    """None if a size is symbolic, or there is no shape."""
    total = 0
    for dtype, listed in arrays:
        sizes = listed.replace(" ", "").split(",") if listed else []
        width = re.search(r"\d{1,3}", dtype)  # `f8e4m3fn` has 8 bits.
        if not all(size.isdecimal() and len(size) < 20 for size in sizes) or not (width or dtype == "pred"):
            return None
        total += (math.prod(map(int, sizes)) * (int(width[0]) if width else 8) + 7) // 8
    return total if arrays else None
