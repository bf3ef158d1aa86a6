"""What went wrong with an input."""

from typing import NamedTuple


class TraceError(Exception):
    """An input cannot be read. The message is one line for the user: the file, the cause, what to do."""


class NotRecorded(TraceError):
    """A lazy text turns out not to be in the input, which is no damage."""


class MissingInput(TraceError):
    """A path that the user named does not exist."""


class AmbiguousId(TraceError):
    """What the user gave for an id fits several entries."""

    def __init__(self, message: str, candidates: list[str]) -> None:
        super().__init__(message)
        self.candidates = candidates


class EndsInMidLine(NamedTuple):
    """Records that a log stops inside a line. Its job was killed, or the log only lacks its last newline."""

    path: str


class Problem(NamedTuple):
    """Something that was skipped or is suspect, while the rest of the input still opens."""

    path: str
    message: str
    line: int | None = None
    damage: bool = True
    """False for a notice, such as an unknown event type. Damage fails a golden check."""

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}" if place else self.message
