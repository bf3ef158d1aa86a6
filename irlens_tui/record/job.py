"""Runs the user's command so that its streams, its signals and its exit code pass through."""

import os
import signal
from collections.abc import Mapping, Sequence

from irlens_tui.record import inside_job

_PASSED_ON = {
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
}
_SENT_TO_THE_WHOLE_GROUP = (signal.SIGINT, signal.SIGQUIT)
"""The terminal sends these to the job too, which must not get them twice."""
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
KILLED_BY_SIGNAL = 128
"""A shell's exit code for a killed job is this plus the signal's number."""


def recording_environment(folder: str, is_light: bool) -> dict[str, str]:
    """Return our own environment, with what starts the recorder in each Python process of the job."""
    site = os.path.join(os.path.dirname(inside_job.__file__), "site")
    environment = dict(os.environ)
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [site, environment.get("PYTHONPATH")]))
    environment[inside_job.FOLDER_VARIABLE] = os.path.abspath(folder)
    environment.pop(inside_job.LIGHT_VARIABLE, None)
    if is_light:
        environment[inside_job.LIGHT_VARIABLE] = "1"
    return environment


def run_job(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run a command to its end, and return its exit code. Raise OSError if it cannot be started."""
    awaited = {*_PASSED_ON, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    blocked_before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        job = os.posix_spawnp(
            command[0], list(command), environment, setsigmask=blocked_before, setsigdef=_IGNORED_BY_PYTHON
        )
        while True:
            received = signal.sigwaitinfo(awaited)
            if received.si_signo != signal.SIGCHLD:
                is_from_terminal = received.si_pid == 0 and received.si_signo in _SENT_TO_THE_WHOLE_GROUP
                if not is_from_terminal:
                    os.kill(job, received.si_signo)
                continue
            ended, status = os.waitpid(job, os.WNOHANG)
            if ended:
                code = os.waitstatus_to_exitcode(status)
                return code if code >= 0 else KILLED_BY_SIGNAL - code
    finally:
        while signal.sigtimedwait(awaited, 0):  # Drop those that were meant for the job.
            pass
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked_before)
