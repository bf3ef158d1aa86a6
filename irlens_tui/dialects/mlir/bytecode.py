"""A Pallas kernel's body: MLIR bytecode, which holds source lines beside the code.

The layout is that of https://mlir.llvm.org/docs/BytecodeFormat/. Only the locations are decoded.
"""

import base64
import hashlib
import re

from irlens_tui.ir.parsed import Parsed

_BASE64_START = "TUzvU"
_ESCAPED_START = r"ML\EFR"
"""The format's magic number: for a TPU in base64, and for a GPU as an MLIR string."""
DIGEST = re.compile(r"<bytecode \w+>")

_BODY = re.compile(rf'{_BASE64_START}[A-Za-z0-9+/]+=*|{re.escape(_ESCAPED_START)}[^"\\]*(?:\\.[^"\\]*)*')
"""`TUzvUgFNTElS` and so on, to the end of its string."""
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")
"""`\\0D`, or a backslash that is doubled."""
_STRINGS, _DIALECTS, _ATTRIBUTES, _ATTRIBUTE_SIZES = range(4)
_STRING_ATTRIBUTE = 2
_FILE_LOCATIONS = (11, 22)
"""The builtin dialect's codes for a file with a line and column, and with a range of them."""


def has_bytecode(text: str) -> bool:
    return _BASE64_START in text or _ESCAPED_START in text


def digest_bytecode(parsed: Parsed) -> None:
    """Replace each body in a key by a hash that leaves out files, lines and columns."""
    for statement in parsed.statements:
        if statement.key and has_bytecode(statement.key):
            statement.key = _BODY.sub(_digest, statement.key)


def _digest(body: re.Match[str]) -> str:
    try:
        content = repr(_without_locations(_decoded(body[0])))
    except (ValueError, LookupError):
        content = body[0]  # Not the layout that we know, so every byte counts.
    return f"<bytecode {hashlib.sha256(content.encode()).hexdigest()}>"


def _decoded(body: str) -> bytes:
    if body.startswith(_BASE64_START):
        return base64.b64decode(body)
    return _ESCAPE.sub(lambda code: code[1] if code[1] == b"\\" else bytes([int(code[1], 16)]), body.encode())


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, size: int) -> bytes:
        if self.at + size > len(self.data):
            raise ValueError("the bytecode is cut off")
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self) -> int:
        """Read a number. The lowest set bit of its first byte says how many bytes it has."""
        first = self.data[self.at]
        if not first:
            return int.from_bytes(self.take(9)[1:], "little")
        size = (first & -first).bit_length()
        return int.from_bytes(self.take(size), "little") >> size


def _without_locations(data: bytes) -> object:
    version, sections = _sections(data)
    strings = _strings(_Cursor(sections.pop(_STRINGS)))
    dialects = _Cursor(sections[_DIALECTS])
    dialects.number()  # How many there are.
    first_dialect = dialects.number() >> 1 if version else dialects.number()
    if strings[first_dialect] != b"builtin\0":
        raise ValueError("the builtin dialect does not come first")
    sizes = _Cursor(sections.pop(_ATTRIBUTE_SIZES))
    values = _Cursor(sections.pop(_ATTRIBUTES))
    attribute_count = sizes.number()
    type_count = sizes.number()
    entries: list[tuple[int, int, bytes]] = []
    while len(entries) < attribute_count + type_count:
        dialect = sizes.number()
        for _ in range(sizes.number()):
            size, is_binary = divmod(sizes.number(), 2)
            entries.append((dialect, is_binary, values.take(size)))
    for index, (dialect, is_binary, value) in enumerate(entries[:attribute_count]):
        location = _Cursor(value)
        if dialect == 0 and is_binary and location.number() in _FILE_LOCATIONS:
            file = _Cursor(entries[location.number()][2])
            if file.number() == _STRING_ATTRIBUTE:
                strings[file.number()] = b""
            entries[index] = (dialect, is_binary, b"")
    return version, sections, strings, entries


def _sections(data: bytes) -> tuple[int, dict[int, bytes]]:
    cursor = _Cursor(data)
    cursor.take(4)
    version = cursor.number()
    cursor.at = data.index(b"\0", cursor.at) + 1  # Past the name of the producer.
    sections = {}
    while cursor.at < len(data):
        is_aligned, kind = divmod(cursor.take(1)[0], 0x80)
        size = cursor.number()
        if is_aligned:
            alignment = cursor.number() or 1
            cursor.take(-cursor.at % alignment)
        sections[kind] = cursor.take(size)
    return version, sections


def _strings(cursor: _Cursor) -> list[bytes]:
    sizes = [cursor.number() for _ in range(cursor.number())]
    return [cursor.take(size) for size in reversed(sizes)]
