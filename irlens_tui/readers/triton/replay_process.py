"""Runs the replay script under another Python, in a scratch folder that is gone when it returns."""

import contextlib
import gzip
import io
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import TraceError
from irlens_tui.model.progress import report_progress
from irlens_tui.readers.json_text import loads, mapping

TIME_LIMIT_SECONDS = 120.0
"""A kernel takes a second or two; the rest allows for importing Triton over NFS."""
NEEDED = "a replay needs a Python with Triton (pip install triton); name it with --python"

_SCRIPT = Path(__file__).with_name("replay_script.py")
_POLL_SECONDS = 0.05
_OUTPUT_KEPT = 1 << 20
_COMPILER_SETTINGS = ("TRITON_", "MLIR_", "LLVM_", "USE_IR_LOC")


@dataclass(frozen=True)
class ScriptResult:
    status: int
    result: Mapping[str, Any]
    output: str
    """The end of its stdout and stderr."""
    log: bytes
    """Gzipped, since it outlives the scratch folder."""


def run_script(python: str, files: Mapping[str, str]) -> ScriptResult:
    executable = shutil.which(os.path.expanduser(python))
    if executable is None:
        raise TraceError(f"{python}: no such program; {NEEDED}")
    try:
        with tempfile.TemporaryDirectory(prefix="irlens-replay-") as folder:
            scratch = Path(folder)
            for name, content in files.items():
                (scratch / name).write_bytes(content.encode(errors="replace"))
            # Not the real path: a virtual environment's Python is a link out of it.
            status = _run(os.path.abspath(executable), scratch)
            output = _tail(scratch / "output").decode(errors="replace")
            return ScriptResult(
                status, _result(scratch / "result.json"), output, _gzipped(scratch / "passes.log")
            )
    except OSError as error:
        raise TraceError(f"{python}: the replay could not be run: {error.strerror}; {NEEDED}") from error


def _environment(scratch: Path) -> dict[str, str]:
    """Return the user's environment without the settings that would dump, trace or override.

    Settings that give the path of a tool are kept.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_COMPILER_SETTINGS) or name.endswith("_PATH")
    }
    return kept | {
        "MLIR_ENABLE_DUMP": "1",
        "MLIR_DUMP_PATH": str(scratch / "passes.log"),
        "TRITON_ALWAYS_COMPILE": "1",
        "TRITON_DUMP_PTXAS_LOG": "1",
        "TRITON_CACHE_DIR": str(scratch / "cache"),
        "TRITON_HOME": str(scratch),
        "TMPDIR": str(scratch),
    }


def _run(python: str, scratch: Path) -> int:
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    with (scratch / "output").open("wb") as output:
        process = subprocess.Popen(
            [python, str(_SCRIPT)],
            cwd=scratch,
            env=_environment(scratch),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while process.poll() is None:
            checkpoint()
            report_progress("compiling the kernel again")
            if time.monotonic() > deadline:
                raise TraceError(f"{python}: the replay was stopped after {TIME_LIMIT_SECONDS:g} seconds")
            time.sleep(_POLL_SECONDS)
        return process.returncode
    finally:
        if process.poll() is None:
            # The whole group, so that a ptxas goes too. It may have ended in this very moment.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _OUTPUT_KEPT))
        return file.read()


def _result(path: Path) -> Mapping[str, Any]:
    try:
        return mapping(loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}  # The script did not get that far, and its output says why.


def _gzipped(path: Path) -> bytes:
    if not path.exists():
        return b""
    packed = io.BytesIO()
    with path.open("rb") as file, gzip.open(packed, "wb", compresslevel=1) as packer:
        shutil.copyfileobj(file, packer)
    return packed.getvalue()
