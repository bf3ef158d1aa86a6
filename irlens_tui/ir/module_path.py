"""The path of a module, such as `layers.17.mlp`, and the numbered instances in it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

ModulePath = tuple[str, ...]
"""The empty path is the model as a whole."""

_NUMBERED = re.compile(r"(?:(.+)_)?(\d{1,9})")
"""`17` in a list of modules, or flax's `Block_17`."""


class Instance(NamedTuple):
    """One of several modules that differ in their names only by a number."""

    path: ModulePath
    series: ModulePath
    """The path without the number: `layers` for `layers.17`, and `Block` for `Block_17`."""
    number: int


def dotted(path: ModulePath) -> str:
    return ".".join(path)


def common_path(paths: Iterable[ModulePath]) -> ModulePath:
    """Return the innermost module that holds all of these."""
    common: ModulePath | None = None
    for path in paths:
        if common is None:
            common = path
        while path[: len(common)] != common:
            common = common[:-1]
    return common or ()


def is_within(path: ModulePath, module: ModulePath) -> bool:
    return path[: len(module)] == module


@lru_cache(maxsize=4096)
def instance_in(path: ModulePath, depth: int = 0) -> Instance | None:
    """Find the outermost numbered module on a path, past its first `depth` names."""
    for position in range(depth, len(path)):
        if numbered := _NUMBERED.fullmatch(path[position]):
            series = path[:position]
            if numbered[1]:
                series += (numbered[1],)
            return Instance(path[: position + 1], series, int(numbered[2]))
    return None
