"""What a file's name says, whatever it was compressed with."""

import re

COMPRESSED = (".gz", ".zst", ".xz", ".bz2")
_DIGITS = re.compile(r"[0-9][0-9]{0,17}")  # Twice as fast to find as \d{1,18}.
_SOURCE_OR_PROSE = (
    *(".py", ".pyi", ".ipynb", ".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".td", ".rs", ".go", ".sh"),
    *(".md", ".rst", ".html", ".patch", ".diff", ".yaml", ".yml"),
)


def uncompressed_name(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(COMPRESSED) else name


def is_source_or_prose(name: str) -> bool:
    """Say whether a file is source code or prose, in which IR is only quoted and the rest matters as much."""
    return uncompressed_name(name).endswith(_SOURCE_OR_PROSE)


def in_number_order(name: str) -> str:
    """Return a sort key that puts `2.mlir` before `10.mlir`."""
    return _DIGITS.sub(lambda number: number[0].zfill(18), name)
