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


def call_stacks(recorded: object) -> Mapping[str, list[Stack]]:
    """The user's stacks that were fused into each kernel. A key is its name, or `name:3` for one call."""
    found = {}
    for key, tracebacks in mapping(recorded).items():
        listed = tracebacks if isinstance(tracebacks, list) else ()
        stacks = (frames_of(traceback) for traceback in listed if isinstance(traceback, str))
        found[key] = [Stack("Generated from", frames) for frames in stacks if frames]
    return found


def kernel_stacks(recorded: object) -> Mapping[str, list[Stack]]:
    """The same by name, over all of a kernel's calls."""
    found: dict[str, dict[Stack, None]] = {}
    for key, stacks in call_stacks(recorded).items():
        found.setdefault(key.partition(":")[0], {}).update(dict.fromkeys(stacks))
    return {name: list(stacks) for name, stacks in found.items() if stacks}
