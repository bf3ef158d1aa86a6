"""A compile in plain words: why it ran again, where it broke or failed, and where its time went."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from irlens_tui.model.stack import Frame, Stack
from irlens_tui.readers.json_text import integer, mapping, stack_frames, string
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.records import TorchRecord
from irlens_tui.readers.torch.tracebacks import frames_of

_THROWN_AWAY = "of that, tracing thrown away by a restart"
_TIMES = (
    ("in all", "entire_frame_compile_time_s"),
    (_THROWN_AWAY, "dynamo_time_before_restart_s"),
    ("of that, the backend (AOTAutograd and Inductor)", "backend_compile_time_s"),
    ("of the backend, pre-grad passes", "pre_grad_pass_time_us"),
    ("of the backend, joint-graph passes", "joint_graph_pass_time_us"),
    ("of the backend, Inductor", "inductor_compile_time_s"),
    ("of Inductor, post-grad passes", "post_grad_pass_time_us"),
    ("of Inductor, generating and building code", "code_gen_time_s"),
)
_SIZES = (("ops in the graph", "graph_op_count"), ("guards", "guard_count"))
_CACHE = re.compile(r"(fx_graph|aotautograd)_(?:bundled_)?cache_(hit|miss|bypass)")
INDUCTOR = "Inductor"
AOT_AUTOGRAD = "AOTAutograd"
_CACHE_NAMES = {"fx_graph": INDUCTOR, "aotautograd": AOT_AUTOGRAD}
_GUARD = re.compile(r"([!\d/]+): (.*)", re.DOTALL)
_BREAK_PLACE = re.compile(r"\AGraph break (?:\(.*?\) )?in user code at ")
_BREAK_END = re.compile(
    r"^ *(?:Hint:|Developer debug context:|User code traceback:|Traceback )", re.MULTILINE
)
_MAX_BREAKS = 20
_RECORDS_TRIED_FOR_STACK = 8


def details(function: Frame | None, records: Sequence[TorchRecord], ran_eagerly: bool) -> dict[str, object]:
    metrics = next(metrics_in(records, names.METRICS), {})
    fields: dict[str, object] = {
        "function": function and f"{function.function} at {function.file}:{function.line}",
        "why it ran eagerly" if ran_eagerly else "why it failed": failure(records, metrics),
        "why it recompiled": [_guard(guard) for guard in failed_guards(records, metrics)],
        "graph breaks": [_graph_break(text) for text in _texts(records, names.GRAPH_BREAK)],
    }
    if not fields["graph breaks"]:  # Old logs have only this, and not every restart is a break.
        fields["why tracing restarted"] = _strings(metrics.get("restart_reasons"))
    fields |= {
        "where the time went": _times(records, metrics),
        "caches": list(map(str, cache_lookups(records))),
    }
    fields |= {label: integer(metrics.get(field)) for label, field in _SIZES}
    fields["pytorch_version"] = string(metrics.get("pytorch_version"))
    return {label: value for label, value in fields.items() if value or value == 0}


def metrics_in(records: Sequence[TorchRecord], *kinds: str) -> Iterator[Mapping[str, Any]]:
    return (mapping(record.content().envelope.get(record.name)) for record in records if record.name in kinds)


def _texts(records: Sequence[TorchRecord], name: str) -> list[str]:
    return [record.text("text").content for record in records if record.name == name]


def _strings(value: object) -> list[str]:
    return [item.strip() for item in value if isinstance(item, str)] if isinstance(value, list) else []


def failure(records: Sequence[TorchRecord], metrics: Mapping[str, Any]) -> str:
    if kind := string(metrics.get("fail_type")):
        file = metrics.get("fail_user_frame_filename")
        line = metrics.get("fail_user_frame_lineno")
        place = f" (at {file}:{line})" if file else ""
        return f"{kind}: {string(metrics.get('fail_reason')).strip()}{place}"
    return f"see its {names.ERROR}" if any(record.name == names.ERROR for record in records) else ""


def failed_guards(records: Sequence[TorchRecord], metrics: Mapping[str, Any]) -> list[str]:
    """Return the guards whose failure caused a recompile. Several are a JSON list, but one is bare text."""
    guards = [
        guard
        for record in records
        if record.name == names.RECOMPILE_REASONS
        for guard in _strings(record.json()) or [record.text("text").content.strip()]
    ]
    return guards or _strings([metrics.get("recompile_reason")])


def _guard(reason: str) -> str:
    match = _GUARD.fullmatch(reason)
    return f"a guard of {match[1]} failed: {match[2]}" if match else reason


def _graph_break(text: str) -> str:
    """Return a graph break's place and reason, without the hints and tracebacks."""
    lines = _BREAK_PLACE.sub("", _BREAK_END.split(text, maxsplit=1)[0]).split("\n")
    said = (line.strip().removeprefix("Graph Break Reason: ").rstrip(":.") for line in lines)
    return ": ".join(line for line in said if line)


def _seconds(metrics: Mapping[str, Any], field: str) -> str | None:
    value = metrics.get(field)
    if not isinstance(value, int | float) or not 0 < value < 1e18:
        return None
    seconds = value / 1e6 if field.endswith("_us") else value
    return f"{seconds:.2f} s" if seconds >= 0.5 else f"{seconds * 1000:.3g} ms"


def _times(records: Sequence[TorchRecord], metrics: Mapping[str, Any]) -> dict[str, str]:
    times = {label: _seconds(metrics, field) for label, field in _TIMES}
    if not metrics.get("restart_reasons"):  # A failed compile counts all its time as before a restart.
        del times[_THROWN_AWAY]
    for label, kinds, field in (
        ("later, compiling the backward", (names.BACKWARD_METRICS,), "duration_us"),
        ("later, autotuning at run time", names.RUNTIME_METRICS, "runtime_triton_autotune_time_us"),
    ):
        total = sum(integer(later.get(field)) or 0 for later in metrics_in(records, *kinds))
        times[label] = _seconds({field: total}, field)
    return {label: time for label, time in times.items() if time}


class CacheLookup(NamedTuple):
    cache: str
    """INDUCTOR or AOT_AUTOGRAD."""
    outcome: str
    """`hit`, `miss` or `bypass`."""
    reason: str = ""

    @property
    def brief(self) -> str:
        return f"{self.cache}: {self.outcome}"

    def __str__(self) -> str:
        return f"{self.brief} ({self.reason})" if self.reason else self.brief


def cache_lookups(records: Sequence[TorchRecord]) -> Iterator[CacheLookup]:
    for record in records:
        if match := _CACHE.fullmatch(record.name):
            cache, outcome = match.groups()
            reason = mapping(record.json()).get("cache_bypass_reason") if outcome == "bypass" else ""
            yield CacheLookup(_CACHE_NAMES[cache], outcome, string(reason))


def stacks(records: Sequence[TorchRecord], files: Mapping[int | None, str]) -> list[Stack]:
    stacks = []
    start = next(metrics_in(records, names.START), {})
    if frames := stack_frames(start.get("stack"), files):
        stacks.append(Stack("Compile triggered from", frames))
    else:
        for record in records[:_RECORDS_TRIED_FOR_STACK]:
            if record.name != names.BULK and (
                frames := stack_frames(record.content().envelope.get("stack"), files)
            ):
                stacks.append(Stack(f"{record.name} logged from", frames))
                break
    for text in _texts(records, names.GRAPH_BREAK)[:_MAX_BREAKS]:
        traceback = text.partition("User code traceback:\n")[2].partition("\n\n")[0]
        if frames := frames_of(traceback):
            stacks.append(Stack("Graph break at", frames))
    return stacks
