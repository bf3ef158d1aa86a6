"""Python tracebacks, as torch prints them into its records."""

import re
from collections.abc import Callable, Mapping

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
    """Map each kernel to the user's stacks that were fused into it. A key like `name:3` is one call."""
    stacks_by_key = {}
    for key, tracebacks in mapping(recorded).items():
        listed = tracebacks if isinstance(tracebacks, list) else ()
        stacks = (frames_of(traceback) for traceback in listed if isinstance(traceback, str))
        stacks_by_key[key] = [Stack("Generated from", frames) for frames in stacks if frames]
    return stacks_by_key


def kernel_stacks(read_recorded: Callable[[], object], kernel: str) -> list[Stack]:
    """List the distinct stacks of all calls of a kernel."""
    calls = {key: value for key, value in mapping(read_recorded()).items() if key.partition(":")[0] == kernel}
    return list(dict.fromkeys(stack for stacks in call_stacks(calls).values() for stack in stacks))
