"""The colour schemes. Exact palette entries are used, because subtler ones turn black in 256 colours.

Text stands on the terminal's own background. Whatever sets a background sets its foreground too, so
every scheme is readable on a light or a dark terminal.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from rich.style import Style

_PLAIN = {
    "faint": "dim",
    "title": "bold",
    "bar": "reverse",
    "notice": "bold reverse",
    "thumb": "reverse",
    "key": "bold",
    "cursor": "reverse",
    "resting": "bold underline",
    "warning": "bold",
    "word": "bold reverse",
    "match": "reverse underline",
    "value": "underline",
    "picked": "bold underline",
    "lit": "bold",
    "comment": "dim",
    "user": "bold",
}
_ANSI = _PLAIN | {
    "warning": "bold yellow",
    "accent": "cyan",
    "plus": "green",
    "minus": "red",
    "arrow": "magenta",
    "old margin": "reverse red",
    "new margin": "reverse green",
    "old word": "bold reverse red",
    "new word": "bold reverse green",
    "op": "cyan",
    "number": "yellow",
    "lit": "reverse",
}
_ANSI |= {f"warp {warp}": f"color({colour})" for warp, colour in enumerate((6, 3, 5, 2, 12, 1, 14, 13))}
_WARP_FILLS = ((24, 94, 54, 22, 239, 88, 23, 58), (153, 223, 183, 157, 252, 217, 159, 229))
"""For dark and for light."""
_SYNTAX = ("op", "type", "number", "string", "attribute", "function", "comment")


class _SideColours(NamedTuple):
    """Holds the palette entries for the removed lines, or for the added ones."""

    line: int
    """Behind the whole line."""
    word: int
    """Behind the words that changed."""
    sign: int
    """For text that stands on the terminal's own background."""


def _palette(light: bool, old: _SideColours, new: _SideColours) -> dict[str, str]:
    """Make a scheme for 256 colours."""
    ink, panel, chosen, line = (16, 254, 153, 255) if light else (254, 237, 24, 235)
    on_default = (25, 30, 130, 94, 91, 125, 243) if light else (39, 37, 172, 143, 140, 168, 244)
    on_filled = (19, 23, 94, 58, 54, 89, 240) if light else (117, 152, 222, 187, 183, 218, 249)
    styles = _PLAIN | {
        "faint": "color(243)",
        "bar": f"color({ink}) on color({panel})",
        "heading": f"color({ink}) on color({panel})",
        "notice": f"color({130 if light else 214}) on color({panel})",
        "cursor": f"color({ink}) on color({chosen})",
        "resting": f"color({ink}) on color({panel})",
        "lit": f"color({ink}) on color({230 if light else 238})",
        "accent": f"color({on_default[0]})",
        "key": f"bold color({on_default[0]})",
        "warning": f"color({130 if light else 214})",
        "match": "color(16) on color(220)",
        "thumb": f"on color({250 if light else 240})",
        "arrow": f"color({on_default[4]})",
        "moved": f"color({ink}) on color({line})",
    }
    for name, sign, colours in (("old", "minus", old), ("new", "plus", new)):
        styles[name] = f"color({ink}) on color({colours.line})"
        styles[f"{name} word"] = f"bold color({ink}) on color({colours.word})"
        styles[f"{name} margin"] = f"bold color({ink}) on color({colours.line})"
        styles[sign] = f"color({colours.sign})"
    for name, plain, filled in zip(_SYNTAX, on_default, on_filled, strict=True):
        styles[name] = f"color({plain})"
        styles[f"filled {name}"] = f"color({filled})"
    for warp, fill in enumerate(_WARP_FILLS[light]):
        styles[f"warp {warp}"] = f"color({ink}) on color({fill})"
    return styles


_SCHEMES: Mapping[str, Mapping[str, str]] = {
    "dark": _palette(False, _SideColours(52, 124, 167), _SideColours(22, 28, 71)),
    "light": _palette(True, _SideColours(224, 217, 160), _SideColours(194, 157, 28)),
    "colorblind": _palette(False, _SideColours(58, 130, 208), _SideColours(17, 26, 75)),
    "colorblind-light": _palette(True, _SideColours(223, 215, 166), _SideColours(189, 147, 26)),
    "16": _ANSI,
    "none": _PLAIN,
}


class Theme:
    def __init__(self, scheme: str, ascii: bool = False) -> None:
        self.ascii = ascii
        self._styles = _SCHEMES[scheme]
        self.style = cache(self._style)

    def _style(self, *roles: str) -> Style:
        """Lay roles over each other, also those joined by `+`. A role that the scheme lacks does nothing."""
        style = Style()
        for part in "+".join(roles).split("+"):
            fallback = "word" if part.endswith(" word") else part
            style += Style.parse(self._styles.get(part) or self._styles.get(fallback) or "none")
        return style
