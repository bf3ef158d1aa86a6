"""JSON as traces really hold it."""

import json
import re
from collections.abc import Mapping
from typing import Any

import orjson

from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text

_LONG_INTEGER = re.compile(rb"\d{19}")


class NestedTooDeeply(ValueError):
    def __init__(self) -> None:
        super().__init__("JSON nested too deeply")


def loads(data: bytes | str) -> Any:
    """Parse JSON, or raise ValueError. A bare NaN is accepted. An integer over 64 bits becomes a float."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        # orjson has one type for all its errors. The standard library may follow a depth that it refuses.
        if "recursion" in error.msg or "depth" in error.msg:
            raise NestedTooDeeply from error
        return _standard(data)


def loads_exactly(data: bytes) -> Any:
    """Parse JSON more slowly than `loads`, keeping every digit of a long integer."""
    value = loads(data)
    return _standard(data) if _LONG_INTEGER.search(data) else value


def _standard(data: bytes | str) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig") if isinstance(data, bytes) else data)
    except RecursionError as error:
        raise NestedTooDeeply from error


def spelled(value: object) -> bytes:
    """Write a parsed value as JSON again, quickly, to serve as the key of a cache."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return json.dumps(value).encode()


def pretty(value: object) -> Text:
    return Text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", "json")


def mapping(value: object) -> Mapping[str, Any]:
    """Return the value if it is an object, and otherwise an empty one.

    This and the next three functions read a field that damage, or another version, may have given another
    type.
    """
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Mapping[str, Any]]:
    return [mapping(item) for item in value] if isinstance(value, list) else []


def integer(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 1 << 63 else None


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def stack_frames(stack: object, files: Mapping[int | None, str] | None = None) -> tuple[Frame, ...]:
    """Read a stack as torch and tritonparse log it. torch may give a file as a number, a key of `files`."""
    frames = []
    for frame in mappings(stack):
        file = string(frame.get("filename"))
        if not file and files:
            file = files.get(integer(frame.get("filename")), "")
        line = integer(frame.get("line"))
        frames.append(Frame(file, line, string(frame.get("name")), string(frame.get("loc"))))
    return tuple(frames)
