"""What a cubin says that its kernel needs, as `cuobjdump -res-usage` prints it."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from irlens_tui.model.problem import TraceError

_HEADER = struct.Struct("<BBH")
"""An attribute's format, its kind, and then its value or the size of its data."""
_HAS_DATA = 4
_OF_FUNCTION = struct.Struct("<II")
"""The index of the function's symbol, and the figure."""
_MIN_STACK_SIZE = 0x12
_REGISTER_COUNT = 0x2F
_UNBOUNDED = 0xFFFFFFFF


class Resources(NamedTuple):
    registers: int | None
    stack_bytes: int | None


def resources(cubin: bytes, kernel: str) -> Resources:
    try:
        elf = ELFFile(io.BytesIO(cubin))
        info = elf.get_section_by_name(".nv.info")
        symbols = elf.get_section_by_name(".symtab")
        if info is None or not isinstance(symbols, SymbolTableSection):
            return Resources(None, None)
        figures = {
            kind: figure
            for kind, symbol, figure in _attributes(info.data())
            if figure != _UNBOUNDED and symbols.get_symbol(symbol).name == kernel
        }
    except (ELFError, ValueError, OverflowError) as error:
        raise TraceError("the cubin is damaged") from error
    return Resources(figures.get(_REGISTER_COUNT), figures.get(_MIN_STACK_SIZE))


def _attributes(info: bytes) -> Iterator[tuple[int, int, int]]:
    at = 0
    while at + _HEADER.size <= len(info):
        form, kind, size = _HEADER.unpack_from(info, at)
        at += _HEADER.size
        if form == _HAS_DATA:
            data = info[at : at + size]
            at = at + size
            if kind in (_MIN_STACK_SIZE, _REGISTER_COUNT) and len(data) == _OF_FUNCTION.size:
                symbol, figure = _OF_FUNCTION.unpack(data)
                yield kind, symbol, figure
