"""Shortens C++ kernel names to the part that a person reads."""

import re
from functools import lru_cache

_ANONYMOUS = re.compile(r"(?:\(anonymous namespace\)|<unnamed>)::")
_BRACKET = re.compile(r"[<>()]")
# In `at::native::GeluCUDAKernelImpl(at::TensorIteratorBase&)::{lambda`, not `at` or `native`.
_WORD = re.compile(r"\b[A-Za-z_]\w{3,}\b(?!::(?!\{lambda|impl|operator))")
"""Not a namespace."""
_WRAPPER = re.compile(
    r"\w*elementwise\w*|reduce_kernel|multi_tensor_apply_kernel|EigenMetaKernel|[kK]ernel2?|device_kernel|kentry"
)
"""Functions that run whatever their template arguments say."""
# Template arguments that do not say what a kernel does: `float`, `BinaryFunctor`, `TensorIteratorBase`.
_PLUMBING = re.compile(
    r"const|unsigned|signed|short|long|float\d?|double|void|char|true|false|bool|[aA]rray|lambda|operator|impl"
    r"|auto|instance|gpu_kernel\w*|Tensor(?!Reduction|Broadcasting|Conversion|Shuffling|Slicing)\w*|B?Float\w*"
    r"|_*[Hh]alf|\w*ary(?:OpList|OpScalar\w*)?Functor|ReduceOp|func_wrapper_t|MakePointer|GpuDevice"
    r"|\w*OffsetCalculator|(?:Load|Store)With\w*Cast|distribution_nullary_kernel|gfx\w+_t|enable_sm\w+"
    r"|scalar_(?:left|right)"
)
_MAX_ANALYSED = 4000


@lru_cache(maxsize=4096)
def short_name(name: str) -> str:
    """The function without namespaces or parameters; for a generic one, also what it was made to do."""
    name = name.removesuffix(".kd").removesuffix(" [clone .kd]")
    if not name.startswith("void ") and "::" not in name and not name.endswith(")"):
        return name
    text = _ANONYMOUS.sub("", name[:_MAX_ANALYSED])
    if text.startswith("std::enable_if<"):  # a return type
        text = text.partition(">::type ")[2]
    bracket = _BRACKET.search(text)
    function = text[: bracket.start() if bracket else None].rpartition("::")[2].rpartition(" ")[2]
    if not function:
        return name
    if not bracket or bracket[0] != "<":
        return function
    words = _WORD.findall(text, bracket.end()) if _WRAPPER.fullmatch(function) else ()
    return f"{function}<{next((word for word in words if not _PLUMBING.fullmatch(word)), '')}…>"
