"""Opens an Nsight Systems SQLite export without writing to it or beside it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from irlens_tui.model.problem import TraceError
from irlens_tui.storage.source import Source

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
GRAPHS = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
TIMED = "typeof(k.start) = 'integer' AND typeof(k.end) = 'integer' AND k.end >= k.start"
"""A condition on the rows of a table that a query calls `k`."""


@contextmanager
def opened(source: Source) -> Iterator[sqlite3.Connection]:
    try:
        with _on_disk(source) as path, closing(_connect(path)) as database:
            yield database
    # SQLite's message can quote damaged bytes, which Python then fails to decode.
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise TraceError(f"{source.path}: the database is damaged ({error}); export it again") from error
    except OSError as error:
        raise TraceError(f"{source.path}: cannot be unpacked into TMPDIR: {error.strerror}") from error


@contextmanager
def _on_disk(source: Source) -> Iterator[str]:
    if source.is_plain_file:
        yield source.path
        return
    with tempfile.NamedTemporaryFile(suffix=".sqlite") as copy:
        copy.writelines(source.chunks())
        copy.flush()
        yield copy.name


def _connect(path: str) -> sqlite3.Connection:
    # Read-only alone would still make -wal and -shm files beside it. A scan may change threads.
    uri = f"{Path(path).absolute().as_uri()}?mode=ro&immutable=1"
    database = sqlite3.connect(uri, uri=True, check_same_thread=False)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def columns_of(database: sqlite3.Connection, table: str) -> set[str]:
    """Name a table's columns. A view has none here, since its query would be the file's to choose."""
    known = database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [table])
    return {row[1] for row in database.execute(f"PRAGMA table_info({table})")} if known.fetchone() else set()
