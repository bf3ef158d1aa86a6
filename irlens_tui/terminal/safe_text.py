"""All trace text that is displayed or printed goes through here, so that it cannot drive the terminal."""

import re

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters, line separators, what turns the direction of text, and bytes that were no UTF-8."""
_CONTROL_PICTURES = 0x2400


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code == 9:
        return " "
    if code < 32:
        return chr(_CONTROL_PICTURES + code)
    return "␡" if code == 127 else "�"


def safe(text: str) -> str:
    """Make one line safe to print. Each character stays one character, so that positions still hold."""
    return text if text.isprintable() else _UNSAFE.sub(_picture, text)


def safe_lines(text: str) -> str:
    """Make a text safe to print, keeping its line ends and tabs."""
    return _UNSAFE.sub(lambda match: match[0] if match[0] in "\n\t" else _picture(match), text)
