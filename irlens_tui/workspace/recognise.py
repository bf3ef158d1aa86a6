"""Which reader a file belongs to, and what to tell the user if none."""

from collections.abc import Sequence

from irlens_tui.model.cancel import checkpoint
from irlens_tui.readers.bare_file import BareFileReader
from irlens_tui.readers.base import Reader
from irlens_tui.storage.log_forms import recognised_form
from irlens_tui.storage.source import Source

_FIRST_WINDOW = 1 << 16
_LATER_WINDOW = 1 << 20
_SEARCHED_IN_FOLDERS = 8 << 20
"""How far into an unrelated text file in a folder a log is looked for. A named file is searched whole."""
_OVERLAP = 4096

_UNSUPPORTED = (
    (0, b"\xfd\x2f\xc5\x30", "is a CLP archive; record with TRITON_TRACE_COMPRESSION=gzip or zstd instead"),
    (257, b"ustar", "is a tar archive; unpack it (tar xf) and open the folder"),
    (0, b"PK\x03\x04", "is a zip archive; unpack it (unzip) and open the folder"),
    (0, b"\xfd7zXZ\0", "is compressed with xz; unpack it (tar xf, or xz -d) and open the result"),
    (0, b"BZh9", "is compressed with bzip2; unpack it (bzip2 -d) and open the result"),
    (0, b"\xff\xfe", "is UTF-16 text; convert it (iconv -f utf-16 -t utf-8) and open the result"),
)


def recognise(
    source: Source, readers: Sequence[Reader], alone: bool, searched: int
) -> tuple[Reader, Source] | None:
    """The reader, and the source in the form that it reads.

    A file that is opened `alone` is a bare file rather than part of a dump folder, whatever its name.
    `searched` bytes are known to show nothing.
    """
    by_name = next(((reader, source) for reader in readers if reader.claims_name(source)), None)
    if by_name and not source.explicit:
        return by_name
    window = source.peek(_FIRST_WINDOW)
    if not window or _unsupported(window):
        return None
    found = _by_content(source, window, readers)
    if by_name and (found is None or (isinstance(found[0], BareFileReader) and not alone)):
        return by_name
    if found or b"\0" in window:
        return found
    at = max(len(window), searched)
    while len(window) > _OVERLAP and (source.explicit or at < _SEARCHED_IN_FOLDERS):
        checkpoint()
        window = source.peek(_LATER_WINDOW, at - _OVERLAP)
        at += len(window) - _OVERLAP
        if found := _by_content(source, window.partition(b"\n")[2] or window, readers):
            return found
    return None


def _by_content(source: Source, window: bytes, readers: Sequence[Reader]) -> tuple[Reader, Source] | None:
    return recognised_form(
        source, window, lambda view, seen: next((r for r in readers if r.claims(view, seen)), None)
    )


def _unsupported(opening: bytes) -> str | None:
    return next((advice for at, magic, advice in _UNSUPPORTED if opening.startswith(magic, at)), None)


def is_text(source: Source) -> bool:
    opening = source.peek(_FIRST_WINDOW)
    return bool(opening.strip()) and not _unsupported(opening) and b"\0" not in opening.rstrip(b"\0")


def why_unreadable(source: Source) -> str:
    opening = source.peek(_FIRST_WINDOW)
    if advice := _unsupported(opening):
        return advice
    if faults := source.new_faults():
        return f"{faults[0].message}, before anything could be recognised; copy or record it again"
    if not opening.strip():
        return "is empty; check that tracing was on and that the job compiled (a cache hit writes nothing)"
    listed = "`irlens-tui --help` lists what can be opened"
    if not is_text(source):
        return f"is a binary file that is no known trace, dump or profile; {listed}"
    return (
        "is text that is no known trace, dump or profile; if it is a job's output, add 2>&1, and turn off "
        "the cache, since a cache hit prints no IR (TORCHINDUCTOR_FORCE_DISABLE_CACHES=1, "
        f"TRITON_ALWAYS_COMPILE=1, JAX_ENABLE_COMPILATION_CACHE=false). {listed}"
    )
