"""What to tell the user when there is nothing to show: the likely cause, and what to set."""

from irlens_tui.readers.bare_file import SPOILT_HEADER
from irlens_tui.storage.source import Source
from irlens_tui.workspace.recognise import FIRST_WINDOW, is_text, unsupported

_LISTED = "`irlens-tui --help` lists what can be opened"
_NO_CACHE = (
    "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1, TRITON_ALWAYS_COMPILE=1, JAX_ENABLE_COMPILATION_CACHE=false"
)
_PRINT_IR = (
    "TORCH_LOGS=aot_graphs,output_code, MLIR_ENABLE_DUMP=1, XLA_FLAGS=--xla_dump_to=-, "
    "--mlir-print-ir-after-all, -print-after-all"
)
EMPTY_FOLDER = (
    f"holds no files; a cache hit writes nothing, so turn off the cache ({_NO_CACHE}). Set the dump's "
    "variable before the framework is imported (XLA_FLAGS=--xla_dump_to=DIR, TORCH_TRACE=DIR, or "
    "TRITON_KERNEL_DUMP=1 with TRITON_DUMP_DIR=DIR)"
)
_HEADERS_ONLY = (
    "has the headers of a pass log, but no IR that can be read under them; record with -print-changed "
    "(without =diff or =cdiff) or -print-after-all, and check the name given to -filter-print-funcs"
)
_BYTECODE = (
    (b"ML\xefR", "is MLIR bytecode; print it as text (mlir-opt FILE) and open the result"),
    (b"BC\xc0\xde", "is LLVM bitcode; print it as text (llvm-dis FILE) and open the result"),
)


def why_unreadable(source: Source) -> str:
    opening = source.peek(FIRST_WINDOW)
    if advice := unsupported(opening):
        return advice
    for magic, advice in _BYTECODE:
        if opening.startswith(magic):
            return advice
    if faults := source.new_faults():
        return f"{faults[0].message}, before anything could be recognised; copy or record it again"
    if not opening.strip():
        return (
            "is empty; compilers print to stderr, so add 2>&1, and check that tracing was on. A cache hit "
            f"writes nothing, so turn off the cache ({_NO_CACHE})"
        )
    if not is_text(source):
        return f"is a binary file that is no known trace, dump or profile; {_LISTED}"
    if SPOILT_HEADER.encode() in opening:
        return "has no-break spaces, as text copied from a web page does; replace them with plain spaces"
    if b"*** IR Dump " in opening:
        return _HEADERS_ONLY
    return (
        f"is text that is no known trace, dump or profile; if it is a job's output, ask for IR "
        f"({_PRINT_IR}), add 2>&1, and turn off the cache, since a cache hit prints no IR "
        f"({_NO_CACHE}). {_LISTED}"
    )
