"""Fields that several kinds of event share, and reading an event again from its place."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from irlens_tui.model.problem import TraceError
from irlens_tui.model.stack import Frame
from irlens_tui.readers.json_text import integer, loads, loads_exactly, mapping, string
from irlens_tui.storage.source import Source

_INDUCTORS_AUTOTUNER = ("_inductor/runtime/triton_heuristics.py", "_inductor/triton_heuristics.py")


@dataclass(frozen=True, slots=True)
class Place:
    source: Source
    start: int
    end: int

    def event(self, exactly: bool = False) -> Mapping[str, Any]:
        try:
            return mapping((loads_exactly if exactly else loads)(self.source.read(self.start, self.end)))
        except ValueError as error:
            raise TraceError(str(self.source.problem("this record is corrupt", self.start))) from error


def frames(stack: object) -> tuple[Frame, ...]:
    return tuple(
        Frame(string(f.get("filename")), integer(f.get("line")), string(f.get("name")), string(f.get("loc")))
        for f in map(mapping, stack if isinstance(stack, list) else ())
    )


def in_autotuner(file: object) -> bool:
    return isinstance(file, str) and file.endswith("triton/runtime/autotuner.py")


def in_any_autotuner(file: str) -> bool:
    return in_autotuner(file) or file.endswith(_INDUCTORS_AUTOTUNER)


def autotuner_role(stack: object) -> tuple[bool, bool]:
    """Whether a launch is a benchmark, and whether it is the real launch of the config that won."""
    if any(map(_is_inductors_benchmark, map(mapping, stack if isinstance(stack, list) else ()))):
        return True, False
    calls = [
        f.get("name")
        for f in map(mapping, stack if isinstance(stack, list) else ())
        if in_autotuner(f.get("filename"))
    ]
    return "_bench" in calls, "_bench" not in calls and _is_autotuned(stack, calls)


def _is_inductors_benchmark(frame: Mapping[str, Any]) -> bool:
    """`CachingAutotuner.bench` times a config, for coordinate descent too."""
    return frame.get("name") == "bench" and string(frame.get("filename")).endswith(_INDUCTORS_AUTOTUNER)


def _is_autotuned(stack: Any, calls: list[object]) -> bool:
    """`@triton.heuristics` has a `run` in the same file, which passes on no config."""
    return "run" in calls and any(
        in_autotuner(f.get("filename")) and "return self.fn.run(" not in string(f.get("loc"))
        for f in map(mapping, stack)
    )


def launch_hash(launch: Mapping[str, Any]) -> str | None:
    return string(mapping(launch.get("compilation_metadata")).get("hash")) or None
