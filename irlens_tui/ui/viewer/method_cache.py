"""A cache for a method that does not keep its object alive."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

Result = TypeVar("Result")

_SIZE = 512


def method_cache(owner: object, method: Callable[..., Result]) -> Callable[..., Result]:
    """Cache a method's results without holding on to its owner.

    Caching the bound method would make a cycle, and a step's megabytes would wait for the collector.
    """
    return lru_cache(_SIZE)(partial(method, weakref.proxy(owner)))
