"""Fields that several kinds of event share, and reading an event again from its place."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from irlens_tui.model.problem import TraceError
from irlens_tui.readers.json_text import loads, loads_exactly, mapping, mappings, string
from irlens_tui.storage.source import Source

_INDUCTORS_AUTOTUNER = ("_inductor/runtime/triton_heuristics.py", "_inductor/triton_heuristics.py")


class EventPlace(NamedTuple):
    source: Source
    start: int
    end: int

    def event(self, exactly: bool = False) -> Mapping[str, Any]:
        try:
            return mapping((loads_exactly if exactly else loads)(self.source.read(self.start, self.end)))
        except ValueError as error:
            raise TraceError(str(self.source.problem("this record is corrupt", self.start))) from error


def _in_tritons_autotuner(file: str) -> bool:
    return file.endswith("triton/runtime/autotuner.py")


def in_any_autotuner(file: str) -> bool:
    return _in_tritons_autotuner(file) or file.endswith(_INDUCTORS_AUTOTUNER)


class AutotunerRole(NamedTuple):
    is_benchmark: bool
    is_winner: bool
    """It is the real launch of the config that won."""


def autotuner_role(stack: object) -> AutotunerRole:
    """Tell from a launch's stack whether it was an autotuner's benchmark, or ran its winner."""
    callers = mappings(stack)
    autotuner = [frame for frame in callers if _in_tritons_autotuner(string(frame.get("filename")))]
    functions = [frame.get("name") for frame in autotuner]
    if "_bench" in functions or any(map(_is_inductors_benchmark, callers)):
        return AutotunerRole(is_benchmark=True, is_winner=False)
    # `@triton.heuristics` has a `run` in the same file, which passes on no config.
    passes_config = any("return self.fn.run(" not in string(frame.get("loc")) for frame in autotuner)
    return AutotunerRole(is_benchmark=False, is_winner="run" in functions and passes_config)


def _is_inductors_benchmark(frame: Mapping[str, Any]) -> bool:
    """Say whether the frame is `CachingAutotuner.bench`, which times a config, in coordinate descent too."""
    return frame.get("name") == "bench" and string(frame.get("filename")).endswith(_INDUCTORS_AUTOTUNER)


def launch_hash(launch: Mapping[str, Any]) -> str | None:
    return string(mapping(launch.get("compilation_metadata")).get("hash")) or None


def variant_id(name: str, digest: str | None) -> str:
    """Return the hash, or else the kernel's name, marked so that it cannot equal a hash."""
    return digest or f"\0{name}"
