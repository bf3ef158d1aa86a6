"""The command that opens a source line in the user's editor."""

import os
import shlex
from collections.abc import Mapping

from irlens_tui.model.problem import TraceError


def editor_command(file: str, line: int | None, environment: Mapping[str, str]) -> list[str]:
    """Return the command that opens a file in the user's editor.

    `file` comes from a trace. It is one argument, and absolute, so that it cannot pass for an option.
    """
    if not os.path.isfile(file):
        raise TraceError(f"{file} does not exist on this machine")
    try:
        editor = shlex.split(environment.get("EDITOR") or environment.get("VISUAL") or "vi")
    except ValueError as error:
        raise TraceError(f"$EDITOR cannot be read: {error}") from error
    return [*editor, f"+{line or 1}", os.path.abspath(file)]
