"""Reads `NAME.autotune.json`, which Triton's autotuner writes to its cache with `cache_results=True`."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from irlens_tui.model.node import Item
from irlens_tui.model.records import Trial, Tuning, TuningLog
from irlens_tui.readers.json_text import loads, mapping
from irlens_tui.storage.source import Source

SUFFIX = ".autotune.json"
_OPTIONS = ("num_warps", "num_ctas", "num_stages", "maxnreg")

Variants = Mapping[Hashable, Mapping[str, Any]]
"""The metadata of a kernel's compiled variants, by the keys of their nodes."""


class _Timing(NamedTuple):
    config: Mapping[str, Any]
    median_ms: float | None
    """None if the config failed, which Triton records as an infinite time."""


def read_cached_tuning(source: Source, variants: Variants) -> Iterator[list[Item]]:
    """Yield the file's tuning. `variants` may still grow, until the tuning is asked for."""
    try:
        content = mapping(loads(source.read_all()))
        timings = [_timing(config, times) for config, times in content["configs_timings"]]
        key = str(tuple(content["key"]))
    except (ValueError, TypeError, LookupError, OverflowError):
        yield [source.problem("is cut off, or is not the JSON that Triton's autotuner writes")]
    else:
        tunings = partial(_tunings, source.name.removesuffix(SUFFIX), key, timings, variants)
        yield [TuningLog(tunings, has_tunings=True)]


def _timing(config: object, times: Any) -> _Timing:
    """Take the median from `[median, 20th percentile, 80th percentile]`, or from a lone time."""
    median = times[0] if isinstance(times, list) else times
    return _Timing(mapping(config), median if math.isfinite(median) else None)


def _options(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}: {settings.get(name)}" for name in _OPTIONS)


def _tunings(name: str, key: str, timings: list[_Timing], variants: Variants) -> list[Tuning]:
    # The cache does not record a variant's constants, so only options that are unique can identify one.
    configs_with = Counter(_options(timing.config) for timing in timings)
    variant_options = {node: _options(metadata) for node, metadata in list(variants.items())}
    timed = [timing for timing in timings if timing.median_ms is not None]
    winner = min(timed, key=lambda timing: timing.median_ms or 0, default=None)
    trials = []
    for timing in timings:
        options = _options(timing.config)
        nodes = [node for node, others in variant_options.items() if others == options]
        failed = timing.median_ms is None
        node = nodes[0] if len(nodes) == configs_with[options] == 1 and not failed else None
        constants = [f"{name}: {value}" for name, value in mapping(timing.config.get("kwargs")).items()]
        trials.append(
            Trial(", ".join([*constants, options]), node, timing.median_ms, timing is winner, failed)
        )
    return [Tuning(name, key, tuple(trials))]
