"""Provides `cached_property` as Python 3.12 has it, without a lock.

Before 3.12, one lock guards a property on all instances of a class. That makes each first use slow, and lets
a thread that works on one text hold up a thread that works on another.
"""

import functools
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

__all__ = ["cached_property", "drop_cached"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            # If two threads compute it at once, both get the first result.
            return instance.__dict__.setdefault(self.attrname, self.func(instance))


def drop_cached(instances: Iterable[object]) -> None:
    """Make each cached property of these objects be worked out anew, when it is next asked for."""
    for instance in instances:
        values = vars(instance)
        kind: type = type(instance)
        for name in _cached_names(kind).intersection(values):
            values.pop(name, None)


@functools.cache
def _cached_names(kind: type) -> frozenset[str]:
    return frozenset(name for name, member in vars(kind).items() if isinstance(member, cached_property))
