"""Which ops move data between devices. Each language's `ops.py` and the comparison of ranks ask here."""

import re
from collections.abc import Sequence

from irlens_tui.model.text import Text

_XLA_COLLECTIVES = (
    "all-reduce",
    "all-gather",
    "all-to-all",
    "reduce-scatter",
    "collective-permute",
    "collective-broadcast",
    "ragged-all-to-all",
    "send",
    "recv",
)
_MLIR_DIALECTS = ("stablehlo", "mhlo", "sdy")
_TORCH_LIBRARIES = r"_?c10d(?:_functional)?(?:_autograd)?|_dtensor|symm_mem|vllm"
_TORCH_COLLECTIVE = re.compile(
    rf"(?:{_TORCH_LIBRARIES})\.("
    r"\w*(?:all_?(?:reduce|gather|to_?all)|reduce_scatter|broadcast|send|recv|p2p_ops"
    r"|(?:tile|one_shot)_reduce|nvshmem_(?:get|put))\w*"
    r"|(?:gather|scatter|reduce)_|(?:monitored_)?barrier_?)"
)
"""`_c10d_functional.all_reduce_`, `symm_mem.fused_all_gather_matmul` or `c10d.barrier`"""
TORCH_WAIT = "_c10d_functional.wait_tensor"
"""It moves no data, but its place among the collectives is a part of a rank's schedule."""

_TORCH_SIGN = rf"torch\.ops\.(?:{_TORCH_LIBRARIES})\."
_SIGN_BY_LANGUAGE = {
    "hlo": rf" (?:{'|'.join(_XLA_COLLECTIVES)})(?:-start)?\(",
    "mlir": rf"\.(?:{'|'.join(_XLA_COLLECTIVES).replace('-', '_')})\b",
    "fx": _TORCH_SIGN,
    "fx-nodes": _TORCH_SIGN,
}
"""A text that does not match has no collective. One that matches may have."""
_SIGNS_IN_OPENING = (
    b"torch.ops._c10d_functional",
    b"torch.ops._dtensor.",
    b"torch.ops.symm_mem.",
    b"torch.ops.vllm.all_",
    b", num_partitions=",
    b", replica_count=",
    b"replica_groups",
    b"source_target_pairs",
)


def hlo_collective(op_name: str) -> str | None:
    """Name the collective that an HLO op is or starts. Return None for any other op."""
    kind = op_name.removesuffix("-start")
    return kind if kind in _XLA_COLLECTIVES else None


def mlir_collective(op_name: str) -> str | None:
    """Name a collective as HLO does: `stablehlo.all_reduce` is `all-reduce`. Return None for any other op."""
    dialect, _, name = op_name.partition(".")
    if dialect not in _MLIR_DIALECTS:
        return None
    return hlo_collective(name.replace("_", "-"))


def is_host_transfer(code: str) -> bool:
    """Say whether XLA's `send` or `recv` talks to the host, which makes it no collective."""
    return "is_host_transfer=true" in code or "is_host_transfer = true" in code


def torch_collective(op_name: str) -> str | None:
    """Name a collective by its plain form: `_c10d_functional.all_reduce_` is `all_reduce`."""
    collective = _TORCH_COLLECTIVE.fullmatch(op_name)
    if collective is None:
        return None
    return collective[1].removesuffix("_").removesuffix("_out")


def may_communicate(opening: bytes) -> bool:
    """Say whether the start of a text shows a collective, or a program for several devices."""
    return any(sign in opening for sign in _SIGNS_IN_OPENING)


def can_have_collectives(text: Text) -> bool:
    """Say whether the text is in a language whose collectives are known."""
    return text.dialect in _SIGN_BY_LANGUAGE


def part_with_collectives(text: Text) -> tuple[Text, Sequence[int]] | None:
    """Return the part of a text that must be parsed to find its collectives, and the number of each line.

    Return None if it has no sign of one. An HLO instruction states its own shape, so only the lines with a
    sign are kept. That spares parsing a large module for each of its passes.
    """
    content = (text.excerpt or text).content
    if not can_have_collectives(text) or not re.search(_SIGN_BY_LANGUAGE[text.dialect], content):
        return None
    if text.dialect != "hlo":
        return text, range(content.count("\n") + 1)
    lines: dict[int, str] = {}
    number = 0
    counted_to = 0
    for sign in re.finditer(_SIGN_BY_LANGUAGE["hlo"] + ".*", content):
        number += content.count("\n", counted_to, sign.start())
        counted_to = sign.start()
        lines[number] = content[content.rfind("\n", 0, sign.start()) + 1 : sign.end()] + "\n"
    return Text("".join(lines.values()), "hlo"), list(lines)
