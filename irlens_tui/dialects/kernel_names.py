"""The counter in a generated kernel's name. It says how many kernels came before, so it is noise."""

import re

from irlens_tui.ir.parsed import Parsed

_COUNTED = re.compile(
    r"(nvfuser_[a-z_]{1,40}?)_f\d+_c\d+_r\d+_g\d+"  # nvfuser_pointwise_f3_c1_r0_g0
    r"|(nvfuser)_\d+(?![^\W_])"  # nvfuser_12
    r"|\b((?:triton_[a-z]{3}|cpp)_fused\w*?)_\d+(?=_param_\d|_(?:[xyz]|r\d*_?)numel|\b)"  # cpp_fused_7
    r"|\b((?:loop|input)_(?:[a-z]+_)*fusion)(?:_\d+)?(?=_param_\d|\b)"  # loop_add_fusion_2
    r"|(?<=@)([\w\-]+_fusion|wrapped_[\w\-]+)(?:\.\d+)?(?=\()"  # @wrapped_tanh.1
)
_HINTS = ("nvfuser_", "_fused", "_fusion", "@wrapped_")
"""One is in each such name, and they are much quicker to look for."""


def has_counter(text: str) -> bool:
    return any(map(text.__contains__, _HINTS)) and _COUNTED.search(text) is not None


def without_counter(text: str) -> str:
    return _COUNTED.sub(lambda match: f"{match[match.lastindex or 0]}#", text)


def blank_kernel_counters(parsed: Parsed, all_keys: str) -> None:
    """Turn the names into values, so that two kernels which differ only in their counters stay apart."""
    mentions: dict[int, list[str]] = {}
    for hint in filter(all_keys.__contains__, _HINTS):
        for index, statement in enumerate(parsed.statements):
            key = statement.key
            if key and hint in key and index not in mentions:
                mentions[index] = [match[0] for match in _COUNTED.finditer(key)]
                statement.key = without_counter(key)
    parsed.use_undeclared(mentions)
