"""Reads a recording's manifest. The traces in the recording are their own readers' work."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial

from irlens_tui.model.conditions import ConditionLog, Conditions, telling_settings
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
    conditions = ConditionLog(node.key, partial(_conditions, node.key, manifest))
    yield [manifest, node, conditions, *(Problem(source.folder, problem) for problem in manifest.problems)]
    yield [Problem(source.folder, note, damage=False) for note in manifest.notes]


def _conditions(node: Hashable, manifest: Manifest) -> Iterator[Conditions]:
    """Describe the job's environment. Each flag in a variable such as XLA_FLAGS is a setting."""
    settings = {}
    for variable, value in manifest.settings.items():
        if not value.lstrip().startswith("-"):
            settings[variable] = value
            continue
        for flag in f" {value}".split(" -")[1:]:
            name, _, argument = flag.strip().lstrip("-").replace(" ", "=", 1).partition("=")
            settings[name] = argument or "true"
    yield Conditions("environment", node, manifest.packages, telling_settings(settings), unlisted="unset")
