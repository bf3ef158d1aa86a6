"""Python tracebacks, as torch prints them into its records."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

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


def kernel_stacks(recorded: object) -> Mapping[str, Callable[[], list[Stack]]]:
    """Map each kernel's name to the stacks of all its calls, which are parsed when they are asked for."""
    calls: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for key, tracebacks in mapping(recorded).items():
        if tracebacks:
            calls[key.partition(":")[0]][key] = tracebacks
    return {name: partial(_distinct_stacks, kernel_calls) for name, kernel_calls in calls.items()}


def _distinct_stacks(calls: object) -> list[Stack]:
    return list(dict.fromkeys(stack for stacks in call_stacks(calls).values() for stack in stacks))
