"""Says how MLIR's types and layouts are written short on the screen."""

import re
from collections.abc import Sequence

from irlens_tui.ir.dialect import ShortForm

_SHAPE = r"(?:[\d?]{1,19}x){0,15}[\d?]{1,19}"
_NESTED = r"(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)+"
"""What stands between a type's angle brackets, which may hold two more levels of them."""
_SHAPED = rf"({_SHAPE})x([^<>,]+)(?:,( {_NESTED}))?"
"""`64x64xf32, #mma`, as its shape, its element and the rest."""
_TRITON = r"(?:tt|ttg|ttng)\."
_BLOCKED_ALIAS = "#blocked"
_SHORT_BLOCKED_ALIAS = "#blk"


def long_name(name: str) -> str:
    """Return `#blocked1` for `#blk1`, and any other name as it is."""
    return name.replace(_SHORT_BLOCKED_ALIAS, _BLOCKED_ALIAS)


def spelled_like(name: str, like: str) -> str:
    """Write `#blocked1` as `#blk1` in the place of a name that is written so."""
    if like.startswith(_SHORT_BLOCKED_ALIAS):
        return name.replace(_BLOCKED_ALIAS, _SHORT_BLOCKED_ALIAS)
    return name


def _layout(match: re.Match[str]) -> str:
    fields = re.sub(r",(?=\w+=)", " ", match[2].replace(" ", ""))
    return f"{match[1]}({fields})"


def _spaced(match: re.Match[str]) -> str:
    return f"{match[1]} {match[2]}{match[3] or ''}"


def _memory(match: re.Match[str]) -> str:
    return f"mem<{_spaced(match).replace(', #', ' #').replace(', mutable', ' mutable')}>"


SHORT_FORMS: Sequence[ShortForm] = (
    # Each level of indentation after the module's takes one column.
    (re.compile(r"^  ( {0,99})\1(?! )"), r"\1"),
    # `!tt.ptr<f16>` becomes `*f16`, as in a kernel's signature.
    (re.compile(r"!tt\.ptr<(\w+)>"), r"*\1"),
    # `#ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>` becomes `dot0(#mma, kWidth = 2)`.
    (re.compile(r"#ttg\.dot_op<\{opIdx = (\d), parent = ([^<>{}]+)\}>"), r"dot\1(\2)"),
    # `#ttg.slice<{dim = 1, parent = #blocked}>` becomes `slice1(#blocked)`. A slice can be sliced again.
    *[(re.compile(r"#ttg\.slice<\{dim = (\d), parent = ([^<>{}]+)\}>"), r"slice\1(\2)")] * 3,
    # `tensor<64x64xf32, #mma>` becomes `64x64 f32 #mma`.
    (re.compile(rf"(?<![\w.])tensor<{_SHAPED}>"), _spaced),
    # `!ttg.memdesc<64x16xf16, #shared, #smem>` becomes `mem<64x16 f16 #shared #smem>`.
    (re.compile(rf"(?:!ttg\.memdesc|(?<=[>:,] ))<{_SHAPED}>"), _memory),
    # `1.500000e+00` becomes `1.5`, and `1.000000e-05` becomes `1.0e-05`.
    (re.compile(r"(?<=[< \[-])(\d\.\d{1,6}?)0{0,5}(?:e\+00|(?=e[+-]\d))"), r"\1"),
    # `make_range {end = 32 : i32, start = 0 : i32}` becomes `make_range 0..32`.
    (re.compile(r"(?<=tt\.make_range )\{end = (\d+) : i32, start = (\d+) : i32\}"), r"\2..\1"),
    # `#ttg.swizzled_shared<{vec = 8, order = [1, 0]}>` becomes `swizzled_shared(vec=8 order=[1,0])`.
    (re.compile(r"#(?:ttg|ttng)\.(\w+)<\{([^<>{}]+)\}>"), _layout),
    (re.compile(r"\bversionMajor=(\d+) versionMinor=(\d+)"), r"v\1.\2"),
    (re.compile(rf"{_BLOCKED_ALIAS}(?=\d*\b)"), _SHORT_BLOCKED_ALIAS),
    # `{axis = 1, keep = true}` becomes `{axis=1, keep=true}`.
    (re.compile(r'((?:\{|, )(?:[\w.]+|"[\w.\-]+")) = '), r"\1="),
)

_TAKES_ITS_OPERANDS_TYPES = "splat|broadcast|expand_dims|reshape|trans|dot|local_alloc|local_load"

OMISSIONS = tuple(
    map(
        re.compile,
        (
            # The operands' types stand where the operands are defined: `tt.splat %n : i32 -> 32 i32`.
            rf"= {_TRITON}(?:{_TAKES_ITS_OPERANDS_TYPES}) (?:[^{{}}:]|\{{[^{{}}]*\}})* : (.*? -> )",
            r"= ttg\.(?:memdesc_index|memdesc_subview|memdesc_trans) [^:]* : (.*? -> )",
            r"^ *scf\.yield [^{}:]*( : .*)",
            # The type of the offsets: `tt.addptr %p, %i : 32 *f16 #blocked, 32 i32 #blocked`.
            r"= tt\.addptr .* : .*(, [\dx]+ i32\b.*)$",
            # What a conversion keeps: `32x32 f16 #mma -> 32x32 f16 #blocked`.
            r"= ttg\.convert_layout \S+ : (?=([\dx]+ \S+ ).* -> \1).* -> ([\dx]+ \S+ )",
            # The dialect of an op, or of an argument's attribute: `tt.load`, `{tt.divisibility=16}`.
            rf"(?:^ *|= |\{{|, )({_TRITON})(?=[a-z_]+[ =])",
            # The type of an integer attribute: `{axis=1 : i32}`.
            r"=-?\d+( : i32)(?=[,}])",
            # The unit in the names of a layout's fields: `sizePerThread=[1,8] threadsPerWarp=[16,2]`.
            r"\b(?:size|threads|warps)(PerThread|PerWarp|PerCTA)=",
            r", k(Width)=\d",
            r"(?<!,)( #smem(?: mutable)?)(?=[>,])",
        ),
    )
)

_ENCODING = re.compile(rf"(tensor<(?:[^<>,]|<[^<>]*>)+), {_NESTED}>")
_BLANKED_ALIAS = re.compile(r"[#!](?!\w)")


def differ_only_in_layout(old_key: str, new_key: str) -> bool:
    """Say whether two keys are equal without their tensors' layouts.

    A key has its aliases blanked. If one is left, it could stand for another type or attribute.
    """
    old = _ENCODING.sub(r"\1>", old_key)
    return old == _ENCODING.sub(r"\1>", new_key) and not _BLANKED_ALIAS.search(old)
