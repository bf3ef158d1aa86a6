"""A plane: one device or host, with its lines of events and the tables that name them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from irlens_tui.model.wording import plural
from irlens_tui.readers.profiles.xplane.messages import Entry, Events, Stat, text
from irlens_tui.readers.profiles.xplane.wire import Damaged, Field, Wire, encoded_varint, varint

Stats = dict[str, Any]

_NAME = 2
_LINE = 3
_EVENT_METADATA = 4
_STAT_METADATA = 5
_STAT = 6
_LINE_ID = 1
_LINE_NAME = 2
_STAT_ID_TAG = b"\x08"
_FIELDS_PER_STEP = 2000
_LINE_START = 3


class EventLine(NamedTuple):
    id: int
    name: str
    field: Field
    start_ns: int

    @property
    def start_us(self) -> float:
        return self.start_ns / 1e3


class Plane:
    def __init__(self, field: Field) -> None:
        self.field = field
        self.name = ""
        self.lines: list[EventLine] = []
        self.entries: list[Field] = []
        """Where the metadata of `/host:metadata` lies. It holds whole programs, so it is not kept."""
        self.losses: Counter[str] = Counter()
        """What could not be decoded, and how often."""
        self._metadata: dict[int, bytes] = {}
        self._stat_names: dict[int, str] = {}
        self._own_stats: list[bytes] = []

    def load(self, wire: Wire) -> Iterator[None]:
        """Read everything but the events, pausing now and then. Raise Damaged if that fails."""
        for count, field in enumerate(wire.fields(self.field.start, self.field.end)):
            if field.number == _NAME:
                self.name = text(wire.read(field.start, field.end))
            elif field.number == _LINE:
                self._add_line(wire, field)
            elif field.number == _EVENT_METADATA and self.name == "/host:metadata":
                self.entries.append(field)
            elif field.number == _EVENT_METADATA:
                data = wire.read(field.start, field.end)
                self._metadata[self.entry(data).key] = data
            elif field.number == _STAT_METADATA:
                entry = self.entry(wire.read(field.start, field.end))
                self._stat_names[entry.key] = text(entry.value.name)
            elif field.number == _STAT:
                self._own_stats.append(wire.read(field.start, field.end))
            if not count % _FIELDS_PER_STEP:
                yield
        wire.read(self.field.end - 1, self.field.end)  # The last field may have been passed over unread.

    def _add_line(self, wire: Wire, line: Field) -> None:
        line_id = 0
        name = ""
        start_ns = 0
        try:
            for field in islice(wire.fields(line.start, line.end), 3):
                if field.number == _LINE_ID:
                    line_id = varint(wire.read(field.start, field.end), 0)[0]
                elif field.number == _LINE_NAME:
                    name = text(wire.read(field.start, field.end))
                elif field.number == _LINE_START:
                    start_ns = varint(wire.read(field.start, field.end), 0)[0]
        except Damaged:
            self.losses["line"] += 1
        else:
            self.lines.append(EventLine(line_id, name, line, start_ns))

    def entry(self, data: bytes) -> Any:
        try:
            return Entry.FromString(data)
        except DecodeError:
            self.losses["name"] += 1
            return Entry(key=-1)

    def metadata(self, key: int) -> Any:
        """Return an event's name, display name and shared stats."""
        if key not in self._metadata:
            self.losses["name"] += 1
        return Entry.FromString(self._metadata.get(key, b"")).value

    @property
    def stats(self) -> Stats:
        return self.decode(self._own_stats)

    def prefixes(self, names: Collection[str]) -> tuple[bytes, ...]:
        """Return the bytes that the stats of these names begin with, for `startswith`."""
        return tuple(
            _STAT_ID_TAG + encoded_varint(key) for key, name in self._stat_names.items() if name in names
        )

    def decode(self, stats: Iterable[bytes]) -> Stats:
        decoded = {}
        for data in stats:
            try:
                stat = Stat.FromString(data)
            except DecodeError:
                self.losses["value"] += 1
                continue
            name = self._stat_names.get(stat.metadata_id, "")
            for field, value in stat.ListFields():
                if field.name == "ref":
                    decoded[name] = self._stat_names.get(value, "")
                elif field.name != "metadata_id":
                    decoded[name] = text(value) if field.name == "text" else value
        return decoded

    def events(self, wire: Wire, line: EventLine) -> Iterator[Sequence[Any]]:
        """Yield a few thousand events at a time. Decoded whole, a line takes twelve times its size."""
        try:
            for start, end in wire.runs(line.field.start, line.field.end):
                try:
                    yield Events.FromString(wire.read(start, end)).events
                except DecodeError:
                    yield from self._one_by_one(wire, start, end)
        except Damaged:
            self.losses["line"] += 1

    def _one_by_one(self, wire: Wire, start: int, end: int) -> Iterator[Sequence[Any]]:
        for field in wire.fields(start, end):
            try:
                yield Events.FromString(wire.read(field.at, field.end)).events
            except DecodeError:
                self.losses["event"] += 1

    def new_losses(self) -> str:
        """Describe the data that was left out since the last call. Return "" if there was none."""
        losses = self.losses
        self.losses = Counter()
        listed = ", ".join(plural(count, what) for what, count in losses.items())
        return listed and f"{self.name} has damaged data, which was left out: {listed}"


def number(stats: Stats, name: str) -> float | None:
    value = stats.get(name)
    return value if isinstance(value, int | float) and 0 <= value < 1 << 64 else None


def program_id(stats: Stats) -> int | None:
    """Return the program's id as unsigned. It is stored signed in some places and unsigned in others."""
    value = stats.get("program_id")
    return value % (1 << 64) if isinstance(value, int) else None
