"""Tells a bad input from a bug of ours. Every `except Exception` ends here."""

import tempfile
import traceback

from irlens_tui.model.problem import TraceError

bugs: dict[str, str] = {}
"""For each traceback so far, where it was written. A bug that recurs is written once."""


def report_failure(error: Exception, path: str = "") -> str:
    """One line for the user. `path` names what was being read."""
    if isinstance(error, TraceError):
        return str(error)
    if isinstance(error, MemoryError):
        cause = "there is not enough memory to read this"
    elif isinstance(error, RecursionError):
        cause = "the data is nested too deeply"
    else:
        stack = "".join(traceback.format_tb(error.__traceback__))
        if stack not in bugs:
            bugs[stack] = _write_traceback(error)
        cause = f"this is a bug in irlens-tui ({type(error).__name__}: {str(error)[:100]}); {bugs[stack]}"
    return f"{path}: {cause}" if path else cause


def _write_traceback(error: Exception) -> str:
    """The file is readable by the user alone, since a message can quote their trace."""
    try:
        with tempfile.NamedTemporaryFile(
            "w", errors="backslashreplace", prefix="irlens-bug-", suffix=".txt", delete=False
        ) as file:
            traceback.print_exception(error, file=file)
    except OSError as reason:
        return f"its traceback could not be written: {reason.strerror}"
    return f"please report it with the traceback in {file.name}"
