"""Writes what the user asked for, but never over an input."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from irlens_tui.model.problem import TraceError
from irlens_tui.report.output import encode


def check_target(path: str, inputs: Sequence[str]) -> None:
    for given in filter(os.path.exists, inputs):
        if os.path.exists(path) and os.path.samefile(path, given):
            raise TraceError(f"{path}: is an input, which is never written to; choose another file")
        inside = os.path.realpath(path).startswith(os.path.join(os.path.realpath(given), ""))
        if inside and os.path.exists(path) and not path.endswith(".html"):
            raise TraceError(
                f"{path}: is part of the input {given}, which is never written to; choose another file"
            )


def write_file(path: str, text: str, inputs: Sequence[str]) -> None:
    """Write the file whole or not at all, so that a failure keeps the previous one."""
    check_target(path, inputs)
    target = os.path.realpath(path)
    try:
        if os.path.exists(path) and not _is_replaceable(target):
            Path(path).write_bytes(encode(text))
        else:
            _replace(target, encode(text))
    except OSError as error:
        raise TraceError(f"{path}: cannot be written: {error.strerror}") from error


def _is_replaceable(path: str) -> bool:
    """Return False for a device, a pipe, a protected file, or a file in a read-only folder."""
    return os.path.isfile(path) and os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)


def _replace(path: str, data: bytes) -> None:
    with tempfile.TemporaryDirectory(prefix=".irlens-", dir=os.path.dirname(path)) as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(data)
        if os.path.exists(path):
            draft.chmod(os.stat(path).st_mode)
        draft.replace(path)


def write_private(name: str, suffix: str, text: str) -> str:
    """Write a new file in the temporary folder, readable by the user alone, and return its path."""
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[-40:]
    try:
        with tempfile.NamedTemporaryFile(prefix=f"irlens-{stem}-", suffix=suffix, delete=False) as file:
            file.write(encode(text))
    except OSError as error:
        raise TraceError(f"no file could be written in TMPDIR: {error.strerror}") from error
    return file.name
