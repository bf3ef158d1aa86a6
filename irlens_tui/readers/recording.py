"""Reads a recording's manifest. The traces in the recording are their own readers' work."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem
from irlens_tui.model.recording import FORMAT, MANIFEST_NAME, Manifest
from irlens_tui.readers.base import OneShotScan, Reader, Scan
from irlens_tui.readers.json_text import pretty
from irlens_tui.storage.source import Source

_LAST = 1 << 30


class RecordingReader(Reader):
    def claims(self, source: Source, window: bytes) -> bool:
        return source.name == MANIFEST_NAME and FORMAT.encode() in window

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        return [OneShotScan(partial(_batches, source)) for source in sources]


def _batches(source: Source) -> Iterator[list[Item]]:
    try:
        manifest = Manifest.from_json(source.read_all())
    except ValueError as error:
        yield [Problem(source.path, f"the manifest cannot be read: {error}")]
        return
    shown = manifest._replace(sources={})._asdict() | {"sources": list(manifest.sources)}
    node = Node(
        ("recording", source.path), None, "recording", "artifact", order=_LAST, text=partial(pretty, shown)
    )
    yield [manifest, node, *(Problem(source.folder, problem) for problem in manifest.problems)]
    yield [Problem(source.folder, note, damage=False) for note in manifest.notes]
