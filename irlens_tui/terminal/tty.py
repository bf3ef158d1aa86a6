"""The terminal to draw on and to take keys from."""

import os
import select
import signal
import sys
import time
from collections.abc import Mapping

from irlens_tui.model.problem import TraceError

_SECONDS_TO_LEAVE = 2
_ADVICE = "use `irlens-tui ls`, `show`, `diff`, `stats` or `blame` instead"


def claim_terminal() -> None:
    """Call it after any piped input has its own descriptor: keys are read from descriptor 0."""
    if not (os.isatty(1) and os.isatty(2)):
        raise TraceError(f"the browser needs a terminal, and the output is not one; {_ADVICE}")
    if os.environ.get("TERM") == "dumb":
        raise TraceError(
            f"the browser needs a terminal that can move the cursor, and TERM is dumb; {_ADVICE}"
        )
    if not os.isatty(0):
        try:
            keyboard = os.open("/dev/tty", os.O_RDWR)
        except OSError as error:
            raise TraceError(f"the browser needs a terminal to take keys from; {_ADVICE}") from error
        os.dup2(keyboard, 0)
        os.close(keyboard)


def stop_process_group() -> None:
    """Stop the whole job, as ctrl+z does: the shell prompts only once all its processes have stopped."""
    # Textual's handler for SIGCONT could run late, in another thread's turn, and resume a second time.
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGTSTP, signal.SIGCONT)}
    os.killpg(0, signal.SIGTSTP)
    for number, handler in handlers.items():
        signal.signal(number, handler)


def end_with_terminal() -> None:
    """Wait until the terminal is gone, which sends no SIGHUP under `setsid`, and end the process."""
    poll = select.poll()
    poll.register(0, select.POLLHUP)
    if any(events & select.POLLHUP for _, events in poll.poll()):
        os.kill(os.getpid(), signal.SIGHUP)
        # Textual can block for good on a write to the dead terminal.
        time.sleep(_SECONDS_TO_LEAVE)
        os._exit(128 + signal.SIGHUP)


def has_utf8_locale(environment: Mapping[str, str]) -> bool:
    """Say whether the locale is UTF-8, going by the variables alone, as tmux does."""
    names = ["LC_ALL", "LC_CTYPE", "LANG"]
    if sys.flags.utf8_mode and environment.get("LC_CTYPE") == "C.UTF-8":
        names.remove("LC_CTYPE")  # Python itself has set it, in place of the C locale.
    locale = next(filter(None, map(environment.get, names)), "")
    return "utf8" in locale.lower().replace("-", "")
