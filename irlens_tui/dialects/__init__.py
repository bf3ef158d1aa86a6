"""A module for each IR language. A new one is a class and a line in `DIALECTS`."""

import re
from functools import cache
from importlib import import_module

from irlens_tui.ir.dialect import Dialect
from irlens_tui.model.file_names import uncompressed_name

PLAIN = Dialect()

DIALECTS = {
    "hlo": "hlo.dialect.Hlo",
    "jaxpr": "jaxpr.Jaxpr",
    "mlir": "mlir.dialect.Mlir",
    "fx": "fx.dialect.Fx",
    "fx-nodes": "fx.nodes.FxNodes",
    "nvfuser": "nvfuser.dialect.Nvfuser",
    "nvfuser-graph": "nvfuser.drawing.NvfuserGraph",
    "llvm": "llvm.dialect.Llvm",
    "llvm-machine": "llvm.dialect.LlvmMachine",
    "ptx": "assembly.dialect.Ptx",
    "amdgcn": "assembly.dialect.Amdgcn",
    "sass": "assembly.dialect.Sass",
    "python": "source_code.Python",
    "cpp": "source_code.Cpp",
    "json": "source_code.Json",
}
"""Where each class is. They are imported on first use, since compiling their patterns slows the start."""

_PRELUDE = re.compile(r"\s*(?:$|//|;|# |\.text\b|(?:from \S+ )?import )")
"""`// a comment`, `.text` or `import torch`: lines that may stand above the first of IR."""
_SUBMODULES = re.compile(r"\A\s*[\w<>]+\((?:[ \t\r]*\n(?:  .*\n)+)?\)\s+(?=def forward\(self\b)")
"""What `print(gm)` puts above an FX graph: `Net(`, an indented line for each submodule, and `)`."""
_LINES_TRIED = 200
_BANNER_LINES = 10
_COLUMNS_TRIED = 4096


@cache
def named(name: str) -> Dialect:
    if name == PLAIN.name:
        return PLAIN
    module, _, class_name = DIALECTS[name].rpartition(".")
    dialect: Dialect = getattr(import_module(f"{__name__}.{module}"), class_name)()
    return dialect


def by_content(opening: str) -> Dialect | None:
    """The IR language that a file starts in, if any."""
    opening = _SUBMODULES.sub("", opening.removeprefix("\ufeff"))
    for line in opening.split("\n", _LINES_TRIED)[:_LINES_TRIED]:
        if not _PRELUDE.match(line):
            start = line[:_COLUMNS_TRIED]
            for dialect in map(named, DIALECTS):
                if dialect.signature and re.match(dialect.signature, start):
                    return named(dialect.name_for(opening))
            break
    return None


def by_suffix(file_name: str) -> Dialect:
    name = uncompressed_name(file_name)
    return next((dialect for dialect in map(named, DIALECTS) if name.endswith(dialect.suffixes)), PLAIN)


def detect(opening: str, file_name: str) -> Dialect:
    """For a text that is to be shown whatever it is. A warning or a banner may stand above the IR."""
    known = by_content(opening) or by_suffix(file_name)
    later = (by_content(line) for line in opening.split("\n", _BANNER_LINES)[1:_BANNER_LINES])
    return known if known is not PLAIN else next(filter(None, later), PLAIN)
