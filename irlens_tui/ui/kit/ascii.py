"""Our marks in ASCII, for a terminal without UTF-8. Each keeps its width."""

import re

from rich.cells import cell_len

_ALIKE = {
    "-": "░─━–—−╌",
    "|": "│┃▏▕║",
    "+": "┌┐└┘├┤┬┴┼┏┓┗┛┯╭╮╯╰±",
    ">": "▸▶→›",
    "<": "←‹◀",
    "v": "▾▼↓",
    "^": "▴▲↑↕",
    ".": "·…",
    ":": "⋯",
    "~": "≈",
    "!": "≠⚠",
    "*": "★◆•●",
    "x": "×",
    "u": "µ",
    "'": "′",
    "]": "»",
    "[": "«",
    "#": "█▉▊▋▌▍▎▇▆▅▐",
    "%": "▒",
    "@": "▓",
    "=": "▄▃",
    "_": "▂▁",
}
ASCII_FOR = {mark: plain for plain, marks in _ALIKE.items() for mark in marks}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def to_ascii(text: str) -> str:
    return _NOT_ASCII.sub(lambda match: ASCII_FOR.get(match[0]) or "?" * cell_len(match[0]), text)
