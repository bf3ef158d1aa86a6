"""Which producer and file an entry comes from."""

import time
from collections import Counter
from typing import NamedTuple

from irlens_tui.storage.raw_file import RawFile
from irlens_tui.storage.source import Source

_DAY_SECONDS = 24 * 3600


class Provenance(NamedTuple):
    producer: str
    source: Source | None
    """None if it was put together from a folder's files."""

    def written(self) -> str:
        """The time of day, or for an older file its date too. Empty if it is no file."""
        raw = self.source.raw if self.source else None
        if not isinstance(raw, RawFile) or raw.stamp is None:
            return ""
        seconds = raw.stamp.modified / 1e9
        form = "%H:%M:%S" if time.time() - seconds < _DAY_SECONDS else "%b %d %H:%M"
        return time.strftime(form, time.localtime(seconds))


def are_several_runs(siblings: list[tuple[str, Provenance]]) -> bool:
    """Whether files that hold the same names stand side by side, or files that go by their own names."""
    places = {
        ("" if name == own.source.name else name, own.producer, own.source.path)
        for name, own in siblings
        if own.source
    }
    return any(count > 1 for count in Counter(place[:2] for place in places).values())
