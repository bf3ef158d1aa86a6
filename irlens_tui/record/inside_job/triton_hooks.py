"""Records Triton's kernels in the form of a tritonparse trace, with the passes of each beside it."""

import importlib
import importlib.util
import inspect
import json
import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from . import pass_writer
from .recorder import Recorder

_TEXT_STAGES = ("source", "ttir", "glir", "ttgir", "llir", "ptx", "amdgcn")
_BINARY_SUFFIX = ".cubin"
_MOST_FRAMES = 50
_PADDING = "padding " * (1 << 14)
"""It is larger than the buffer of Triton's dump, which is one page of memory."""


def record_kernels(recorder: Recorder, compiler: Any) -> None:
    watcher = _Watcher(recorder)
    compile_kernel = compiler.compile
    get_cache_manager = compiler.get_cache_manager

    @wraps(compile_kernel)
    def compile_and_record(src: Any, *args: Any, **kwargs: Any) -> Any:
        return watcher.watch(src, lambda: compile_kernel(src, *args, **kwargs))

    @wraps(get_cache_manager)
    def get_watched_cache_manager(digest: str) -> Any:
        # Triton asks for this once it has the kernel's hash, which the dump's variables must not change.
        manager = get_cache_manager(digest)
        with recorder.guard("recording Triton's passes"):
            watcher.begin_kernel(digest, manager)
        return manager

    compiler.compile = compile_and_record
    compiler.get_cache_manager = get_watched_cache_manager


class _Compile:
    """One call of `triton.compile`."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.thread = threading.get_ident()
        self.started = time.perf_counter()
        self.digest = ""
        self.stages: dict[str, str] = {}
        """The text of each stage that it has finished."""
        self.stage_ends: dict[str, float] = {}
        self.replaced_variables: dict[str, str | None] = {}


class _Watcher:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._pipe: int | None = None
        self._may_dump = recorder.with_passes
        self._begin_process()
        os.register_at_fork(after_in_child=self._begin_process)

    def _begin_process(self) -> None:
        # Triton opens its dump once, so the passes of a later fork would mix with its parent's.
        self._may_dump &= self._pipe is None
        self._lock = threading.RLock()
        self._current: _Compile | None = None
        self._written: set[str] = set()
        self._path = ""

    def watch(self, source: Any, compile_kernel: Callable[[], Any]) -> Any:
        """Run a compile and record it. The dump is one for the process, so threads take turns."""
        with self._lock:
            with self._recorder.guard("keeping the job's settings", loses_code=False):
                self._recorder.note_compile()
            with self._recorder.guard("recording Triton's launches", loses_code=False):
                self._begin_trace()
            current = self._current = _Compile(source)
            try:
                kernel = compile_kernel()
            except Exception as error:
                self._finish(current, None, error)
                raise
            else:
                self._finish(current, kernel, None)
                return kernel
            finally:
                self._current = None
                self._stop_dump(current)

    def _begin_trace(self) -> None:
        if self._path:
            return
        recorder = self._recorder
        rank = "none" if recorder.rank is None else recorder.rank
        process = f"pid_{os.getpid()}_host_{os.uname().nodename}"
        name = f"dedicated_log_triton_trace_record_rank_{rank}_{process}_.ndjson"
        self._path = recorder.path("triton", name)
        if recorder.with_passes:
            _trace_launches(os.path.dirname(self._path))

    def begin_kernel(self, digest: str, cache_manager: Any) -> None:
        current = self._current
        if current is None or current.digest or current.thread != threading.get_ident():
            return
        current.digest = digest
        put = cache_manager.put

        def put_and_keep(data: Any, file_name: str, *args: Any, **kwargs: Any) -> Any:
            path = put(data, file_name, *args, **kwargs)
            with self._recorder.guard("recording a Triton stage"):
                self._end_stage(current, file_name.rpartition(".")[2], path)
            return path

        cache_manager.put = put_and_keep
        if self._claim_passes(digest):
            # If the compiler crashes, this is all that says which kernel the passes are of.
            self._write_event(current, {"hash": digest, "name": getattr(current.source, "name", "kernel")})
            self._start_dump(current)

    def _claim_passes(self, digest: str) -> bool:
        """Say whether this process is the job's first to compile the kernel. Others use the cache."""
        if (
            not self._may_dump
            or os.environ.get("MLIR_ENABLE_DUMP", "0") != "0"
            or not self._recorder.has_room()
        ):
            return False
        folder = os.path.dirname(self._path)
        if os.path.exists(os.path.join(folder, digest + pass_writer.SUFFIX)):
            return False
        try:
            os.close(os.open(pass_writer.unfinished_path(folder, digest), os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            return False
        return True

    def _start_dump(self, current: _Compile) -> None:
        if self._pipe is None:
            self._pipe = _start_pass_writer(os.path.dirname(self._path))
        variables = {
            "MLIR_DUMP_PATH": f"/dev/fd/{self._pipe}",
            "MLIR_ENABLE_DUMP": "1",
            "TRITON_ALWAYS_COMPILE": "1",
        }
        current.replaced_variables = {name: os.environ.get(name) for name in variables}
        os.environ.update(variables)
        _tell_pass_writer(f"begin {current.digest}")

    def _end_stage(self, current: _Compile, stage: str, path: str) -> None:
        current.stage_ends[stage] = time.perf_counter()
        if stage not in _TEXT_STAGES:
            return
        current.stages[stage] = _read(path)
        if current.replaced_variables:
            _tell_pass_writer(f"stage {stage}")

    def _stop_dump(self, current: _Compile) -> None:
        if current.replaced_variables:
            with self._recorder.guard("recording Triton's passes"):
                _tell_pass_writer("end")
                _tell_pass_writer(_PADDING)
        for name, value in current.replaced_variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    def _finish(self, current: _Compile, kernel: Any, error: Exception | None) -> None:
        """Write a compile's event. One that fails before it has a hash has nothing to show."""
        if not current.digest or current.digest in self._written:
            return
        self._written.add(current.digest)
        with self._recorder.guard("recording a Triton kernel"):
            metadata: dict[str, Any] = {
                "hash": current.digest,
                "name": getattr(current.source, "name", "kernel"),
            }
            if error is None:
                metadata |= kernel.metadata._asdict()
                metadata["cache_hit"] = not current.stage_ends
                current.stages = {stage: kernel.asm[stage] for stage in _TEXT_STAGES if stage in kernel.asm}
                self._keep_binary(current.digest, kernel.asm.get("cubin"))
            else:
                metadata["triton_version"] = sys.modules["triton"].__version__
                metadata["error"] = f"{type(error).__name__}: {error}"
            self._write_event(current, metadata)

    def _keep_binary(self, digest: str, cubin: bytes | None) -> None:
        """Keep the cubin, which states the kernel's registers and spills."""
        if cubin and self._recorder.has_room():
            with open(os.path.join(os.path.dirname(self._path), digest + _BINARY_SUFFIX), "wb") as file:
                file.write(cubin)

    def _write_event(self, current: _Compile, metadata: dict[str, Any]) -> None:
        source = current.source
        metadata["src_constants"] = {
            str(key): value for key, value in getattr(source, "constants", {}).items()
        }
        metadata["src_attrs"] = {str(key): value for key, value in getattr(source, "attrs", {}).items()}
        metadata["times"] = {"lowering_stages": _stage_microseconds(current)}
        payload = {
            "metadata": metadata,
            "file_content": {f"{metadata['name']}.{stage}": text for stage, text in current.stages.items()},
            "python_source": _python_source(source),
        }
        event = {"event_type": "compilation", "pid": os.getpid(), "stack": _stack(), "payload": payload}
        self._recorder.append(self._path, json.dumps(event, default=_plain, separators=(",", ":")) + "\n")


def _trace_launches(folder: str) -> None:
    """Have tritonparse record the launches, if the job has it and does not use it itself. It needs torch."""
    is_usable = "torch" in sys.modules and "tritonparse" not in sys.modules
    if not is_usable or importlib.util.find_spec("tritonparse") is None:
        return
    compilation = sys.modules["triton.knobs"].compilation
    listener = compilation.listener
    try:
        importlib.import_module("tritonparse.structured_logging").init(folder, enable_trace_launch=True)
    finally:
        compilation.listener = listener  # The compiles are recorded here, with or without it.


def _start_pass_writer(folder: str) -> int:
    """Start the process that stores the passes, and return the pipe to it."""
    reading, writing = os.pipe()
    try:
        subprocess.run(
            [sys.executable, "-I", "-S", pass_writer.__file__, folder],
            stdin=reading,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            check=True,
        )
    finally:
        os.close(reading)
    return writing


def _tell_pass_writer(message: str) -> None:
    """Have Triton dump an empty module that holds a message. `pass_writer.py` says why."""
    library = sys.modules["triton._C.libtriton"]
    context = _empty_context()
    builder = library.ir.builder(context)
    module = builder.create_module()
    module.set_attr(pass_writer.MESSAGE_ATTRIBUTE, builder.get_string_attr(message))
    passes = library.ir.pass_manager(context)
    passes.enable_debug()
    library.passes.common.add_symbol_dce(passes)
    try:
        passes.run(module, "message")
    except TypeError:  # Before Triton 3.6, a run has no name.
        passes.run(module)


@cache
def _empty_context() -> Any:
    ir = sys.modules["triton._C.libtriton"].ir
    context = ir.context()
    ir.load_dialects(context)
    return context


def _stage_microseconds(current: _Compile) -> list[tuple[str, int]]:
    ends = current.stage_ends
    starts = [current.started, *ends.values()]
    return [
        (stage, int((end - start) * 1e6)) for (stage, end), start in zip(ends.items(), starts, strict=False)
    ]


def _python_source(source: Any) -> dict[str, Any]:
    function = getattr(getattr(source, "fn", None), "fn", None)
    if function is None:  # It is compiled from a file of IR.
        return {}
    lines, first_line = inspect.getsourcelines(function)
    return {"file_path": inspect.getfile(function), "start_line": first_line, "code": "".join(lines)}


def _stack() -> list[dict[str, Any]]:
    frames = traceback.extract_stack(limit=_MOST_FRAMES)
    return [
        {"filename": frame.filename, "line": frame.lineno, "name": frame.name, "loc": frame.line}
        for frame in frames
        if os.path.dirname(frame.filename) != os.path.dirname(__file__)
    ]


def _plain(value: Any) -> Any:
    """Turn what JSON cannot hold into its fields if it is a dataclass, and else into its text."""
    if hasattr(value, "__dataclass_fields__"):
        return vars(value)
    return str(getattr(value, "value", value))  # A `tl.constexpr` wraps its value.


def _read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
