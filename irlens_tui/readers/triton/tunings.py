"""One rank's autotuning: from the events that record it, or else from the benchmark launches."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from irlens_tui.model.records import Launch, Trial, Tuning
from irlens_tui.readers.json_text import mapping, string
from irlens_tui.readers.triton.compilation import config_trait
from irlens_tui.readers.triton.events import EventPlace, in_any_autotuner
from irlens_tui.readers.triton.launches import LaunchRanges
from irlens_tui.readers.triton.variant import Traits, Variant
from irlens_tui.readers.triton.variants import Variants

_SETTING = re.compile(r"\b(\w+): (.*?)(?=, \w+: |$)")
"""Each part of `BLOCK: 64, num_warps: 4`."""
_ARGUMENT = re.compile(r"extracted_args\.(\w+)\.(shape|dtype|value)")
_OPTIONS = ("warps", "stages")


class _Recorded(NamedTuple):
    place: EventPlace
    name: str
    tried: Sequence[Variant]


class Tunings:
    def __init__(self, variants: Variants) -> None:
        self._variants = variants
        self._recorded: list[_Recorded] = []
        self._files: list[LaunchRanges] = []

    def watch(self, launches: LaunchRanges) -> bool:
        """Add a file's launches, and say whether it is the rank's first file."""
        self._files.append(launches)
        return len(self._files) == 1

    def add(self, place: EventPlace, name: str, best: str, tried: Sequence[Variant]) -> Variant | None:
        """Add a recorded tuning, and return its winner if `tried` shows which it is."""
        self._recorded.append(_Recorded(place, name, tried))
        return _only_match(best, tried)

    def read(self) -> Iterator[Tuning]:
        by_name: dict[str, list[Variant]] = {}
        for recorded in list(self._recorded):
            if recorded.name not in by_name:
                by_name[recorded.name] = list(self._variants.named(recorded.name))
            yield _from_event(recorded, by_name[recorded.name])
        for name in sorted({name for file in self._files for name in file.benchmarked} - by_name.keys()):
            variants = {variant.key: variant for variant in self._variants.named(name)}
            yield from _from_launches(
                name, variants, (one for file in self._files for one in file.read(variants))
            )


def _only_match(config: str, variants: Sequence[Variant]) -> Variant | None:
    """Return the variant that fits a config, if there is only one.

    A config holds no hash, and it can be several variants if the arguments were specialised.
    """
    matches = [variant for variant in variants if variant.has_ir and _fits(config, variant.traits)]
    return matches[0] if len(matches) == 1 else None


@lru_cache(maxsize=1024)
def _fits(config: str, traits: Traits) -> bool:
    settings = {config_trait(name): value for name, value in _SETTING.findall(config)}
    return bool(settings) and all(settings.get(name, value) == value for name, value in traits)


def _from_event(recorded: _Recorded, named: Sequence[Variant]) -> Tuning:
    event = recorded.place.event()
    result = mapping(event.get("autotune_result")) or event
    listed = mapping(event.get("compilation_analysis")).get("compilation_hashes")
    tried = (
        [variant for variant in named if variant.hash in listed]
        if isinstance(listed, list)
        else recorded.tried
    )
    trials = []
    for config, timings in mapping(result.get("configs_timings")).items():
        median = timings[0] if isinstance(timings, list) and timings else timings
        timed = isinstance(median, int | float) and math.isfinite(median)
        variant = _only_match(config, tried) or _only_match(config, named)
        winner = config == result.get("best_config")
        trials.append(Trial(config, variant and variant.key, median if timed else None, winner, not timed))
    return Tuning(recorded.name, string(result.get("autotune_key")) or None, tuple(trials))


def _from_launches(
    name: str, variants: dict[Hashable, Variant], launches: Iterator[Launch]
) -> Iterator[Tuning]:
    """Infer the tunings from the launches.

    Benchmarks with the same caller and arguments are one tuning, and the real launch among them won.

    The trace does not say which arguments were the key, nor how long anything took.
    """
    tried: dict[Hashable, dict[Hashable, None]] = {}
    winners: dict[Hashable, Hashable] = {}
    for launch in launches:
        constants = {
            trait for trait, value in variants[launch.kernel].traits if not value.startswith(("*", "i", "f"))
        }
        arguments = tuple(
            (match[1], repr(value))
            for field, value in launch.fields.items()
            if (match := _ARGUMENT.fullmatch(field))
            and (match[2] != "value" or _is_data(match[1], constants))
        )
        caller = tuple(takewhile(lambda frame: not in_any_autotuner(frame.file), launch.stack))
        if launch.benchmark:
            tried.setdefault((caller, arguments), {})[launch.kernel] = None
        else:
            winners.setdefault((caller, arguments), launch.kernel)
    for call, keys in tried.items():
        winner = winners.get(call)
        configs = _configs([variants[key] for key in keys])
        trials = (
            Trial(config, key, None, None if winner is None else key == winner, None)
            for key, config in zip(keys, configs, strict=True)
        )
        yield Tuning(name, None, tuple(trials))


def _is_data(argument: str, constants: set[str]) -> bool:
    # Older traces do not list the constants, which by convention are upper case.
    return argument not in constants and not (argument.isupper() and len(argument) > 1)


def _configs(variants: Sequence[Variant]) -> list[str]:
    settings = [dict(variant.traits) for variant in variants]
    shown = [
        n for n in settings[0] if n in _OPTIONS or any(other.get(n) != settings[0][n] for other in settings)
    ]
    return [
        ", ".join(f"{name}: {config_settings[name]}" for name in shown if name in config_settings)
        for config_settings in settings
    ]
