"""Timing a command, or the browser on a pseudo-terminal, as its user would feel it."""

import statistics
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.terminal.pty_terminal import Terminal

PROGRAM = [sys.executable, "-m", "irlens_tui"]
BASELINE = [sys.executable, Path(__file__).with_name("baseline_app.py")]
FIRST_DIFF = "y copy"
"""The footer offers it once there is a hunk or a rewrite."""
RUNS = 5

_ORJSON_LINES = """
import sys, orjson
for line in open(sys.argv[1], "rb", buffering=1 << 20):
    orjson.loads(line)
"""
# A child's peak memory starts at its parent's, so a small process starts the command.
_TIMER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_WRONLY, 0) for descriptor in (1, 2)]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
seconds = time.perf_counter() - started
print(seconds, usage.ru_maxrss, usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status))
"""
_ORJSON_WHOLE = "import sys, orjson; orjson.loads(open(sys.argv[1], 'rb').read())"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def run_once(command):
    report = subprocess.check_output([sys.executable, "-S", "-c", _TIMER, *map(str, command)], text=True)
    seconds, kilobytes, cpu_seconds, code = map(float, report.split())
    if code not in (0, 1):
        raise RuntimeError(f"{command} exited with {code}")
    return Cost(seconds, kilobytes / 1024, cpu_seconds)


def peak_of_all_processes(command):
    """Measure the megabytes of a command and its forks together, with each shared page counted once."""
    peak = 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):  # A process ended while it was looked at.
                forks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                reports = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (process.pid, *forks)]
                peak = max(peak, sum(int(report.split("Pss:")[1].split()[0]) for report in reports))
            time.sleep(0.05)
    return peak / 1024


def in_turns(*commands):
    """Return each command's median run.

    They take turns, so that a slow spell of the machine meets them all.
    """
    turns = [[run_once(command) for command in commands] for _ in range(RUNS)]
    return [sorted(costs)[RUNS // 2] for costs in zip(*turns, strict=True)]


def load_into_page_cache(path):
    subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)


def irlens(*arguments):
    return [*PROGRAM, *arguments]


def orjson_lines(path):
    return [sys.executable, "-c", _ORJSON_LINES, path]


def orjson_whole(path):
    return [sys.executable, "-c", _ORJSON_WHOLE, path]


def browser(*arguments):
    return Terminal([*PROGRAM, "--no-cache", *arguments])


def start_up(make, text):
    with make() as terminal:
        return terminal.wait_for(text) - terminal.started


def starts_in_turns(*starts):
    """Return the median seconds of each start, given as a maker of a terminal and a text to await."""
    turns = [[start_up(*start) for start in starts] for _ in range(RUNS)]
    return [statistics.median(column) for column in zip(*turns, strict=True)]


def first_screen(*arguments):
    """Measure the seconds to the first diff of the browser, and to the first screen of the baseline app."""
    return starts_in_turns((partial(browser, *arguments), FIRST_DIFF), (partial(Terminal, BASELINE), "ready"))


def first_screens(*paths, text=FIRST_DIFF):
    return starts_in_turns(*((partial(browser, path), text) for path in paths))


def finish_reading(terminal):
    terminal.wait_for(FIRST_DIFF)
    terminal.wait_until(lambda: "reading " not in terminal.text.partition("\n")[0], timeout=900)
    terminal.settle(1)


def browsing_memory(*arguments):
    with browser(*arguments) as terminal:
        finish_reading(terminal)
        return terminal.peak_mb()


def redraw(terminal, keys, quiet=0.12):
    """Return the seconds to the last byte of a key's redraw, and the bytes sent. A pause ends the redraw."""
    before = len(terminal.output)
    sent = time.perf_counter()
    terminal.send(keys)
    terminal.wait_until(lambda: len(terminal.output) > before)
    return terminal.settle(quiet) - sent, len(terminal.output) - before


def until_shown(terminal, keys, text):
    _ = terminal.text  # Catch up now, so that it is not timed.
    sent = time.perf_counter()
    terminal.send(keys)
    return terminal.wait_for(text) - sent
