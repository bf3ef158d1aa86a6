"""Records torch.compile: what TORCH_TRACE would hold, a graph for each pass, and the reasons against fusions.

It uses neither TORCH_TRACE nor TORCH_LOGS, so the job's own values of those work as they always do.
"""

import copy
import hashlib
import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from .recorder import Recorder
from .secrets import is_compiler_setting

PASS_PREFIX = "inductor_pass."
UNNAMED_PASSES = "unnamed"
FUSION_REASONS = "inductor_fusion_reasons"

_CACHES_OFF = {
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
    "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE": "0",
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
    "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE": "0",
    "VLLM_DISABLE_COMPILE_CACHE": "1",
}
"""Those that would hide the passes. The caches of built kernels and of autotuning stay in use."""
_COPIED_VARIABLE = re.compile(r"^os\.environ\['(\w+)'\] = '(.*)'\n", re.MULTILINE)
"""`fx_graph_runnable` copies each variable that has TORCH or TRITON in its name, whatever it holds."""


class _Printed(NamedTuple):
    """A graph as the trace last showed it."""

    parts: list[object]
    """The nodes with their targets and arguments. An edit puts another object in the place of one."""
    print_options: dict[str, Any]


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.just_printed: tuple[str, Any, dict[str, Any]] | None = None
        """The text, module and options of the latest `print_readable`, which the trace may get next."""
        self.running_passes: list[str] = []
        self.fusion_messages: list[str] = []


_state = _ThreadState()
_in_trace: WeakKeyDictionary[Any, _Printed] = WeakKeyDictionary()
"""By graph module. Passes also run on Inductor's own patterns, which the trace never shows."""


def prepare(recorder: Recorder, torch: Any) -> None:
    if "INDUCTOR_PROVENANCE" not in os.environ:
        recorder.set_variable("INDUCTOR_PROVENANCE", "1")
    if recorder.with_passes:
        for name, value in _CACHES_OFF.items():
            recorder.set_variable(name, value)


def record_trace(recorder: Recorder, torch_logging: Any) -> None:
    handler = _TraceHandler(recorder)
    handler.setFormatter(torch_logging.TorchLogsFormatter(trace=True))
    torch_logging.trace_log.addHandler(handler)


class _TraceHandler(logging.Handler):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self._paths: dict[str, str] = {}
        """By process, since a fork inherits this handler."""

    def emit(self, record: logging.LogRecord) -> None:
        recorder = self._recorder
        with recorder.guard("recording torch.compile"):
            payload = vars(record).get("payload")
            if _state.just_printed and _state.just_printed[0] == payload:
                _, module, options = _state.just_printed
                _in_trace[module] = _Printed(_parts_of(module), options)
            _state.just_printed = None
            recorder.append(self._path(), self.format(_without_secrets(record)) + "\n")
            if payload is not None:
                recorder.note_compile()

    def _path(self) -> str:
        process = self._recorder.process_name
        if process not in self._paths:
            rank = "" if self._recorder.rank is None else f"rank_{self._recorder.rank}_"
            self._paths[process] = self._recorder.path(
                "torch", f"dedicated_log_torch_trace_{rank}{process}.log"
            )
        return self._paths[process]


def _without_secrets(record: logging.LogRecord) -> logging.LogRecord:
    payload = vars(record).get("payload")
    if not isinstance(payload, str) or "os.environ[" not in payload:
        return record
    kept = _COPIED_VARIABLE.sub(
        lambda line: line[0] if is_compiler_setting(line[1], line[2]) else "", payload
    )
    checksum = hashlib.md5(kept.encode(), usedforsecurity=False).hexdigest()
    record = copy.copy(record)
    vars(record).update(payload=kept, metadata={**vars(record)["metadata"], "has_payload": checksum})
    return record


def _write_artifact(name: str, payload: Callable[[], str]) -> None:
    sys.modules["torch._logging"].trace_structured(
        "artifact", metadata_fn=lambda: {"name": name, "encoding": "string"}, payload_fn=payload
    )


def watch_printed_graphs(recorder: Recorder, graph_module: Any) -> None:
    """Learn which graph each text of the trace shows, so that a pass is compared with just that text."""
    if not recorder.with_passes:
        return
    print_readable = graph_module.GraphModule.print_readable

    @wraps(print_readable)
    def print_and_remember(module: Any, *args: Any, **kwargs: Any) -> Any:
        text = print_readable(module, *args, **kwargs)
        _state.just_printed = (text, module, kwargs) if not args else None
        return text

    graph_module.GraphModule.print_readable = print_and_remember


def _parts_of(module: Any) -> list[object]:
    graphs = [inner.graph for inner in module.modules() if hasattr(type(inner), "print_readable")]
    nodes = (node for graph in graphs for node in graph.nodes)
    return [part for node in nodes for part in (node, node.target, node.args, node.kwargs)]


def _write_if_changed(recorder: Recorder, module: Any, pass_name: str) -> None:
    """Print a graph only if it changed. Looking costs a hundredth of printing."""
    with recorder.guard("recording an Inductor pass"):
        printed = _in_trace.get(module) if module is not None else None
        if printed and list(map(id, printed.parts)) != list(map(id, _parts_of(module))):
            _write_artifact(PASS_PREFIX + pass_name, lambda: module.print_readable(**printed.print_options))


@contextmanager
def _running_pass(recorder: Recorder, module: Any, name: str) -> Iterator[None]:
    """Record a pass's result. What changed before it belongs to the pass around it, or to no named pass."""
    running = _state.running_passes
    _write_if_changed(recorder, module, running[-1] if running else UNNAMED_PASSES)
    running.append(name)
    try:
        yield
    finally:
        running.pop()
    _write_if_changed(recorder, module, name)


def record_passes(recorder: Recorder, observers: Any) -> None:
    """Watch the observer that Inductor runs each of its named passes in."""
    if not recorder.with_passes:
        return
    observer_class = observers.GraphTransformObserver
    enter = observer_class.__enter__
    leave = observer_class.__exit__

    def enter_pass(observer: Any) -> Any:
        observer.recorded_pass = _running_pass(recorder, getattr(observer, "gm", None), _name_of(observer))
        observer.recorded_pass.__enter__()
        return enter(observer)

    def leave_pass(observer: Any, *error: Any) -> Any:
        observer.recorded_pass.__exit__(*error)
        return leave(observer, *error)

    observer_class.__enter__ = enter_pass
    observer_class.__exit__ = leave_pass


def _name_of(observer: Any) -> str:
    return str(getattr(observer, "passname", UNNAMED_PASSES))


def record_custom_passes(recorder: Recorder, custom_passes: Any) -> None:
    """Watch each subclass of `CustomGraphPass`. vLLM runs all of its own inside one pass of Inductor's."""
    if not recorder.with_passes:
        return

    def watch_subclass(subclass: Any, /, **kwargs: Any) -> None:
        super(custom_passes.CustomGraphPass, subclass).__init_subclass__(**kwargs)
        call = vars(subclass).get("__call__")
        if not callable(call):
            return

        @wraps(call)
        def call_and_record(self: Any, *args: Any, **kwargs: Any) -> Any:
            module = getattr(args[0], "owning_module", None) if args else None
            with _running_pass(recorder, module, type(self).__name__):
                return call(self, *args, **kwargs)

        subclass.__call__ = call_and_record

    custom_passes.CustomGraphPass.__init_subclass__ = classmethod(watch_subclass)


class _FusionLog(logging.Logger):
    """Keeps every message, and passes on those that the job's own TORCH_LOGS asks for."""

    def __init__(self, recorder: Recorder, original: logging.Logger) -> None:
        super().__init__(original.name, logging.DEBUG)
        self._recorder = recorder
        self._original = original

    def handle(self, record: logging.LogRecord) -> None:
        with self._recorder.guard("recording a fusion's reason"):
            _state.fusion_messages.append(record.getMessage())
        if self._original.isEnabledFor(record.levelno):
            self._original.handle(record)


def record_fusion_reasons(recorder: Recorder, scheduler: Any) -> None:
    """Write the messages of TORCH_LOGS=fusion into the trace, once for each graph."""
    if not recorder.with_passes:
        return
    schedule = scheduler.Scheduler.__init__

    @wraps(schedule)
    def schedule_and_record(*args: Any, **kwargs: Any) -> None:
        _state.fusion_messages.clear()
        schedule(*args, **kwargs)
        with recorder.guard("recording the reasons against fusions"):
            if _state.fusion_messages:
                _write_artifact(FUSION_REASONS, lambda: "\n".join(_state.fusion_messages))

    scheduler.fusion_log = _FusionLog(recorder, scheduler.fusion_log)
    scheduler.Scheduler.__init__ = schedule_and_record
