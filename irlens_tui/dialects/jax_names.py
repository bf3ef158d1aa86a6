"""The module paths in the names that JAX gives to ops and inputs, in HLO and StableHLO alike."""

import re
from functools import lru_cache

from irlens_tui.ir.module_path import ModulePath

_SCOPE = re.compile(r"(?:(?!p?jit\()\w+\()*([\w.\-]+)\)*")
"""`Block_0`, also inside transformations, as in `transpose(jvp(Block_0))`. `jit(silu)` is a function."""
_CONTROL_FLOW = re.compile(
    r"while|body|body_pred|cond|branch_\d+_fun|scan|checkpoint|remat\d?|rematted_computation|closed_call"
    r"|core_call|shard_map|pjit|custom_[jv]\w+_call\w*"
)
_KEY = re.compile(r"[^\[\]'\".<>]+")


@lru_cache(maxsize=4096)
def scope_path(scope: str) -> ModulePath:
    """Read `jit(f)/jvp(Net)/Block_0/Dense_1/dot_general` as `Net`, `Block_0`, `Dense_1`."""
    first_scope = scope.partition(";")[0]  # An op that replaced several has all their scopes.
    names = (_SCOPE.fullmatch(part) for part in first_scope.split("/")[:-1])
    return tuple(name[1] for name in names if name and not _CONTROL_FLOW.fullmatch(name[1]))


def input_path(name: str) -> ModulePath:
    """Read `state.params['layers'][3]['kernel']` as `layers`, `3`, `kernel`."""
    keys = _KEY.findall(name.removesuffix(".value"))
    if "params" in keys[:-1]:
        inside = keys[keys.index("params") + 1 :]
        if not inside[0].isdecimal():
            return tuple(inside)
    return tuple(keys)
