"""Which reader a file belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from irlens_tui.model.byte_search import lines_with
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.file_names import is_source_or_prose, uncompressed_name
from irlens_tui.model.problem import TraceError
from irlens_tui.readers import all_readers
from irlens_tui.readers.bare_file import BareFileReader
from irlens_tui.readers.base import Reader
from irlens_tui.readers.torch.folders import GeneratedCodeReader
from irlens_tui.storage.archive import is_archive
from irlens_tui.storage.log_forms import Form, is_binary, recognised_form, with_line_feeds
from irlens_tui.storage.source import ReadOptions, Source

FIRST_WINDOW = 1 << 16
_LATER_WINDOW = 1 << 20
_SEARCHED_IN_FOLDERS = 8 << 20
"""How far into a file in a folder a log is looked for, unless its name says that it is a job's output."""
_SEARCHED_FOR_IR = 8 << 20
"""How much of a program's output may come before IR that it printed."""
_JOB_OUTPUT_NAME = re.compile(r"(?i)(?:\b|_|std)(?:log|out|output|err)s?(?![a-z])|\.[oe]\d+$")
"""`train.log.1`, `slurm-7.out`, `stderr.txt`, or PBS's `job.o7`."""
OVERLAP = 1 << 15
"""Of one window with the next, so that a marker is seen together with the lines that follow it."""
_IR_SUFFIXES = (".mlir", ".hlo", ".ll", ".jaxpr", ".ir")

_UNSUPPORTED = (
    (b"\xfd\x2f\xc5\x30", "is a CLP archive; record with TRITON_TRACE_COMPRESSION=gzip or zstd instead"),
    (b"\xff\xfe", "is UTF-16 text; convert it (iconv -f utf-16 -t utf-8) and open the result"),
)


class Recognised(NamedTuple):
    reader: Reader
    source: Source
    """In the form that the reader reads."""
    form: Form = Form()


def recognise(
    source: Source, readers: Sequence[Reader], alone: bool, searched: int, whole: bool = True
) -> Recognised | None:
    """Find the reader of a source. The last of the `readers` must be that of bare files.

    A file that is opened `alone` is a bare file rather than part of a dump folder, whatever its name.
    `searched` bytes are known to show nothing. Unless `whole`, a named file is searched like any other.
    """
    by_name = _by_name(source, readers)
    if by_name and not source.explicit:
        return by_name
    window = opening = source.peek(FIRST_WINDOW)
    if not window or unsupported(window) or is_archive(window):
        return None
    if (log := with_line_feeds(source, window)) is not source:
        recognised = recognise(log, readers, alone, searched, whole)
        if recognised and not isinstance(
            recognised.reader, BareFileReader
        ):  # A single text keeps its line ends.
            return recognised
    recognised = _by_content(source, window, readers)
    if by_name and (recognised is None or (isinstance(recognised.reader, BareFileReader) and not alone)):
        return by_name
    if recognised or is_binary(window):
        return recognised
    at = max(len(window), searched)
    is_searched_whole = whole and (source.explicit or _JOB_OUTPUT_NAME.search(source.name))
    while len(window) > OVERLAP and (is_searched_whole or at < _SEARCHED_IN_FOLDERS):
        checkpoint()
        window = source.peek(_LATER_WINDOW, at - OVERLAP)
        at += len(window) - OVERLAP
        if recognised := _by_content(source, window.partition(b"\n")[2] or window, readers):
            return recognised
    bare_files = readers[-1]
    assert isinstance(bare_files, BareFileReader)
    return None if source.is_open_pipe else _as_saved_ir(source, opening, bare_files)


def _by_name(source: Source, readers: Sequence[Reader]) -> Recognised | None:
    for reader in readers:
        if reader.claims_name(source):
            return Recognised(reader, source)
    return None


def producers_in(source: Source, window: bytes, readers: Sequence[Reader]) -> Iterator[Recognised]:
    """Yield each of `readers` that finds its producer's trace in `window`."""
    for reader in readers:
        if _has_marker(window, reader) and (recognised := _by_content(source, window, [reader])):
            yield recognised


def _has_marker(window: bytes, reader: Reader) -> bool:
    for word, pattern in reader.markers:
        for line, _, line_end in lines_with(window, word):
            # Colour codes may stand inside the line, and then the word has to do.
            if window.find(b"\x1b", line, line_end) >= 0 or re.compile(pattern).search(
                window, line, line_end
            ):
                return True
    return False


def _by_content(source: Source, window: bytes, readers: Sequence[Reader]) -> Recognised | None:
    logs = [reader for reader in readers if reader.markers and not isinstance(reader, BareFileReader)]
    if is_source_or_prose(source.name):
        logs = []
    markers = [marker for reader in logs for marker in reader.markers]
    recognised = recognised_form(
        source, window, markers, partial(_claimant, readers), partial(_claimant, logs)
    )
    return Recognised(*recognised) if recognised else None


def _claimant(readers: Sequence[Reader], source: Source, window: bytes) -> Reader | None:
    return next((reader for reader in readers if reader.claims(source, window)), None)


def _as_saved_ir(source: Source, opening: bytes, reader: BareFileReader) -> Recognised | None:
    """Recognise IR behind a prefix, after other output, indented, or without its function."""
    if is_source_or_prose(source.name):
        return None
    is_named_ir = uncompressed_name(source.name).endswith(_IR_SUFFIXES)
    if source.explicit or is_named_ir:
        opening = source.peek(_SEARCHED_FOR_IR)
        claims = reader.claims_loosely
    else:
        claims = reader.claims
    recognised = recognised_form(source, opening, reader.markers, claims)
    if (
        recognised and recognised[2].shape and not recognised[2].shape.pieces
    ):  # Indentation stays, so that a patch applies.
        recognised = recognised_form(source, opening, (), claims)
    if recognised:
        return Recognised(reader, recognised[1], recognised[2])
    # A numbered file is a step even in an in-house compiler's own language, which gets the line diff.
    is_step = is_named_ir and not source.explicit and any(map(str.isdigit, source.name))
    return Recognised(reader, source) if is_step and is_text(source) else None


def is_one_text(path: str) -> bool:
    """Say whether a path is a file with a single text, or the empty side that git gives for none."""
    if not os.path.isfile(path):
        return path == os.devnull
    source = Source(path, ReadOptions(), explicit=True)
    try:
        recognised = recognise(
            source, [*all_readers(), BareFileReader()], alone=True, searched=0, whole=False
        )
    except TraceError:
        return False  # Opening it reports why.
    return recognised is not None and isinstance(recognised.reader, BareFileReader | GeneratedCodeReader)


def unsupported(opening: bytes) -> str | None:
    """Say what to do about a format that is known but not read."""
    return next((advice for magic, advice in _UNSUPPORTED if opening.startswith(magic)), None)


def is_text(source: Source) -> bool:
    opening = source.peek(FIRST_WINDOW)
    return bool(opening.strip()) and not unsupported(opening) and not is_binary(opening.rstrip(b"\0"))
