"""A recording's manifest. It is a stored format: every later release must read what an earlier one wrote."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

MANIFEST_NAME = "recording.json"
FORMAT = "irlens-tui recording"
FORMAT_VERSION = 1


class Manifest(NamedTuple):
    command: Sequence[str]
    started: str
    """In ISO 8601, with the time zone."""
    seconds: float | None = None
    exit_code: int | None = None
    """None while the job runs, and for good if `record` itself was killed."""
    light: bool = False
    packages: Mapping[str, str] = {}
    """The version of Python, and of each framework that the job imported."""
    settings: Mapping[str, str] = {}
    """The compiler settings among the job's environment variables."""
    problems: Sequence[str] = ()
    """Why some of what was compiled is missing."""
    notes: Sequence[str] = ()
    """Why something else is missing, such as the launches."""
    sources: Mapping[str, str] = {}
    """The text of each of the user's files that the traces name, by its path."""

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "version": FORMAT_VERSION, **self._asdict()}, indent=1) + "\n"

    @classmethod
    def from_json(cls, data: bytes) -> "Manifest":
        """Read a manifest. Raise ValueError with the cause if it is damaged, or of a later format."""
        stored = json.loads(data)
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError("it is not the manifest of a recording")
        if stored.get("version") != FORMAT_VERSION:
            raise ValueError(
                f"its format has version {stored.get('version')}, which needs a newer irlens-tui"
            )
        return cls(
            command=_field(stored, "command", list),
            started=_field(stored, "started", str),
            seconds=_field(stored, "seconds", float | int | None),
            exit_code=_field(stored, "exit_code", int | None),
            light=_field(stored, "light", bool),
            packages=_field(stored, "packages", dict),
            settings=_field(stored, "settings", dict),
            problems=_field(stored, "problems", list),
            notes=_field(stored, "notes", list),
            sources=_field(stored, "sources", dict),
        )


def _field(stored: Mapping[str, Any], name: str, kind: Any) -> Any:
    """Return a field of the given type. The members of every list and object are strings."""
    value = stored.get(name)
    members = []
    if isinstance(value, dict | list):
        members = list(value.values() if isinstance(value, dict) else value)
    if not isinstance(value, kind) or not all(isinstance(member, str) for member in members):
        raise ValueError(f"its field `{name}` is missing or of the wrong type")
    return value
