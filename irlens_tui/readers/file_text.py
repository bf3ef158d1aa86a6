"""The whole of a file as one text."""

from irlens_tui import dialects
from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.storage.log_forms import BOM
from irlens_tui.storage.source import Source

_OPENING = 1 << 16


def file_text(source: Source, dialect: str | None = None) -> Text:
    """Read a whole file. If no dialect is given, the content decides it, and failing that the name."""
    data = source.read_all()
    # Prefixes and colour codes are dropped, but line ends are kept, so that a raw diff applies to the file.
    if source.form:
        written = source.as_written.read_all()
        if written.removeprefix(BOM).replace(b"\r\n", b"\n") == data:
            data = written
    content = decode(data if b"\n" in data else data.replace(b"\r", b"\n"))
    language = dialects.named(dialect) if dialect else dialects.detect(content[:_OPENING], source.name)
    unended = content[content.rfind("\n") + 1 :].strip()
    is_cut = bool(unended) and language.is_cut(unended)
    return Text(content, language.name, incomplete=source.damaged or is_cut)
