"""A package for each language. A new one is a `Dialect`, an `OpReader`, and a line in each table here."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from irlens_tui.ir.dialect import Dialect
from irlens_tui.model.file_names import uncompressed_name

if TYPE_CHECKING:
    from irlens_tui.ir.graph import OpReader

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

OP_READERS = {
    "hlo": "hlo.ops.HloOps",
    "mlir": "mlir.ops.MlirOps",
    "fx": "fx.ops.FxOps",
    "fx-nodes": "fx.ops.FxNodeOps",
    "llvm": "llvm.ops.LlvmOps",
    "ptx": "assembly.ops.AssemblyOps",
    "amdgcn": "assembly.ops.AssemblyOps",
    "sass": "assembly.ops.AssemblyOps",
}
"""A language without one still has a graph of its definitions and uses."""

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
    dialect: Dialect = _import_class(DIALECTS[name])()
    return dialect


def op_reader(dialect: Dialect) -> type[OpReader]:
    """Return the class that says what a language's ops mean. A diff never needs it."""
    from irlens_tui.ir.graph import OpReader

    if dialect.name not in OP_READERS:
        return OpReader
    reader: type[OpReader] = _import_class(OP_READERS[dialect.name])
    return reader


def _import_class(path: str) -> Any:
    module, _, class_name = path.rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), class_name)


def by_content(opening: str) -> Dialect | None:
    """Recognise the IR language that a file starts in, if any."""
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
    """Choose a dialect for a text that is shown whatever it is. A banner may stand above the IR."""
    known = by_content(opening) or by_suffix(file_name)
    later = (by_content(line) for line in opening.split("\n", _BANNER_LINES)[1:_BANNER_LINES])
    return known if known is not PLAIN else next(filter(None, later), PLAIN)
