"""A file that holds one text and nothing else: a golden HLO file, a single .ttgir."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from irlens_tui import dialects
from irlens_tui.model.node import Node
from irlens_tui.model.text import Text
from irlens_tui.readers.base import OneShotScan, Reader, Scan, decode
from irlens_tui.storage.log_forms import BOM
from irlens_tui.storage.source import Source

_OPENING = 1 << 16
_BARE = "bare file"
_JAX_DUMP = re.compile(r"jax_ir\d+_(.+)")
"""JAX_DUMP_IR_TO numbers its files in compile order: `jax_ir0004_jit_f_compile.mlir`."""


def file_text(source: Source, dialect: str | None = None) -> Text:
    """With no dialect given, the content decides, and failing that the name."""
    data = source.read_all()
    # Prefixes and colour codes are dropped, but line ends are kept, so that a raw diff applies to the file.
    if (
        source.form
        and (written := source.as_written.read_all()).removeprefix(BOM).replace(b"\r\n", b"\n") == data
    ):
        data = written
    content = decode(data)
    language = dialects.named(dialect) if dialect else dialects.detect(content[:_OPENING], source.name)
    unended = content[content.rfind("\n") + 1 :].strip()
    return Text(
        content, language.name, incomplete=source.damaged or bool(unended and language.is_cut(unended))
    )


class BareFileReader(Reader):
    def claims(self, source: Source, window: bytes) -> bool:
        return dialects.by_content(decode(window[:_OPENING])) is not None and source.peek(64) == window[:64]

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        return [
            OneShotScan(partial(_batches, source), [source] if source.is_open_pipe else ())
            for source in sources
        ]


def _batches(source: Source) -> list[list[Node]]:
    counted = _JAX_DUMP.fullmatch(source.name)
    node = Node((_BARE, source.path), None, source.name, "step", text=partial(file_text, source))
    return [[node._replace(stem=counted[1]) if counted else node]]
