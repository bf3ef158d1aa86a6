"""Recompiles the kernel in the working directory. Run by the Python that has Triton, never imported.

Reads request.json and kernel.ttir, and writes result.json, also when the compiler fails.
"""

import contextlib
import importlib
import io
import json
from pathlib import Path
from typing import Any


def replay(request: "dict[str, Any]", result: "dict[str, Any]") -> None:
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        result["no_triton"] = str(error)
        return
    result["version"] = triton.__version__
    save(result)  # The compiler may take the process down.
    target = importlib.import_module("triton.backends.compiler").GPUTarget(*request["target"])
    backend = importlib.import_module("triton.compiler.compiler").make_backend(target)
    known = vars(backend.parse_options({}))
    options = {name: value for name, value in request["options"].items() if name in known}
    if Path("kernel.ptx").exists():
        result["ptxas"] = assemble(backend, backend.parse_options(dict(options)), target.arch)
        save(result)
    result["ttgir"] = triton.compile("kernel.ttir", target=target, options=options).asm["ttgir"]


def assemble(backend: Any, options: Any, arch: int) -> str:
    """Return what `ptxas -v` says of the recorded PTX. Triton runs it, as it knows the path and flags."""
    said = io.StringIO()
    try:
        with contextlib.redirect_stdout(said):
            backend.make_cubin(Path("kernel.ptx").read_text(encoding="utf-8"), {}, options, arch)
    except Exception as error:  # The passes are still worth having.
        return str(error)
    return said.getvalue()


def save(result: "dict[str, Any]") -> None:
    Path("result.json").write_text(json.dumps(result))


def main() -> None:
    result: dict[str, Any] = {}
    try:
        replay(json.loads(Path("request.json").read_text()), result)
    finally:
        save(result)


if __name__ == "__main__":
    main()
