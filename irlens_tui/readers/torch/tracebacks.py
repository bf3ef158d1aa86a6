"""Python tracebacks, as torch prints them into its records."""

import re
from collections.abc import Mapping

from irlens_tui.model.stack import Frame, Stack
from irlens_tui.readers.json_text import mapping

_FRAME = re.compile(r'(?m)^ *File "(.*)", line (\d{1,9}), in (.*)(?:\n +(?! |File ")(.*))?')
"""`  File "m.py", line 14, in forward`, and the code on the next line."""


def frames_of(traceback: str) -> tuple[Frame, ...]:
    return tuple(
        Frame(file, int(line), function, code.strip())
        for file, line, function, code in _FRAME.findall(traceback)
    )


def kernel_stacks(recorded: object) -> Mapping[str, list[Stack]]:
    """By kernel, the user's stacks that were fused into it. A key is a name, or `name:3` for one call."""
    found: dict[str, dict[tuple[Frame, ...], None]] = {}
    for key, tracebacks in mapping(recorded).items():
        for traceback in tracebacks if isinstance(tracebacks, list) else ():
            if isinstance(traceback, str) and (frames := frames_of(traceback)):
                found.setdefault(key.partition(":")[0], {})[frames] = None
    return {name: [Stack("Generated from", frames) for frames in stacks] for name, stacks in found.items()}
