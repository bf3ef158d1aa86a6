"""The lines of a TORCH_LOGS message. torch repeats one prefix on each, which tells messages apart."""

import re

from irlens_tui.readers.torch.prefix import ARTIFACT_PREFIX

_ANY_PREFIX = re.compile(ARTIFACT_PREFIX)
_TIME_OR_PLACE = re.compile(rb"[VIWEC]\d{4} [\d:.]+| \S+:\d+\]")
"""`V0131 12:00:01.123000` or ` torch/x.py:12]`"""
_DECORATION = re.compile(rb"\x1b\[[0-9;]*[mK]|\r+$")
"""Colours, which graphs have on a terminal, and the CR of a CRLF."""


def text_of(line: bytes, prefix: bytes) -> bytes:
    """Return what follows the prefix. Whatever a launcher put before the prefix is dropped too."""
    return _DECORATION.sub(b"", line.partition(prefix)[2].removeprefix(b" "))


def lines_of_writer(data: bytes, prefix: bytes) -> list[bytes]:
    """Return the text of the lines that the same process logged under the same compile and setting."""
    lines = []
    for line in data.split(b"\n"):
        other = _ANY_PREFIX.search(line)
        if other and _TIME_OR_PLACE.sub(b"", other[0]) == _TIME_OR_PLACE.sub(b"", prefix):
            lines.append(text_of(line, other[0]))
    return lines


def message_lines(data: bytes, prefix: bytes) -> tuple[list[bytes], bool]:
    """Return the text of the lines with this prefix, and whether another process wrote into one of them."""
    lines = [text_of(line, prefix) for line in data.split(b"\n") if prefix in line]
    return lines, any(b"] [__" in line and _ANY_PREFIX.search(line) for line in lines)
