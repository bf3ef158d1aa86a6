"""Tells a bad input from a bug of ours. Every `except Exception` in our own process ends here."""

import errno
import tempfile
import traceback

from irlens_tui.model.problem import TraceError

bugs: dict[str, str] = {}
"""For each traceback so far, where it was written. A bug that recurs is written once."""
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)


def shortage(error: Exception) -> str | None:
    """Say what the machine has run out of, if that caused the error."""
    if isinstance(error, MemoryError):
        return "there is not enough memory to read this"
    if isinstance(error, RuntimeError) and "can't start new thread" in str(error):
        return "no more threads can be started; end some processes, or raise `ulimit -u` or `ulimit -v`"
    if isinstance(error, OSError) and error.errno in _SHORTAGES:
        return f"the system refused: {error.strerror}; check `df` and `ulimit -a`"
    return None


def report_failure(error: Exception, path: str = "") -> str:
    """Word a failure in one line for the user. `path` names what was being read."""
    if isinstance(error, TraceError):
        return str(error)
    if lack := shortage(error):
        cause = lack
    elif isinstance(error, RecursionError):
        cause = "the data is nested too deeply"
    else:
        stack = "".join(traceback.format_tb(error.__traceback__))
        if stack not in bugs:
            bugs[stack] = _write_traceback(error)
        cause = f"this is a bug in irlens-tui ({type(error).__name__}: {str(error)[:100]}); {bugs[stack]}"
    return f"{path}: {cause}" if path else cause


def _write_traceback(error: Exception) -> str:
    """Write the traceback to a file that only the user can read, since a message can quote their trace."""
    try:
        with tempfile.NamedTemporaryFile(
            "w", errors="backslashreplace", prefix="irlens-bug-", suffix=".txt", delete=False
        ) as file:
            traceback.print_exception(error, file=file)
    except OSError as reason:
        return f"its traceback could not be written: {reason.strerror}"
    return f"please report it with the traceback in {file.name}"
