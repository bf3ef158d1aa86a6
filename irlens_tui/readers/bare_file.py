"""A file that holds one text, such as a golden HLO file. Numbered ones in a folder are a pipeline."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from irlens_tui import dialects
from irlens_tui.dialects.collectives import may_communicate
from irlens_tui.ir.dialect import Dialect
from irlens_tui.model.file_names import is_source_or_prose
from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.program import Communicates, FinalGraphs
from irlens_tui.model.records import Kernel
from irlens_tui.model.text import NO_BREAK_SPACE, Text
from irlens_tui.readers.base import OneShotScan, Reader, Scan, decode
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.numbered_files import Numbered, Series, are_separate_programs, numbered_series
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.source import Source

_OPENING = 1 << 16
_FILES_LOOKED_INTO = 20
"""To learn whether they have collectives."""
SPOILT_HEADER = f"IR{NO_BREAK_SPACE}Dump"
"""Of a pass log that was copied from a web page. It is not one text."""
_BARE = "bare file"
_BEFORE = "This file holds a pass's input, so its diff is the work of what ran before that pass."
_MAY_SPAN = "this diff may hold the work of other passes too."
_JAX_DUMP = re.compile(r"jax_ir\d+_(.+)")
"""JAX_DUMP_IR_TO numbers its files in compile order: `jax_ir0004_jit_f_compile.mlir`."""


def _saved_text(source: Source) -> Text:
    """Read a file that a person saved, which may hold other text around the IR."""
    from irlens_tui.dialects.excerpt import find_ir

    text = file_text(source)
    found_ir = None if is_source_or_prose(source.name) else find_ir(text.content)
    name, excerpt = found_ir or (text.dialect, None)
    if excerpt is None:
        return text if name == text.dialect else file_text(source, name)
    language = dialects.named(name)
    unended = excerpt.content.rpartition("\n")[2].strip()
    is_cut = Dialect.is_cut(language, unended) if excerpt.is_fragment else language.is_cut(unended)
    return Text(text.content, name, source.damaged or bool(unended and is_cut), excerpt=excerpt)


class BareFileReader(Reader):
    markers = (
        Marker(b"HloModule ", rb"HloModule "),
        Marker(b"module {", rb"(?:builtin\.)?module \{"),
        Marker(b"module @", rb"(?:builtin\.)?module @"),
        Marker(b"module attributes", rb"(?:builtin\.)?module attributes"),
        Marker(b'"builtin.module"', rb'"builtin\.module"'),
        Marker(b".func", rb'"?\w+\.func\b'),
        Marker(b"; ModuleID", rb"; ModuleID"),
        Marker(b"define ", rb"define .*@"),
        Marker(b"{ lambda ", rb"(?:let \S+ = )?\{ lambda "),
        Marker(b"nn.Module):", rb"class \S+\(torch\.nn\.Module\):"),
        Marker(b"def forward(self", rb"def forward\(self"),
        Marker(b"graph():", rb"graph\(\):"),
        Marker(b".version ", rb"\.version \d"),
    )

    def __init__(self) -> None:
        self._files: list[Source] = []
        self._groups: dict[Series, Hashable] = {}

    def claims(self, source: Source, window: bytes) -> bool:
        text = decode(window[:_OPENING])
        is_ir = dialects.by_content(text) is not None and SPOILT_HEADER not in text
        return is_ir and source.peek(64) == window[:64]

    def claims_loosely(self, source: Source, window: bytes) -> bool:
        """Look for IR anywhere in the window.

        This is asked last, of a file that the user named or whose suffix says that it holds IR.
        """
        from irlens_tui.dialects.excerpt import find_ir

        text = decode(window)
        return SPOILT_HEADER not in text and find_ir(text) is not None

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        pipes = [source for source in sources if source.is_open_pipe]
        return [OneShotScan(partial(self._batches, sources), pipes)]

    def _batches(self, sources: Sequence[Source]) -> Iterator[list[Item]]:
        self._files += sources
        # JAX numbers programs, not the steps of one.
        numbered = numbered_series(file for file in self._files if not _JAX_DUMP.fullmatch(file.name))
        pipelines = {key: files for key, files in numbered.items() if not are_separate_programs(key, files)}
        nodes = {source: _node(source) for source in sources}
        for series, files in pipelines.items():
            parent = self._groups.setdefault(
                series, ("numbered files", series) if len(pipelines) > 1 else None
            )
            if parent:
                identity = ((os.path.basename(series.folder), series.stem), series.stem)
                yield [Node(parent, None, series.name, identity=identity)]
            for file in files:
                nodes.pop(file.source, None)
            yield [*_steps(parent, files), _as_final(files[-1].source)]
        yield [*nodes.values(), *map(_as_final, nodes)]
        yield [kernel for source in nodes if (kernel := _as_kernel(source))]
        if any(may_communicate(source.peek(_OPENING)) for source in sources[-_FILES_LOOKED_INTO:]):
            yield [Communicates()]


def _as_final(source: Source) -> FinalGraphs:
    key = (_BARE, source.path)
    return FinalGraphs(key, lambda: [key])


def _as_kernel(source: Source) -> Kernel | None:
    """Describe a lone ttgir, or lone machine code, so that the questions about kernels work on it."""
    if not (source.explicit or source.as_written.name.endswith((".ttgir", ".ptx", ".sass", ".amdgcn"))):
        return None  # A folder can hold thousands of other files, which this spares a read.
    opening = decode(source.peek(_OPENING))
    dialect = dialects.by_content(opening)
    arch = dialect.gpu_target(opening) if dialect else None
    if dialect is None or arch is None:
        return None
    stage = "ttgir" if dialect.name == "mlir" else dialect.name
    name = source.as_written.name.partition(".")[0]
    return Kernel((_BARE, source.path), name, arch=arch, has_stages=True, lone_stage=stage)


def _node(source: Source) -> Node:
    name = source.as_written.name
    counted = _JAX_DUMP.fullmatch(name)
    node = Node((_BARE, source.path), None, name, "step", text=partial(_saved_text, source))
    return node._replace(stem=counted[1]) if counted else node


def _steps(parent: Hashable, files: Sequence[Numbered]) -> Iterator[Node]:
    """Make each file a step after the one before. Between runs they pair by title, since numbers shift."""
    has_all_numbers = any(b.number == a.number + 1 for a, b in pairwise(files))
    for previous, file in zip([None, *files], files, strict=False):
        node = _node(file.source)
        note = ""
        if previous and file.is_before:
            note = _BEFORE
        elif previous and has_all_numbers and file.number > previous.number + 1:
            note = f"No file has a number between {previous.number} and {file.number}; {_MAY_SPAN}"
        yield node._replace(
            parent=parent,
            name=file.title or node.name,
            slug=node.name,
            label=f"{file.number} {file.title}" if file.title else "",
            note=note,
            input=StepInput((_BARE, previous.source.path) if previous else None),
            details=partial(dict, file=file.source.path),
        )
