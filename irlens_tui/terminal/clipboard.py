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


class Delivery(NamedTuple):
    message: str
    """With `{}` for what was copied. Empty if nothing could be sent."""
    sequence: str = ""
    """To be written to the terminal."""
    needs_file: bool = False
    confirmed: bool = False
    """It is known to have arrived."""


def deliver(data: bytes, route: str, environment: Mapping[str, str]) -> Delivery:
    """Runs programs, so not for the UI thread."""
    over_ssh = any(name in environment for name in ("SSH_TTY", "SSH_CONNECTION", "SSH_CLIENT"))
    if (route == "local" or (route == "auto" and not over_ssh)) and _copy_locally(data, environment):
        return Delivery("Copied {}", confirmed=True)
    if route == "auto":
        route = "tmux" if environment.get("TMUX") else "screen" if environment.get("STY") else "osc52"
    if route == "tmux":
        return _through_tmux(data, environment)
    if route not in ("screen", "osc52") or len(data) > MAX_SEQUENCE_BYTES:
        return Delivery("", needs_file=True)
    sequence = _osc52(data)
    if route == "screen":
        pieces = (sequence[at : at + _SCREEN_PIECE] for at in range(0, len(sequence), _SCREEN_PIECE))
        sequence = "".join(f"\x1bP{piece}\x1b\\" for piece in pieces)
    return Delivery("Sent {} to your terminal's clipboard", sequence, len(data) > SAFE_BYTES)


def _osc52(data: bytes) -> str:
    return f"\x1b]52;c;{base64.b64encode(data).decode()}\a"


def _through_tmux(data: bytes, environment: Mapping[str, str]) -> Delivery:
    """With its default settings, tmux drops OSC 52 from a program, but sends its own."""
    setting = _run(["tmux", "show-options", "-sv", "set-clipboard"], b"", environment, capture=True)
    large = len(data) > SAFE_BYTES
    if setting is not None and setting.strip() == b"off":
        kept = _run(["tmux", "load-buffer", "-"], data, environment) is not None
        message = "Put {} in the tmux buffer (prefix ]) only: set-clipboard is off"
        return Delivery(message if kept else "", needs_file=not kept)
    # Harmless where passthrough is off, and the only way out through mosh.
    wrapped = (
        "\x1bPtmux;" + _osc52(data).replace("\x1b", "\x1b\x1b") + "\x1b\\"
        if len(data) <= MAX_SEQUENCE_BYTES
        else ""
    )
    if _run(["tmux", "load-buffer", "-w", "-"], data, environment) is not None:
        return Delivery(
            "Sent {} to your terminal's clipboard; also in the tmux buffer (prefix ])", wrapped, large
        )
    if _run(["tmux", "load-buffer", "-"], data, environment) is not None:
        return Delivery("Put {} in the tmux buffer (prefix ]); this tmux may not pass it on", wrapped, large)
    return Delivery("", wrapped, needs_file=True)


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
    """Its output, or None if it failed. xclip stays behind, so its output must not be waited for."""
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
