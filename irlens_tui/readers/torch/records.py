"""A record of a compile: where it lies, and reading it when it is looked at."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.readers.json_text import loads, loads_exactly, mapping, pretty, string
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.graph_text import is_graph, lacks_return
from irlens_tui.readers.torch.prefix import PREFIX
from irlens_tui.storage.source import Source

HEADER = re.compile(PREFIX + rb"\{")
_NO_PAYLOAD_LINE = re.compile(rb"\n(?!\t)[^\n]*")
_STRAY_LINE = re.compile(rb"\n(?!\t)[^\S\n]*\S")
_MISMATCH = "the text does not match its checksum: the log was edited or damaged"


def payload_of(lines: bytes) -> bytes:
    """Extract a payload from `lines`, which start at the header's LF.

    Lines with no tab, blank ones included, are no part of a payload.
    """
    return _NO_PAYLOAD_LINE.sub(b"", lines).replace(b"\n\t", b"\n")[1:]


@dataclass(frozen=True, slots=True)
class Content:
    envelope: Mapping[str, Any]
    payload: bytes
    matches: bool = True
    """The checksum holds, or there is none."""
    interrupted: bool = False
    """Something other than the next record ended the payload, and nothing shows that it is whole."""


@dataclass(slots=True, eq=False)
class TorchRecord(ABC):
    source: Source
    name: str
    start: int
    end: int = 0
    subgraph: str = ""
    last: bool = False
    """Nothing readable follows it, so a wrong checksum means that it was cut."""
    aot_id: str = ""
    """For generated code, as in `0_forward`."""
    kernels: Sequence[str] = ()
    from_cache: bool = False
    """It says itself that it was not compiled anew."""

    @property
    def key(self) -> tuple[str, int]:
        return self.source.path, self.start

    @property
    def shows_cache_hit(self) -> bool:
        return self.from_cache or self.name in names.CACHE_HITS

    @abstractmethod
    def content(self) -> Content: ...

    @abstractmethod
    def text(self, dialect: str | None = None) -> Text:
        """Read the payload as text. If no dialect is given, the content decides it."""

    def json(self) -> Any:
        """Return the payload's value, or None if it is not JSON."""
        try:
            return loads(self.content().payload)
        except ValueError:
            return None


class TraceRecord(TorchRecord):
    """In a TORCH_TRACE log: a line of JSON, then the payload's lines, each behind a tab."""

    __slots__ = ()

    def content(self) -> Content:
        data = self.source.read(self.start, self.end)
        header, newline, rest = data.partition(b"\n")
        envelope = self._envelope(header)
        digest = string(envelope.get("has_payload"))
        if not digest:
            return Content(envelope, payload_of(newline + rest))
        # Few payloads have a tab of their own, and dropping every tab is ten times as fast as `payload_of`.
        without_tabs = rest.replace(b"\t", b"")[:-1]
        if _checksum(without_tabs) == digest:
            return Content(envelope, without_tabs)
        lines = newline + rest
        # What follows a stray line is more of this payload, or that of a record whose header was destroyed.
        stray = _STRAY_LINE.search(lines)
        first = payload_of(lines[: stray.start()] if stray else lines)
        for payload in _readings(first, lines):
            if _checksum(payload) == digest:
                return Content(envelope, payload)
        if glued := b'] {"' in first and HEADER.search(first):
            return Content(envelope, first[: glued.start()], False, True)
        return Content(envelope, first, False, stray is not None)

    def _envelope(self, header: bytes) -> Mapping[str, Any]:
        try:
            return mapping(loads_exactly(header.partition(b"] ")[2]))
        except ValueError as error:
            raise TraceError(
                f"{self.source.path}: the file changed after it was opened; open it again"
            ) from error

    def text(self, dialect: str | None = None) -> Text:
        content = self.content()
        if "has_payload" not in content.envelope and not content.payload:
            return _pretty(content.envelope) or Text(decode(self.source.read(self.start, self.end)))
        text = Text(decode(content.payload), dialect) if dialect else sniffed(content.payload)
        if content.matches:
            return text
        if self.last or content.interrupted or (text.dialect == "fx" and lacks_return(text.content)):
            return text._replace(incomplete=True)
        return text._replace(warnings=(f"{self.source.path}: {self.name}: {_MISMATCH}",))


def _checksum(payload: bytes) -> str:
    return hashlib.md5(payload, usedforsecurity=False).hexdigest()


def _readings(first: bytes, lines: bytes) -> Iterator[bytes]:
    yield first
    yield payload_of(lines)
    yield payload_of(lines.replace(b"\r\n", b"\n").removesuffix(b"\r"))


def sniffed(payload: bytes) -> Text:
    """Infer a payload's language. The record's `encoding` is no guide: plain text can be labelled JSON."""
    if payload[:1] in (b"{", b"["):
        try:
            value = loads_exactly(payload)
        except ValueError:
            value = None
        if value is not None and (text := _pretty(value)):
            return text
    content = decode(payload)
    is_python = re.match(r"\s*(?:import \w|from [\w.]+ import |def \w+\(|r\"\"\")", content[:4096])
    if is_graph(content):
        return Text(content, "fx")
    return Text(content, "python" if is_python else "text")


def _pretty(value: object) -> Text | None:
    try:
        text = pretty(value)
        text.content.encode()
    except (RecursionError, UnicodeEncodeError):
        return None  # It is then shown as it was written.
    return text


def envelopes(records: Sequence[TorchRecord]) -> Text:
    """Return the JSON of many small records, one to a line."""
    lines = b"\n".join(record.source.read(record.start, record.end) for record in records).split(b"\n")
    kept = (line[header.end() - 1 :] if (header := HEADER.match(line)) else line for line in lines)
    return Text(decode(b"".join(line + b"\n" for line in kept if line.strip())), "json")
