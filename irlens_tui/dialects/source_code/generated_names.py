"""The numbered locals of the code that Inductor and nvFuser write: `buf3`, `tmp7`, `T2`."""

import re
from collections.abc import Sequence
from functools import cache

from irlens_tui.dialects.fx.sizes import SymbolOrder
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.parsed import Parsed, Statement

_INDUCTOR_NAME = r"(?:buf|tmp|primals_|tangents_|p?s|u)\d+|arg\d+_1"
"""`buf3`, `s0` or `arg2_1`"""
_NVFUSER_NAME = r"(?:[Tabdfi]|ptr)\d+"
_BOUNDED = r"\b(?<![.%])({})(?![^\W_])"
"""Takes `buf0` from `buf0_handle`, and nothing from `ld.b32`."""
GENERATED_NAME = re.compile(_BOUNDED.format(f"{_INDUCTOR_NAME}|{_NVFUSER_NAME}"))

_BY_INDUCTOR = re.compile(
    r"^(?:from torch\._inductor\.(?:async_compile|codecache|runtime)\b"
    r"|@triton_heuristics\.|#include .*(?:cpp_prefix\.h|torch/csrc/inductor/))",
    re.MULTILINE,
)
"""`@triton_heuristics.pointwise(`, or an import or include of Inductor's."""
_INDUCTOR_FUNCTION = re.compile(r'\W{0,5}(?:def |extern "C")')
_WRAPPER_FUNCTION = re.compile(r"\s*def (?:call|partition_\d+|get_args|benchmark_compiled_module)\(")
_UNPACKED_INPUTS = re.compile(r"\s+(\w+(?:, \w+)*),? = args$")
"""`primals_1, view, mul_1 = args`. A backward names its inputs after the forward's nodes."""
_WORD = r"""'[^']*'|"[^"]*"|(?<![\w.])({})(?![\w(]|=(?!=))"""
"""Takes a name that is in no string, and is neither called nor a keyword."""
_NVFUSER_KERNEL = re.compile(r"__global__ void .{0,200}\bnvfuser_\w+\(")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_MAX_DEPTH = 200
"""A name is looked up in every open block, so a damaged text must not open them without end."""


def with_generated_names(statements: list[Statement], content: str) -> Parsed:
    """Turn a generator's numbered locals into values. In code that a person wrote, every name is kept."""
    if _BY_INDUCTOR.search(content):
        return _bind(statements, re.compile(_BOUNDED.format(_INDUCTOR_NAME)), _INDUCTOR_FUNCTION)
    if _NVFUSER_KERNEL.search(content):
        return _bind(statements, re.compile(_BOUNDED.format(_NVFUSER_NAME)), _NVFUSER_KERNEL)
    return Parsed(statements)


def _bind(statements: Sequence[Statement], names: re.Pattern[str], function: re.Pattern[str]) -> Parsed:
    """Define each local where its block first names it. Assigning to it again counts as a use."""
    builder = Builder()
    in_order = cache(SymbolOrder().sort)  # Each layer of a model has many of the same lines.
    with_inputs = _with_inputs(names, statements)
    in_scope = names
    for statement in statements:
        if statement.key is None:
            builder.noise(statement.line, statement.text)
            continue
        if function.match(statement.key):
            while builder.depth:
                builder.close_scope()
            builder.open_scope()
            in_scope = with_inputs if _WRAPPER_FUNCTION.match(statement.key) else names
        code = statement.key
        if builder.depth:
            _blank(statement, in_order(code), in_scope, builder)
        builder.add(statement)
        if builder.depth:
            _follow_braces(code, builder)
    return builder.finish()


def _with_inputs(generated: re.Pattern[str], statements: Sequence[Statement]) -> re.Pattern[str]:
    """Widen the pattern of generated names by the wrapper's other inputs, which it finds in group 2."""
    keys = [statement.key for statement in statements if statement.key and statement.key.endswith(" = args")]
    unpackings = filter(None, map(_UNPACKED_INPUTS.match, keys))
    others = [name for match in unpackings for name in match[1].split(", ") if not generated.fullmatch(name)]
    if not others:
        return generated
    return re.compile(f"{generated.pattern}|{_WORD.format('|'.join(others))}")


def _follow_braces(code: str, builder: Builder) -> None:
    """Open and close scopes with the braces, since sibling blocks of C++ each have a `tmp0` of their own."""
    opened = code.count("{") - code.count("}")
    for _ in range(min(opened, _MAX_DEPTH - builder.depth)):
        builder.open_scope()
    for _ in range(min(-opened, builder.depth - 1)):
        builder.close_scope()


def _blank(statement: Statement, code: str, names: re.Pattern[str], builder: Builder) -> None:
    defs: dict[str, None] = {}
    uses: list[str] = []

    def blank(match: re.Match[str]) -> str:
        name = match[match.lastindex or 0]
        if not match.lastindex:
            return name
        stem = "input" if match.lastindex > 1 or name.startswith("primals_") else name.translate(_NO_DIGITS)
        if name in defs or builder.sees(name):
            uses.append(name)
            return f"{stem}#"
        defs[name] = None
        return f"{stem}="

    statement.key = names.sub(blank, code)
    statement.defs = list(defs)
    statement.uses = uses
