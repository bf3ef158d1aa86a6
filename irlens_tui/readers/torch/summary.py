"""A compile as one row: its time, its cache, and why it ran again, broke or failed."""

import re
from collections.abc import Mapping
from typing import Any

from irlens_tui.model.program import CompileSummary, Reason
from irlens_tui.model.stack import Frame, innermost_user_frame
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.diagnostics import (
    AOT_AUTOGRAD,
    INDUCTOR,
    cache_lookups,
    failed_guards,
    failure,
    metrics_in,
)
from irlens_tui.readers.torch.records import TorchRecord
from irlens_tui.readers.torch.sections import CompileSection
from irlens_tui.readers.torch.tracebacks import frames_of

_BREAK_PLACE = re.compile(r"in user code at (.*):(\d{1,9})\s*$", re.MULTILINE)
_BREAK_REASON = re.compile(r"^(?:Graph Break )?Reason: (?:Unsupported: )?", re.MULTILINE)
_PREAMBLE = re.compile(r"\A(?:Encountered graph break|Failed to handle graph break).*:\s*\n")
"""Says how Dynamo met the break, which differs between a function and its callers."""
_EXPLANATION = re.compile(r"\A.*\n +Explanation: (.*?)(?:\. [A-Z]|\.?$)", re.MULTILINE)
"""The first sentence of the line below the title."""
_HINT = re.compile(r"^\s*Hint: (.+)$", re.MULTILINE)
_STOCK_HINT = re.compile(r"(?:report|file) an issue|graph break is (?:fundamental|difficult)", re.IGNORECASE)
_REMEDIES = (
    (
        r"size mismatch|stride mismatch|\.size\(\)\[",
        "Mark that dimension with torch._dynamo.mark_dynamic, or pad it to one size.",
    ),
    (r"rank mismatch", "Reshape that input to one number of dimensions before the call."),
    (
        r"dtype mismatch|dispatch key set mismatch|device",
        "Convert that input to one type and device before the call.",
    ),
    (
        r"requires_grad mismatch|GLOBAL_STATE",
        "Call it in one mode of grad and autocast, or accept a compile for each.",
    ),
    (
        r"___check_(?:obj|type)_id|\bis (?:not )?None",
        "Pass the same kind of object each time, and make functions and modules only once.",
    ),
    (r"\blen\(", "Give that list or dict one length, or stack its tensors into one."),
    (r"[=<>]= -?\d", "Pass that number as a tensor, or keep it out of the compiled code."),
)
"""For what a failed guard says, such as `tensor 'x' size mismatch at index 0`. The first match counts."""
_GUARD_PLACE = re.compile(r"  # (\S+):(\d{1,9}) in (\S+)")
"""`name == 'a'  # return x + len(name)  # project/m.py:15 in by_name`"""
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")
"""`<function step at 0x7f1bc3884cc0>`. It differs between runs and ranks, though the reason is the same."""
_LAST_REASON = re.compile(r"last reason: (.*?)(?:\nTo log all|\Z)", re.DOTALL)

_BREAKS_NOT_PRINTED = "The log has no graph break; they are printed only with graph_breaks in TORCH_LOGS."
_BREAKS_NOT_LOGGED = (
    "Tracing restarted, but no graph break was logged; record with TORCH_LOGS=graph_breaks to see any."
)


def summary(compiled: CompileSection) -> CompileSummary:
    records = list(compiled.records)
    metrics = next(metrics_in(records, names.METRICS), {})
    breaks = [_graph_break(record) for record in records if record.name == names.GRAPH_BREAK]
    has_ended = any(record.name == names.METRICS for record in records)
    why_failed = "" if has_ended else None
    if compiled.failed:
        why_failed = (failure(records, metrics) or compiled.failure_kind).partition("\n  Explanation")[0]
    return CompileSummary(
        compiled.function,
        _total_us(metrics),
        _cache(compiled),
        _recompile(compiled, metrics),
        list({(each.text, each.place): each for each in breaks}.values()),
        "" if breaks else _why_breaks_unknown(compiled, metrics),
        why_failed and " ".join(why_failed.split()),
        compiled.hit_limit,
        compiled.ran_eagerly,
        compiled.is_recompile,
    )


def _total_us(metrics: Mapping[str, Any]) -> float | None:
    for name, scale in (("duration_us", 1), ("entire_frame_compile_time_s", 1e6)):
        value = metrics.get(name)
        if isinstance(value, int | float) and 0 < value < 1e18:
            return round(value * scale)
    return None


def _cache(compiled: CompileSection) -> str | None:
    """Say whether the compile hit a cache. Inductor's outranks AOTAutograd's, since it saves the most."""
    outcomes: dict[str, dict[str, None]] = {}
    for lookup in cache_lookups(compiled.records):
        outcomes.setdefault(lookup.cache, {})[lookup.outcome] = None
    if telling := outcomes.get(INDUCTOR) or outcomes.get(AOT_AUTOGRAD):
        return ", ".join(telling)
    return "hit" if compiled.cached else None


def _recompile(compiled: CompileSection, metrics: Mapping[str, Any]) -> Reason | None:
    """Return the failed guard of the latest earlier compile."""
    kinds = (names.RECOMPILE_REASONS, names.LIMIT_WARNING)
    record = next((record for record in compiled.records if record.name in kinds), None)
    guards = failed_guards(compiled.records, metrics)
    if record and not guards:
        guards = _LAST_REASON.findall(record.text("text").content)
    if not guards:
        return None
    first_line = guards[0].partition("\n")[0]
    frames = frames_of(guards[0])
    if not frames and (place := _GUARD_PLACE.search(first_line)) and not place[1].startswith("_dynamo/"):
        frames = (Frame(place[1], int(place[2]), place[3]),)
    text = first_line.partition("  # ")[0].strip()
    remedy = next((remedy for pattern, remedy in _REMEDIES if re.search(pattern, text)), "")
    users_line = innermost_user_frame(frames) or compiled.function
    return Reason(text, users_line, record.key if record else None, remedy=remedy)


def _graph_break(record: TorchRecord) -> Reason:
    message = record.text("text").content
    said = _PREAMBLE.sub("", _BREAK_REASON.split(message, maxsplit=1)[-1])
    text = said.strip().partition("\n")[0].strip()
    if explanation := _EXPLANATION.match(said):
        text = f"{text.rstrip('.')}: {explanation[1].strip()}"
    place = _BREAK_PLACE.search(message)
    innermost = Frame(place[1], int(place[2])) if place else None
    reason = Reason(_ADDRESS.sub("", text), innermost, record.key, hints=_hints(message))
    caller = innermost_user_frame(frames_of(message.partition("User code traceback:")[2]))
    if caller and (innermost is None or innermost.is_library):
        return reason._replace(place=Frame(caller.file, caller.line), inside=innermost)
    return reason


def _hints(message: str) -> tuple[str, ...]:
    """List torch's remedies for the first break in a message, without those that it gives for any break."""
    first_break = message.partition("Developer debug context:")[0]
    hints = (_ADDRESS.sub("", hint).strip() for hint in _HINT.findall(first_break))
    return tuple(hint for hint in hints if not _STOCK_HINT.search(hint))


def _why_breaks_unknown(compiled: CompileSection, metrics: Mapping[str, Any]) -> str:
    settings = compiled.origin.settings
    if settings is not None:
        return "" if "graph_breaks" in settings else _BREAKS_NOT_PRINTED
    return _BREAKS_NOT_LOGGED if metrics.get("restart_reasons") else ""
