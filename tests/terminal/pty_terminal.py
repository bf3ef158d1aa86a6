"""Runs a program on a pseudo-terminal, in the environment of a plain SSH login."""

import base64
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import pyte

_OSC52 = re.compile(rb"\x1b\]52;[a-z]*;([A-Za-z0-9+/=]*)(?:\x07|\x1b)")
_TMUX_PASSTHROUGH = re.compile(rb"\x1bPtmux;.*?(?<!\x1b)\x1b\\", re.DOTALL)
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=][0-9;]*[a-z]|\x1b\[\?[0-9;]*[mn]")
_LOCAL = (
    "TMUX",
    "STY",
    "COLORTERM",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "COLORFGBG",
    "LC_ALL",
    "LC_CTYPE",
)
_ROOT = Path(__file__).parents[2]


class Terminal:
    def __init__(self, command, size=(200, 50), controlling=True, **environment):
        self.output = bytearray()
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._drawn = 0
        self.fd, other_end = os.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.settings_before = termios.tcgetattr(self.fd)
        login = {name: value for name, value in os.environ.items() if name not in _LOCAL}
        login |= {"TERM": "xterm-256color", "LANG": "C.UTF-8", "SSH_TTY": "/dev/pts/0", **environment}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            env=login,
            cwd=_ROOT,
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if controlling else None,
        )
        os.close(other_end)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with suppress(OSError):
            os.close(self.fd)

    def _read(self, timeout):
        if not select.select([self.fd], [], [], max(0, timeout))[0]:
            return False
        try:
            data = os.read(self.fd, 1 << 20)
        except OSError:  # The program has ended.
            return False
        self.output += data
        return bool(data)

    def settle(self, quiet=0.4, limit=20):
        """Read until nothing comes for `quiet` seconds, and return when the last byte came."""
        last = start = time.perf_counter()
        while last - start < limit and self._read(quiet):
            last = time.perf_counter()
        return last

    @property
    def text(self):
        fresh = bytes(self.output[self._drawn :])
        self._drawn = len(self.output)
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", _TMUX_PASSTHROUGH.sub(b"", fresh)))
        return "\n".join(line.rstrip() for line in self._screen.display)

    def wait_until(self, condition, timeout=60):
        """Wait for a condition, and return when the bytes that met it arrived."""
        arrived = time.perf_counter()
        deadline = arrived + timeout
        while not condition():
            if not self._read(deadline - time.perf_counter()):
                raise TimeoutError(self.text)
            arrived = self.settle(quiet=0.002, limit=0.05)
        return arrived

    def wait_for(self, text):
        return self.wait_until(lambda: text in self.text)

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def exit_code(self):
        while self.process.poll() is None and self._read(30):
            pass
        self.settle(0.05)
        return self.process.wait(30)

    @property
    def clipboard(self):
        return [
            base64.b64decode(data).decode()
            for data in _OSC52.findall(_TMUX_PASSTHROUGH.sub(b"", self.output))
        ]

    def peak_mb(self):
        return (
            int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024
        )
