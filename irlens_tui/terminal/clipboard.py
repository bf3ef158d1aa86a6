"""Gets text to the clipboard of the user's own machine, and claims no more than is known."""

import base64
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

ROUTES = ("auto", "local", "tmux", "screen", "osc52", "file")

SAFE_BYTES = 12_000
"""mosh silently cuts more than this, so a file is written as well."""
MAX_SEQUENCE_BYTES = 74_000
"""Past this some terminals print the payload instead of taking it."""
_SCREEN_PIECE = 76
_TIMEOUT_SECONDS = 3
_MULTIPLEXERS = ("tmux", "screen")
_OUTER_TMUX = "a tmux on your own machine passes it on only after `tmux set -s set-clipboard on`"


class Delivery(NamedTuple):
    message: str
    """With `{}` for what was copied. Empty if nothing could be sent."""
    sequence: str = ""
    """To be written to the terminal."""
    needs_file: bool = False
    confirmed: bool = False
    """It is known to have arrived."""


def deliver(data: bytes, route: str, environment: Mapping[str, str]) -> Delivery:
    """Put data on the clipboard. This runs programs, so it must not run on the UI thread."""
    over_ssh = any(name in environment for name in ("SSH_TTY", "SSH_CONNECTION", "SSH_CLIENT"))
    if (route == "local" or (route == "auto" and not over_ssh)) and _copy_locally(data, environment):
        return Delivery("Copied {}", confirmed=True)
    if route == "tmux" or (route == "auto" and environment.get("TMUX")):
        return _through_tmux(data, environment)
    if route in ("local", "file") or len(data) > MAX_SEQUENCE_BYTES:
        return Delivery("", needs_file=True)
    if route == "screen" or (route == "auto" and environment.get("STY")):
        return _sent(data, _for_screen(data))
    term = environment.get("TERM", "")
    if route == "auto" and term.startswith(_MULTIPLEXERS):
        return _through_outer_multiplexer(data, term)
    return _sent(data, _osc52(data))


def _sent(data: bytes, sequence: str, also: str = "") -> Delivery:
    message = f"Sent {{}} to your terminal's clipboard{also}"
    if len(data) > SAFE_BYTES:
        return Delivery(f"{message}, which may be too much for it", sequence, needs_file=True)
    return Delivery(message, sequence)


def _osc52(data: bytes) -> str:
    return f"\x1b]52;c;{base64.b64encode(data).decode()}\a"


def _for_screen(data: bytes) -> str:
    sequence = _osc52(data)
    pieces = (sequence[at : at + _SCREEN_PIECE] for at in range(0, len(sequence), _SCREEN_PIECE))
    return "".join(f"\x1bP{piece}\x1b\\" for piece in pieces)


def _for_tmux_passthrough(data: bytes) -> str:
    """Wrap OSC 52 for tmux. That is harmless where passthrough is off, and the only way out through mosh."""
    return "\x1bPtmux;" + _osc52(data).replace("\x1b", "\x1b\x1b") + "\x1b\\"


def _through_outer_multiplexer(data: bytes, term: str) -> Delivery:
    """Send the data through a tmux or screen on the other side of ssh, which cannot be asked anything."""
    # Either may call itself `screen`. Each drops the form that is meant for the other.
    wrapped = _for_tmux_passthrough(data) if term.startswith("tmux") else _for_screen(data)
    return Delivery(f"Sent {{}}, but {_OUTER_TMUX}", wrapped + _osc52(data), needs_file=True)


def _through_tmux(data: bytes, environment: Mapping[str, str]) -> Delivery:
    """Hand the data to tmux. With its default settings, it drops a program's OSC 52 but sends its own."""

    def ask(*words: str) -> str:
        return (
            (_run(["tmux", *words], b"", environment, capture=True) or b"").decode(errors="replace").strip()
        )

    def keep(why: str, sequence: str = "", needs_file: bool = False) -> Delivery:
        if _run(["tmux", "load-buffer", "-"], data, environment) is None:
            return Delivery("", sequence, needs_file=True)
        return Delivery(f"Put {{}} in the tmux buffer (prefix ]){why}", sequence, needs_file)

    if ask("show-options", "-sv", "set-clipboard") == "off":
        return keep(" only: set-clipboard is off")
    if len(data) > MAX_SEQUENCE_BYTES:
        return keep(" only: that is too much for a terminal's clipboard", needs_file=True)
    wrapped = _for_tmux_passthrough(data)
    if _run(["tmux", "load-buffer", "-w", "-"], data, environment) is None:
        return keep("; this tmux may not pass it on", wrapped, len(data) > SAFE_BYTES)
    if ask("display-message", "-p", "#{client_termname}").startswith(_MULTIPLEXERS):
        return Delivery(f"Put {{}} in the tmux buffer (prefix ]); {_OUTER_TMUX}", wrapped, needs_file=True)
    return _sent(data, wrapped, " and the tmux buffer (prefix ])")


def _copy_locally(data: bytes, environment: Mapping[str, str]) -> bool:
    programs = (
        (["pbcopy"], True),
        (["wl-copy"], "WAYLAND_DISPLAY" in environment),
        (["xclip", "-selection", "clipboard"], "DISPLAY" in environment),
    )
    usable = (
        command
        for command, wanted in programs
        if wanted and shutil.which(command[0], path=environment.get("PATH"))
    )
    return any(_run(command, data, environment) is not None for command in usable)


def _run(
    command: Sequence[str], data: bytes, environment: Mapping[str, str], capture: bool = False
) -> bytes | None:
    """Run a command, and return its output or None if it failed.

    xclip stays behind, so its output must not be waited for.
    """
    output = subprocess.PIPE if capture else subprocess.DEVNULL
    try:
        done = subprocess.run(
            command,
            input=data,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout or b""
